/* graph.h - a model as a list of integer operations, with its arithmetic already resolved.
 *
 * Shapes, padding, multipliers and limits are worked out once, when the model is read. A back end
 * checks nothing, because these hold for every graph:
 *
 * 1. Nodes are in running order. Each input of a node is the graph's input, a constant, or the
 *    output of an earlier node. No tensor is written twice.
 * 2. Shapes agree with the operations, and every dimension is at least 1.
 * 3. Every window of a pool covers at least one element.
 * 4. Tensors are int8 or uint8, except where an operation below says otherwise. One that moves
 *    elements about keeps their type.
 *
 * Below, x is an element of an input less its zero point, scale() is infer_scale(), and sums wrap
 * at 32 bits. Each result of arithmetic, zero point included, is clamped to the node's `low` and
 * `high`. A back end may leave any node to reference_run_node(). */
#pragma once

#include "agents/infer/fixed_point.h"
#include "agents/infer/tensor.h"
#include "common/arena.h"

enum infer_op {
    INFER_CONV,            /* filter; weights are [output channel][row][column][input channel] */
    INFER_DEPTHWISE,       /* filter; weights are [row][column][output channel] */
    INFER_FULLY_CONNECTED, /* filter, with no window; weights are [output][input] */
    INFER_ADD,             /* add */
    INFER_AVERAGE_POOL,    /* pool: the mean of the stored values, with ties away from zero */
    INFER_MAX_POOL,        /* pool: the largest stored value */
    INFER_MEAN,            /* mean */
    INFER_REQUANTIZE,      /* requantize: zero point + scale(x) */
    INFER_RESHAPE,         /* the same bytes, of any type */
    INFER_SOFTMAX,         /* softmax */
    INFER_MULTIPLY,        /* multiply: zero point + scale(x0 * x1), broadcast as in NumPy */
    INFER_LOOKUP,          /* table[byte]: 256 elements of the output's type, which may be any */
    INFER_LOOKUP_PAIR,     /* table[256 * byte0 + byte1], broadcast as in NumPy */
    INFER_GATHER,          /* gather, of any type */
    INFER_CONCATENATE, /* blocks: all are cut into that many, and the inputs take turns; any type */
    INFER_INTERPOLATE, /* interpolate */
    INFER_QUANTIZE,    /* from float32: zero point + roundf(value / the output's scale) */
    INFER_ARG_MAX,     /* axis: where along it the first largest value is, as int32 or int64 */
    INFER_DETECT,      /* detect */
};

/* Tap k of output position i reads input position i * stride - padding + k * dilation.
 * Taps outside the input count for nothing. */
struct infer_axis {
    int size;
    int stride;
    int dilation;
    int padding;
};

struct infer_window {
    struct infer_axis rows;
    struct infer_axis columns;
};

/* zero point + scale(bias + sum(x * (weight - weight_zero_point)))
 *
 * The channels are split evenly into groups, and an output channel reads its own group's input
 * channels. A depthwise filter has a group for each input channel. */
struct infer_filter {
    struct infer_window window;
    int groups;
    int depth;           /* the number of weights behind one output element */
    const void *weights; /* of the input's type */
    int32_t weight_zero_point;
    const int32_t *biases;                      /* one for each output channel */
    const struct infer_multiplier *multipliers; /* likewise */
};

enum {
    INFER_ADD_SHIFT = 20
};

/* zero point + scale(scale(x0 << INFER_ADD_SHIFT) + scale(x1 << INFER_ADD_SHIFT)), with the inputs
 * broadcast as in NumPy. */
struct infer_add {
    struct infer_multiplier inputs[2];
    struct infer_multiplier sum;
};

/* zero point + scale(sum(x)); the multiplier includes the division. */
struct infer_mean {
    bool reduces[INFER_RANK_LIMIT]; /* for each dimension of the input */
    struct infer_multiplier multiplier;
};

/* Along the last dimension. An element that is d below the largest has the weight exps[d], with 31
 * fraction bits; the result is its share of the weights, in 256ths. */
struct infer_softmax {
    const int32_t *exps; /* 256 of them */
};

enum {
    INFER_GATHER_FILL = -(1 << 28) - 1 /* makes any sum of offsets negative, without overflow */
};

/* Every rearrangement: slices, padding, transposition and so on. For each index (i, j, ...) of the
 * output's first `rank` dimensions, `run` elements are copied from the input's element
 * offsets[0][i] + offsets[1][j] + ...; where that is negative, each of their bytes is `fill`. */
struct infer_gather {
    int rank; /* at least 1 */
    const int32_t *offsets[INFER_RANK_LIMIT];
    int run; /* the product of the output's other dimensions */
    uint8_t fill;
};

/* An output row or column lies between two of the input, at `fraction` of the way. */
struct infer_sample {
    int before;
    int after;
    float fraction; /* for int8, a multiple of 1/1024 */
};

/* Bilinear, on the stored values. int8 is exact, with ties away from zero; uint8 is in float32, in
 * the order of reference/pictures.c. */
struct infer_interpolate {
    const struct infer_sample *rows;
    const struct infer_sample *columns;
};

/* Decodes a single-shot detector's boxes and suppresses those that overlap better ones. The inputs
 * are float32: offsets [box][4 or more], scores [box][class] and anchors [box][4]. The output is
 * float32 too: for n detections, n boxes of 4, n classes, n scores, and how many are used. */
struct infer_detect {
    float divisors[4]; /* of the offsets: y, x, height, width */
    float least_score;
    float most_overlap; /* intersection over union */
    int classes;        /* the last so many scores of a box; one before them is the background */
    int per_class;      /* 0 if each box competes only once, with its best class */
};

struct infer_node {
    enum infer_op op;
    const struct infer_tensor **inputs;
    size_t input_count;
    const struct infer_tensor *output;
    int32_t low; /* the output type's range, narrowed by a fused activation */
    int32_t high;
    union {
        struct infer_filter filter;
        struct infer_add add;
        struct infer_window pool;
        struct infer_mean mean;
        struct infer_multiplier requantize;
        struct infer_softmax softmax;
        struct infer_multiplier multiply;
        const void *table; /* indexed by stored bytes, taken as unsigned */
        struct infer_gather gather;
        int blocks;
        struct infer_interpolate interpolate;
        int axis;
        struct infer_detect detect;
    };
};

/* A zeroed graph is empty. */
struct infer_graph {
    const struct infer_tensor *input;
    const struct infer_tensor **outputs;
    size_t output_count;
    struct infer_node *nodes;
    size_t node_count;
    size_t tensor_count;
    struct onnx_model *onnx; /* instead of nodes, for the ONNX back end alone; or NULL */
    struct tg_arena arena;   /* holds everything that the graph points to */
};

void infer_graph_fini(struct infer_graph *graph);

/* Zeroed room for the elements of each output. */
void **infer_graph_allocate_outputs(const struct infer_graph *graph, struct tg_arena *arena);

/* Replaces each output that is a softmax, or only a reshaped or converted one, with that
 * softmax's input, and drops the nodes that no output needs. Returns whether there was one. */
bool infer_graph_stop_before_softmax(struct infer_graph *graph);

const char *infer_op_name(enum infer_op op); /* for the user: "depthwise" */

/* Multiply-accumulates, padding included. Only filters have any. */
uint64_t infer_node_macs(const struct infer_node *node);
uint64_t infer_graph_macs(const struct infer_graph *graph);
