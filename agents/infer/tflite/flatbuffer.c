#include "agents/infer/tflite/flatbuffer.h"

#include <string.h>

static bool holds(struct flatbuffer *buffer, uint64_t at, uint64_t bytes)
{
    bool fits = at <= buffer->size && bytes <= buffer->size - at;
    if (!fits)
        buffer->damaged = true;
    return fits;
}

static uint64_t read_unsigned(struct flatbuffer *buffer, uint64_t at, size_t bytes)
{
    uint64_t value = 0;
    if (holds(buffer, at, bytes))
        for (size_t i = bytes; i-- > 0;)
            value = value << 8 | buffer->data[at + i];
    return value;
}

static int64_t read_signed(struct flatbuffer *buffer, uint64_t at, size_t bytes)
{
    uint64_t sign = UINT64_C(1) << (8 * bytes - 1);
    return (int64_t)((read_unsigned(buffer, at, bytes) ^ sign) - sign);
}

static float read_float(struct flatbuffer *buffer, uint64_t at)
{
    uint32_t bits = (uint32_t)read_unsigned(buffer, at, sizeof bits);
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/* Where the offset stored at `at` leads, or 0. Tables and vectors both start with four bytes. */
static size_t follow(struct flatbuffer *buffer, size_t at)
{
    uint64_t target = at + read_unsigned(buffer, at, FLAT_OFFSET_BYTES);
    return holds(buffer, target, 4) ? (size_t)target : 0;
}

/* Where a field is stored, or 0. A table starts with the distance back to its list of offsets,
 * which starts with its own size and the table's. */
static size_t find_field(struct flat_table table, int field)
{
    if (table.at == 0)
        return 0;
    uint64_t list = table.at - (uint64_t)read_signed(table.buffer, table.at, 4);
    uint64_t entry = 4 + 2 * (uint64_t)field;
    if (entry + 2 > read_unsigned(table.buffer, list, 2))
        return 0;
    size_t offset = (size_t)read_unsigned(table.buffer, list + entry, 2);
    return offset > 0 ? table.at + offset : 0;
}

/* Where an element is stored; past the end of the buffer if there is no such element. */
static size_t find_element(struct flat_vector vector, size_t index)
{
    return index < vector.count ? vector.at + index * vector.element_bytes : vector.buffer->size;
}

bool flat_has_identifier(const struct flatbuffer *buffer, const char *identifier)
{
    return buffer->size >= 8 && memcmp(buffer->data + 4, identifier, 4) == 0;
}

struct flat_table flat_root(struct flatbuffer *buffer)
{
    return (struct flat_table){buffer, follow(buffer, 0)};
}

int64_t flat_integer(struct flat_table table, int field, size_t bytes, int64_t absent)
{
    size_t at = find_field(table, field);
    return at > 0 ? read_signed(table.buffer, at, bytes) : absent;
}

float flat_float(struct flat_table table, int field)
{
    size_t at = find_field(table, field);
    return at > 0 ? read_float(table.buffer, at) : 0;
}

struct flat_table flat_table(struct flat_table table, int field)
{
    size_t at = find_field(table, field);
    return (struct flat_table){table.buffer, at > 0 ? follow(table.buffer, at) : 0};
}

struct flat_vector flat_vector(struct flat_table table, int field, size_t element_bytes)
{
    struct flat_vector vector = {.buffer = table.buffer, .element_bytes = element_bytes};
    size_t start = flat_table(table, field).at;
    uint64_t count = start > 0 ? read_unsigned(table.buffer, start, 4) : 0;
    if (count > 0 && holds(table.buffer, start + 4, count * element_bytes)) {
        vector.at = start + 4;
        vector.count = (size_t)count;
    }
    return vector;
}

int64_t flat_integer_at(struct flat_vector vector, size_t index)
{
    return read_signed(vector.buffer, find_element(vector, index), vector.element_bytes);
}

float flat_float_at(struct flat_vector vector, size_t index)
{
    return read_float(vector.buffer, find_element(vector, index));
}

struct flat_table flat_table_at(struct flat_vector vector, size_t index)
{
    return (struct flat_table){vector.buffer, follow(vector.buffer, find_element(vector, index))};
}

const uint8_t *flat_bytes(struct flat_vector vector)
{
    return vector.buffer->data + vector.at;
}

bool flat_string_is(struct flat_vector string, const char *text)
{
    return string.count == strlen(text) && memcmp(flat_bytes(string), text, string.count) == 0;
}
