/* arena.h - many small allocations that are released together, such as the parts of a message.
 * A zeroed arena is empty. Like alloc.h, it aborts rather than fail. */
#pragma once

#include <stdarg.h>

#include "common/alloc.h"

struct tg_arena {
    struct tg_arena_block *blocks;
    size_t total_bytes; /* handed out so far */
};

void tg_arena_fini(struct tg_arena *arena); /* Leaves it empty and usable. */

void *tg_arena_calloc(struct tg_arena *arena, size_t count, size_t size) TG_ALLOCATOR;
void *tg_arena_memdup(struct tg_arena *arena, const void *data, size_t size) TG_ALLOCATOR;
char *tg_arena_strdup(struct tg_arena *arena, const char *text) TG_ALLOCATOR;
char *tg_arena_format(struct tg_arena *arena, const char *format, ...) TG_PRINTF(2, 3) TG_ALLOCATOR;
char *tg_arena_vformat(struct tg_arena *arena, const char *format, va_list args)
    TG_PRINTF(2, 0) TG_ALLOCATOR;
