/* Offsets point forwards, so each object is written before those that it refers to, and its slots
 * are filled in afterwards. Every field takes four bytes; numbers are little-endian, as the host's.
 */
#include "agents/infer/tflite/flat_writer.h"

#include <string.h>

#include "common/array.h"

enum {
    SLOT_BYTES = 4,
    VECTOR_ALIGNMENT = 16, /* which TensorFlow Lite asks of its buffers */
};

struct flat_value flat_new_scalar(uint32_t value)
{
    return (struct flat_value){.kind = FLAT_SCALAR, .number = value};
}

struct flat_value flat_new_string(struct tg_arena *arena, const char *text)
{
    struct flat_value string = flat_new_vector(arena, text, strlen(text) + 1, 1);
    string.number--; /* Its NUL is written, but not counted. */
    return string;
}

struct flat_value flat_new_vector(struct tg_arena *arena, const void *elements, size_t count,
                                  size_t element_bytes)
{
    size_t size = count * element_bytes;
    return (struct flat_value){FLAT_VECTOR, (uint32_t)count, tg_arena_memdup(arena, elements, size),
                               size};
}

struct flat_value flat_new_list(struct tg_arena *arena, const struct flat_value *tables,
                                size_t count)
{
    struct flat_value list = flat_new_vector(arena, tables, count, sizeof *tables);
    list.kind = FLAT_LIST;
    return list;
}

struct flat_value flat_new_table(struct tg_arena *arena, const struct flat_value *fields,
                                 size_t count)
{
    struct flat_value table = flat_new_list(arena, fields, count);
    table.kind = FLAT_TABLE;
    return table;
}

/* An object that is yet to be written, and the slot that must point to it. */
struct reference {
    size_t slot;
    struct flat_value value;
};

struct layout {
    struct tg_buffer *out;
    TG_ARRAY(struct reference) references;
};

/* Until what comes `ahead` bytes later is aligned. */
static void pad(struct tg_buffer *out, size_t alignment, size_t ahead)
{
    while ((out->size + ahead) % alignment != 0)
        tg_buffer_append(out, "", 1);
}

static void put_word(struct tg_buffer *out, uint32_t word)
{
    tg_buffer_append(out, &word, sizeof word);
}

static void put_half(struct tg_buffer *out, size_t value)
{
    tg_buffer_append(out, &(uint16_t){(uint16_t)value}, sizeof(uint16_t));
}

static void put_slots(struct layout *layout, const struct flat_value *values, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (values[i].kind != FLAT_ABSENT && values[i].kind != FLAT_SCALAR)
            TG_PUSH(&layout->references, (struct reference){layout->out->size, values[i]});
        put_word(layout->out, values[i].number);
    }
}

/* These two return where the object starts. */

static size_t put_vector(struct layout *layout, struct flat_value vector)
{
    pad(layout->out, VECTOR_ALIGNMENT, SLOT_BYTES);
    size_t start = layout->out->size;
    put_word(layout->out, vector.number);
    if (vector.kind == FLAT_LIST)
        put_slots(layout, vector.data, vector.number);
    else
        tg_buffer_append(layout->out, vector.data, vector.size_bytes);
    return start;
}

static size_t put_table(struct layout *layout, struct flat_value table)
{
    struct tg_buffer *out = layout->out;
    const struct flat_value *fields = table.data;
    size_t count = table.number;
    size_t directory_bytes = sizeof(uint16_t) * (2 + count);
    pad(out, SLOT_BYTES, directory_bytes);
    put_half(out, directory_bytes);
    put_half(out, SLOT_BYTES * (1 + count));
    for (size_t i = 0; i < count; i++)
        put_half(out, fields[i].kind == FLAT_ABSENT ? 0 : SLOT_BYTES * (1 + i));

    size_t start = out->size;
    put_word(out, (uint32_t)directory_bytes);
    put_slots(layout, fields, count);
    return start;
}

void flat_write(struct flat_value root, const char *identifier, struct tg_buffer *out)
{
    struct layout layout = {.out = out};
    put_slots(&layout, &root, 1);
    tg_buffer_append(out, identifier, SLOT_BYTES);
    for (size_t i = 0; i < layout.references.count; i++) {
        struct reference next = layout.references.items[i];
        size_t start =
            (next.value.kind == FLAT_TABLE ? put_table : put_vector)(&layout, next.value);
        uint32_t offset = (uint32_t)(start - next.slot);
        memcpy(out->data + next.slot, &offset, sizeof offset);
    }
    TG_ARRAY_FREE(&layout.references);
}
