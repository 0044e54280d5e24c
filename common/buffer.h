/* buffer.h - bytes that grow at the end. A zeroed buffer is empty.
 * Invariant: once `data` is set, a NUL follows the last byte. */
#pragma once

#include <stddef.h>

#include "common/error.h"

struct tg_buffer {
    char *data;
    size_t size;
    size_t capacity;
};

void tg_buffer_fini(struct tg_buffer *buffer); /* Leaves it empty and usable. */

void tg_buffer_append(struct tg_buffer *buffer, const void *data, size_t size);
void tg_buffer_printf(struct tg_buffer *buffer, const char *format, ...) TG_PRINTF(2, 3);

/* Adds `size` bytes for the caller to fill, and returns where they start. */
void *tg_buffer_extend(struct tg_buffer *buffer, size_t size);

/* Keeps the first `size` bytes. */
void tg_buffer_truncate(struct tg_buffer *buffer, size_t size);

/* Drops the first `size` bytes. */
void tg_buffer_consume(struct tg_buffer *buffer, size_t size);

/* The contents as a string, never NULL; borrowed. */
const char *tg_buffer_text(const struct tg_buffer *buffer);

/* The contents as a string for the caller to free, never NULL. Leaves the buffer empty. */
char *tg_buffer_take(struct tg_buffer *buffer);
