/* option_values.h - the kinds of value that several of the worker's commands take. */
#pragma once

#include <stdint.h>

#include "common/error.h"

/* Larger numbers would not survive a reader that keeps JSON's numbers as doubles. */
#define MAX_COUNT ((INT64_C(1) << 53) - 1)

int parse_count(const char *text, int64_t low, int64_t high, uint64_t *count, struct tg_error *err);
int parse_small_count(const char *text, uint32_t low, uint32_t high, uint32_t *count,
                      struct tg_error *err);

/* A duration above zero. */
int parse_interval(const char *text, double *seconds, struct tg_error *err);
