#include "common/buffer.h"

#include <assert.h>
#include <stdarg.h>
#include <stdio.h>

#include "common/array.h"

void tg_buffer_fini(struct tg_buffer *buffer)
{
    free(buffer->data);
    *buffer = (struct tg_buffer){0};
}

void *tg_buffer_extend(struct tg_buffer *buffer, size_t size)
{
    buffer->data = tg_array_reserve(buffer->data, &buffer->capacity, buffer->size + size + 1, 1);
    char *start = buffer->data + buffer->size;
    buffer->size += size;
    buffer->data[buffer->size] = '\0';
    return start;
}

void tg_buffer_append(struct tg_buffer *buffer, const void *data, size_t size)
{
    if (size > 0)
        memcpy(tg_buffer_extend(buffer, size), data, size);
}

void tg_buffer_printf(struct tg_buffer *buffer, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    size_t length = (size_t)vsnprintf(NULL, 0, format, args);
    va_end(args);

    va_start(args, format);
    vsnprintf(tg_buffer_extend(buffer, length), length + 1, format, args);
    va_end(args);
}

void tg_buffer_truncate(struct tg_buffer *buffer, size_t size)
{
    assert(size <= buffer->size);
    buffer->size = size;
    if (buffer->data)
        buffer->data[size] = '\0';
}

void tg_buffer_consume(struct tg_buffer *buffer, size_t size)
{
    assert(size <= buffer->size);
    if (size == 0)
        return;
    memmove(buffer->data, buffer->data + size, buffer->size - size);
    tg_buffer_truncate(buffer, buffer->size - size);
}

const char *tg_buffer_text(const struct tg_buffer *buffer)
{
    return buffer->data ? buffer->data : "";
}

char *tg_buffer_take(struct tg_buffer *buffer)
{
    char *text = buffer->data ? buffer->data : tg_strdup("");
    *buffer = (struct tg_buffer){0};
    return text;
}
