#include "agents/infer/tflite/flexbuffer.h"

#include <string.h>

enum {
    TYPE_INT = 1,
    TYPE_UINT = 2,
    TYPE_FLOAT = 3,
    TYPE_MAP = 9,
    TYPE_BOOL = 26,
    ENTRY_LIMIT = 256,
};

/* Zero if it is out of bounds. */
static uint64_t read_unsigned(struct flat_vector bytes, uint64_t at, uint64_t width)
{
    uint64_t value = 0;
    if (width <= sizeof value && at <= bytes.count && width <= bytes.count - at)
        while (width-- > 0)
            value = value << 8 | flat_bytes(bytes)[at + width];
    return value;
}

/* Offsets lead backwards. */
static uint64_t follow(struct flat_vector bytes, uint64_t at, uint64_t width)
{
    return at - read_unsigned(bytes, at, width);
}

static bool is_key(struct flat_vector bytes, uint64_t at, const char *key)
{
    size_t size = strlen(key) + 1;
    return at <= bytes.count && size <= bytes.count - at &&
           memcmp(flat_bytes(bytes) + at, key, size) == 0;
}

static double to_number(uint64_t bits, uint64_t width, uint64_t type, double absent)
{
    union {
        uint64_t bits;
        float narrow;
        double wide;
    } value = {bits};
    uint64_t sign = UINT64_C(1) << (8 * width - 1) % 64;
    if (type == TYPE_FLOAT)
        return width == sizeof value.narrow ? value.narrow : value.wide;
    if (type == TYPE_INT)
        return (double)(int64_t)((bits ^ sign) - sign);
    return type == TYPE_UINT || type == TYPE_BOOL ? (double)bits : absent;
}

/* The buffer ends with the root's offset, type and width. A map's values come after the offset of
 * its keys, their width and their number, and before a byte for the type of each. A type's two low
 * bits give a width. */
double flex_number(struct flat_vector bytes, const char *key, double absent)
{
    uint64_t root_width = read_unsigned(bytes, bytes.count - 1, 1);
    uint64_t root_type = read_unsigned(bytes, bytes.count - 2, 1);
    uint64_t width = UINT64_C(1) << (root_type & 3);
    uint64_t values = follow(bytes, bytes.count - 2 - root_width, root_width);
    uint64_t keys = follow(bytes, values - 3 * width, width);
    uint64_t key_width = read_unsigned(bytes, values - 2 * width, width);
    uint64_t count = read_unsigned(bytes, values - width, width);
    if (root_type >> 2 != TYPE_MAP || count > ENTRY_LIMIT)
        return absent;

    for (uint64_t i = 0; i < count; i++) {
        if (is_key(bytes, follow(bytes, keys + i * key_width, key_width), key)) {
            uint64_t type = read_unsigned(bytes, values + count * width + i, 1) >> 2;
            return to_number(read_unsigned(bytes, values + i * width, width), width, type, absent);
        }
    }
    return absent;
}
