/* flat_writer.h - writes FlatBuffers: build a tree of values in an arena, then lay it out.
 * What a value is made from is copied. */
#pragma once

#include <stdint.h>

#include "common/arena.h"
#include "common/buffer.h"
#include "common/macros.h"

/* Zeroed, it is an absent field. */
struct flat_value {
    enum {
        FLAT_ABSENT,
        FLAT_SCALAR,
        FLAT_VECTOR,
        FLAT_LIST,
        FLAT_TABLE
    } kind;
    uint32_t number; /* a scalar's value, or how many elements or fields there are */
    const void *data;
    size_t size_bytes;
};

struct flat_value flat_new_scalar(uint32_t value); /* for a field of up to 4 bytes */
struct flat_value flat_new_string(struct tg_arena *arena, const char *text);
struct flat_value flat_new_vector(struct tg_arena *arena, const void *elements, size_t count,
                                  size_t element_bytes);
struct flat_value flat_new_list(struct tg_arena *arena, const struct flat_value *tables,
                                size_t count);

/* Fields are in the order of the schema. */
struct flat_value flat_new_table(struct tg_arena *arena, const struct flat_value *fields,
                                 size_t count);
#define FLAT_NEW_TABLE(arena, ...)                            \
    flat_new_table(arena, (struct flat_value[]){__VA_ARGS__}, \
                   sizeof((struct flat_value[]){__VA_ARGS__}) / sizeof(struct flat_value))

/* Fills an empty buffer. The identifier has four letters. */
void flat_write(struct flat_value root, const char *identifier, struct tg_buffer *out);
