#include "common/arena.h"

#include <stdalign.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include "common/macros.h"

enum {
    BLOCK_BYTES = 2048
};

struct tg_arena_block {
    struct tg_arena_block *next;
    size_t free_bytes; /* A block is handed out from its end. */
    alignas(max_align_t) char data[];
};

void tg_arena_fini(struct tg_arena *arena)
{
    while (arena->blocks) {
        struct tg_arena_block *block = arena->blocks;
        arena->blocks = block->next;
        free(block);
    }
    arena->total_bytes = 0;
}

void *tg_arena_calloc(struct tg_arena *arena, size_t count, size_t size)
{
    if (size > 0 && count > SIZE_MAX / 2 / size)
        abort();
    size_t bytes = (count * size + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);

    struct tg_arena_block *block = arena->blocks;
    if (!block || block->free_bytes < bytes) {
        size_t capacity = TG_MAX(bytes, (size_t)BLOCK_BYTES);
        block = tg_calloc(1, sizeof *block + capacity);
        block->free_bytes = capacity;
        block->next = arena->blocks;
        arena->blocks = block;
    }
    arena->total_bytes += bytes;
    block->free_bytes -= bytes;
    return block->data + block->free_bytes;
}

void *tg_arena_memdup(struct tg_arena *arena, const void *data, size_t size)
{
    char *copy = tg_arena_calloc(arena, size + 1, 1);
    if (size > 0)
        memcpy(copy, data, size);
    return copy;
}

char *tg_arena_strdup(struct tg_arena *arena, const char *text)
{
    return tg_arena_memdup(arena, text, strlen(text));
}

char *tg_arena_vformat(struct tg_arena *arena, const char *format, va_list args)
{
    va_list again;
    va_copy(again, args);
    size_t size = (size_t)vsnprintf(NULL, 0, format, args) + 1;
    char *text = tg_arena_calloc(arena, size, 1);
    vsnprintf(text, size, format, again);
    va_end(again);
    return text;
}

char *tg_arena_format(struct tg_arena *arena, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    char *text = tg_arena_vformat(arena, format, args);
    va_end(args);
    return text;
}
