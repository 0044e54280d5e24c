/* lower.h - turns one operator of the file into one node of the graph. Private to this folder.
 *
 * To support another operator, write its function and add a row to the table in operators.c. The
 * function must establish all that graph.h promises, for any values in the file. */
#pragma once

#include "agents/infer/tflite/reader.h"

/* One operator on its way. The node's `op` and `inputs` are set before its function is called. */
struct lowering {
    struct tflite_reader *reader;
    struct flat_vector inputs; /* indices of tensors: first the node's inputs, then parameters */
    int64_t output;
    struct flat_table options;
    struct infer_node *node;
};

#define lower_refuse(lowering, ...) tflite_refuse((lowering)->reader, __VA_ARGS__)

bool lower_supports(const char *name);
int lower_operator(struct tflite_reader *reader, const char *name, struct flat_table table,
                   struct infer_node *node);

/* filters.c */
int lower_conv(struct lowering *op);
int lower_depthwise(struct lowering *op);
int lower_fully_connected(struct lowering *op);

/* The steps that operators share, in lower.c. */

/* The index of the operator's nth input tensor; -1 if it has none. */
int64_t lower_input_index(const struct lowering *op, size_t n);

/* Defines the node's output, which may then take any value of its type. */
int lower_output(struct lowering *op, const struct infer_shape *shape);

/* The same, for an output that must have the type of the first input. */
int lower_output_like_input(struct lowering *op, const struct infer_shape *shape);

/* Narrows the node's limits by the fused activation in that field of the options. */
int lower_activation(struct lowering *op, int field);

/* Given a window's sizes and dilations, fills in its strides and padding, and defines the output.
 */
int lower_window(struct lowering *op, struct infer_window *window, int channels);

int lower_multiplier(struct lowering *op, double real, struct infer_multiplier *multiplier);
