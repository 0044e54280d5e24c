/* reader.h - the state of one reading of a model, and its tensors. Private to this folder.
 * Every call that fails fills reader->err. */
#pragma once

#include <errno.h>

#include "agents/infer/graph.h"
#include "agents/infer/tflite/flatbuffer.h"
#include "agents/infer/tflite/schema.h"
#include "common/array.h"

struct tflite_reader {
    struct flat_vector codes;
    struct flat_vector buffers;

    /* Of the main subgraph, which is the first. */
    struct flat_vector tensors;
    struct flat_vector operators;
    struct flat_vector inputs;
    struct flat_vector outputs;

    const struct infer_tensor **known; /* by index in the file: those that have a value so far */
    struct infer_graph *graph;
    TG_ARRAY(struct infer_node) nodes; /* so far */
    uint64_t spent_bytes;
    uint64_t spent_steps;
    struct tg_error *err;
};

#define tflite_refuse(reader, ...) tg_fail((reader)->err, EINVAL, __VA_ARGS__)

/* A tensor as the file states it. */
struct tflite_tensor {
    int64_t type;
    struct infer_shape shape;
    struct flat_vector scales;
    struct flat_vector zero_points;
    struct flat_vector elements; /* of a constant: as many as the shape says */
};

/* The contents of one of the model's buffers, as bytes. */
struct flat_vector tflite_buffer(struct flat_vector buffers, int64_t index);

/* Returns whether the graph has a type for that of the file. */
bool tflite_type(int64_t stated, enum infer_type *type);

/* Counts memory that the graph or a back end will need, and elementary steps of one run, against
 * the limits. */
int tflite_spend(struct tflite_reader *reader, uint64_t bytes, uint64_t steps);

/* Reads a stored constant that must have the given type: int8, uint8 or int32. Its `role` in the
 * operator, such as "weights", is for messages. */
int tflite_constant(struct tflite_reader *reader, int64_t index, int64_t type, const char *role,
                    struct tflite_tensor *tensor);

/* A tensor to read: one that was defined earlier, or a constant. */
const struct infer_tensor *tflite_use(struct tflite_reader *reader, int64_t index);

/* A tensor to write. The shapes in a file may be stale or missing, so that of a result is worked
 * out and passed here. NULL takes the file's. */
struct infer_tensor *tflite_define(struct tflite_reader *reader, int64_t index,
                                   const struct infer_shape *shape);

/* The type and quantisation that a tensor will have once it is defined. */
int tflite_describe(struct tflite_reader *reader, int64_t index, struct infer_tensor *tensor);

/* A tensor to write that the file does not have, with the type and quantisation of another. */
struct infer_tensor *tflite_temporary(struct tflite_reader *reader, const struct infer_tensor *like,
                                      const struct infer_shape *shape);
