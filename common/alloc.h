/* alloc.h - allocation that does not fail.
 *
 * Running out of memory aborts the process: every triga program is built to be killed at any
 * instant, so that is the best-tested way out. In return, a size that comes from input must be
 * checked against a limit before it gets here. Release everything with free(). */
#pragma once

#include <stddef.h>
#include <stdlib.h>

#include "common/error.h"

#define TG_ALLOCATOR __attribute__((returns_nonnull, warn_unused_result))

void *tg_calloc(size_t count, size_t size) TG_ALLOCATOR;
void *tg_realloc(void *old, size_t count, size_t size) TG_ALLOCATOR;
char *tg_strdup(const char *text) TG_ALLOCATOR;
char *tg_format(const char *format, ...) TG_PRINTF(1, 2) TG_ALLOCATOR;

/* Copies `size` bytes and adds a NUL, so that the copy also serves as a string. */
void *tg_memdup(const void *data, size_t size) TG_ALLOCATOR;

/* One zeroed object. */
#define TG_NEW(type) ((type *)tg_calloc(1, sizeof(type)))
