/* writer.h - writes a TensorFlow Lite model with one subgraph, of the few operators that a policy
 * needs. Tensors are known by their indices. A zeroed writer is empty; what it is given is copied.
 */
#pragma once

#include "agents/infer/tflite/flat_writer.h"
#include "common/array.h"

enum tflite_new_operator {
    TFLITE_ADD,
    TFLITE_ARG_MAX,       /* Its option is the output's type. */
    TFLITE_CONCATENATION, /* the axis */
    TFLITE_DEQUANTIZE,
    TFLITE_FULLY_CONNECTED, /* the fused activation */
    TFLITE_MAXIMUM,
    TFLITE_MINIMUM,
    TFLITE_MUL,
    TFLITE_QUANTIZE,
};

struct tflite_new_tensor {
    const char *name; /* or NULL */
    int type;         /* as in schema.h */
    size_t rank;
    int32_t dims[2];
    float scale; /* 0 if it is not quantised */
    int64_t zero_point;
    const void *constant; /* or NULL */
    size_t constant_bytes;
};

struct tflite_writer {
    int32_t input;
    TG_ARRAY(int32_t) outputs;
    TG_ARRAY(struct flat_value) tensors, buffers, operators, codes;
    TG_ARRAY(enum tflite_new_operator) kinds; /* of the codes */
    struct tg_arena arena;
};

void tflite_writer_fini(struct tflite_writer *writer);

int32_t tflite_write_tensor(struct tflite_writer *writer, const struct tflite_new_tensor *tensor);

/* In running order. */
void tflite_write_operator(struct tflite_writer *writer, enum tflite_new_operator kind,
                           const int32_t *inputs, size_t input_count, int32_t output, int option);
void tflite_write_output(struct tflite_writer *writer, int32_t tensor);

/* Fills an empty buffer with the whole file. */
void tflite_write_model(struct tflite_writer *writer, const char *description,
                        struct tg_buffer *file);
