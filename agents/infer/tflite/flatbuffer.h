/* flatbuffer.h - reads FlatBuffers that cannot be trusted.
 *
 * No call reads outside the buffer, and none fails: what is out of bounds reads as zero or empty,
 * and marks the buffer as damaged. So a reader follows its schema plainly, and looks at the mark
 * before it believes the result. Fields are numbered from 0, in the order of the schema. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct flatbuffer {
    const uint8_t *data; /* borrowed */
    size_t size;
    bool damaged;
};

/* An absent table has `at` 0, and no fields. */
struct flat_table {
    struct flatbuffer *buffer;
    size_t at;
};

/* An absent vector is empty. Invariant: all the elements are within the buffer. */
struct flat_vector {
    struct flatbuffer *buffer;
    size_t at;
    size_t count;
    size_t element_bytes;
};

enum {
    FLAT_OFFSET_BYTES = 4 /* the size of an element in a vector of tables */
};

bool flat_has_identifier(const struct flatbuffer *buffer, const char *identifier);
struct flat_table flat_root(struct flatbuffer *buffer);

/* A signed field of 1, 4 or 8 bytes, or `absent` if it is not stored. */
int64_t flat_integer(struct flat_table table, int field, size_t bytes, int64_t absent);
float flat_float(struct flat_table table, int field);
struct flat_table flat_table(struct flat_table table, int field);
struct flat_vector flat_vector(struct flat_table table, int field, size_t element_bytes);

/* Unlike the bounds of the buffer, those of a vector are the caller's to check: an index beyond
 * them marks the buffer as damaged. */
int64_t flat_integer_at(struct flat_vector vector, size_t index);
float flat_float_at(struct flat_vector vector, size_t index);
struct flat_table flat_table_at(struct flat_vector vector, size_t index);

const uint8_t *flat_bytes(struct flat_vector vector); /* borrowed, and perhaps not aligned */
bool flat_string_is(struct flat_vector string, const char *text);
