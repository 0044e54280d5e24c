/* wire.h - the contents of the messages between a team's members.
 *
 * Counts are 64 bits wide whatever size_t is, reals are IEEE 754, all are little-endian, and
 * nothing is padded. So members on x86, 64-bit Arm and 32-bit Arm understand one another. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "common/buffer.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "numbers are sent as they lie in memory");

enum {
    WIRE_MOST_BYTES = 1 << 30
};

static inline void wire_put_count(struct tg_buffer *out, uint64_t count)
{
    tg_buffer_append(out, &count, sizeof count);
}

static inline void wire_put_real(struct tg_buffer *out, double real)
{
    tg_buffer_append(out, &real, sizeof real);
}

static inline void wire_put_floats(struct tg_buffer *out, const float *values, size_t count)
{
    tg_buffer_append(out, values, count * sizeof *values);
}

/* What is left to read of a message. Reading past its end gives zeros and spoils it, so that one
 * check at the end will do. */
struct wire {
    const char *data;
    size_t size;
    bool is_spoilt;
};

static inline void wire_get(struct wire *in, void *data, size_t size)
{
    in->is_spoilt |= size > in->size;
    if (in->is_spoilt) {
        memset(data, 0, size);
        return;
    }
    memcpy(data, in->data, size);
    in->data += size;
    in->size -= size;
}

static inline uint64_t wire_get_count(struct wire *in)
{
    uint64_t count;
    wire_get(in, &count, sizeof count);
    return count;
}

static inline double wire_get_real(struct wire *in)
{
    double real;
    wire_get(in, &real, sizeof real);
    return real;
}

static inline void wire_get_floats(struct wire *in, float *values, size_t count)
{
    wire_get(in, values, count * sizeof *values);
}

static inline float wire_get_float(struct wire *in)
{
    float value;
    wire_get_floats(in, &value, 1);
    return value;
}

/* True if it held exactly what was read. */
static inline bool wire_is_spent(const struct wire *in)
{
    return !in->is_spoilt && in->size == 0;
}
