/* macros.h - the few things that C leaves out. */
#pragma once

#include <stddef.h>

#define TG_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define TG_UNUSED __attribute__((unused))

/* These evaluate an argument twice. */
#define TG_MIN(a, b) ((a) < (b) ? (a) : (b))
#define TG_MAX(a, b) ((a) > (b) ? (a) : (b))
#define TG_CLAMP(value, low, high) TG_MIN(TG_MAX(value, low), high)

/* The object of which `pointer` is the member. */
#define TG_CONTAINER(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))
