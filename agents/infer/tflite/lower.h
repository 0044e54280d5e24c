/* lower.h - turns one operator of the file into nodes of the graph. Private to this folder.
 *
 * To support another operator, write its function and add a row to the table in operators.c. The
 * function must establish all that graph.h promises, for any values in the file. */
#pragma once

#include "agents/infer/tflite/reader.h"

/* One operator on its way. Its function finds the node's `op` and `inputs` set, and completes it.
 * If it needs more nodes, it passes on all but the last with lower_emit(). */
struct lowering {
    struct tflite_reader *reader;
    struct flat_table table;
    struct flat_vector inputs; /* indices of tensors: data and parameters */
    struct flat_vector outputs;
    int64_t output; /* the one to define next */
    struct flat_table options;
    struct infer_node *node;
    struct infer_tensor *result; /* the node's output */
};

#define lower_refuse(lowering, ...) tflite_refuse((lowering)->reader, __VA_ARGS__)

/* operators.c */

enum lower_types {
    LOWER_BYTES,
    LOWER_BYTES_OR_FLOATS,
    LOWER_BYTES_OR_SIZES, /* int32 constants */
    LOWER_SIZES,
    LOWER_ANY,
};

struct lower_rule {
    const char *name;
    int (*lower)(struct lowering *op);
    enum infer_op op;
    enum lower_types types; /* of its data */
    size_t first_input;     /* where its data starts, among parameters */
    size_t input_count;     /* of data; 0 for all */
    bool many_outputs;
};

const struct lower_rule *lower_find_rule(const char *name); /* NULL if it is not supported */
bool lower_takes(const struct lower_rule *rule, enum infer_type type);
int lower_operator(struct tflite_reader *reader, const struct lower_rule *rule,
                   struct flat_table table);

/* parameters.c */

enum {
    LOWER_INTEGER_LIMIT = (1 << 29) /* Beyond any length, and small enough to add a few. */
};

struct lower_integers {
    const int *values; /* limited to LOWER_INTEGER_LIMIT either way */
    int count;
    struct infer_shape shape;
};

/* The index of the operator's nth input tensor; -1 if it has none. */
int64_t lower_input_index(const struct lowering *op, size_t n);
const struct infer_tensor *lower_input(const struct lowering *op); /* the node's first */

/* The nth input, which must be constant. Its `role`, such as "axes", is for messages. */
int lower_integers(struct lowering *op, size_t n, const char *role, struct lower_integers *list);
const int *lower_exactly(struct lowering *op, size_t n, const char *role, int count);

/* Negative axes count from the last. Returns one from 0, or fails. */
int lower_axis_of(struct lowering *op, int64_t stated, int rank);

/* Marks the dimensions of the data that the nth input lists. */
int lower_mark_axes(struct lowering *op, size_t n, bool *marked);
struct infer_shape lower_without_axes(const struct infer_shape *shape, const bool *marked,
                                      bool keep_as_one);

/* A length for a shape. One that is out of range stays so, and is refused with its tensor. */
int lower_length(int64_t length);
int lower_append_dimension(struct lowering *op, struct infer_shape *shape, int64_t length);
int lower_require_picture(struct lowering *op);

/* lower.c */

/* Zeroed memory of the graph's, counted against the limit. */
void *lower_allocate(struct lowering *op, size_t count, size_t size);

/* These define the node's output, which may then take any value of its type. */
int lower_output(struct lowering *op, const struct infer_shape *shape); /* int8 or uint8 */
int lower_output_like_input(struct lowering *op, const struct infer_shape *shape);
int lower_output_of_any_type(struct lowering *op, const struct infer_shape *shape);
int lower_temporary(struct lowering *op, const struct infer_tensor *like,
                    const struct infer_shape *shape);

/* Starts the node afresh. */
void lower_begin(struct lowering *op, enum infer_op kind, const struct infer_tensor *input);

/* Adds the node to the graph, unless its output is a constant, and begins a RESHAPE of that. */
void lower_emit(struct lowering *op);

/* Completes the node as a RESHAPE. NULL takes the shape in the file. */
int lower_same_bytes(struct lowering *op, const struct infer_shape *shape);

/* Narrow the node's limits: to real numbers, or by the fused activation in a field of the options.
 */
void lower_limit_to(struct infer_node *node, float low, float high);
int lower_activation(struct lowering *op, int field);

/* Given a window's sizes and dilations, fills in its strides and padding, and defines the output.
 */
int lower_window(struct lowering *op, struct infer_window *window, int channels);

int lower_multiplier(struct lowering *op, double real, struct infer_multiplier *multiplier);

/* curves.c */

/* Makes the node a LOOKUP, and returns its table to be filled. */
void *lower_table(struct lowering *op);

/* Emit a node that turns the input into float32, or into the quantisation of another tensor. */
int lower_to_float(struct lowering *op);
int lower_to_scale_of(struct lowering *op, const struct infer_tensor *like);

/* filters.c */

int lower_weights(struct lowering *op, int rank, struct tflite_tensor *weights);

/* Sets the filter's multipliers, biases and weight_zero_point, once its output is defined. */
int lower_filter_arithmetic(struct lowering *op, const struct tflite_tensor *weights,
                            size_t bias_input, size_t channels);

/* sizes.c */

/* Makes the output a constant, from two lists of sizes or a list and one number. */
int lower_size_arithmetic(struct lowering *op, int64_t (*combine)(int64_t a, int64_t b));

/* slices.c */

/* Cuts the input along an axis, into the operator's outputs. They are of equal length unless there
 * are `lengths`, and may be given other `shapes`. */
int lower_parts(struct lowering *op, int axis, const int *lengths,
                const struct infer_shape *shapes);
