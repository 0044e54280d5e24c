/* The table of supported operators. */
#include "agents/infer/tflite/operators.h"

#include <string.h>

#include "common/macros.h"

enum {
    OPERAND_LIMIT = 1 << 10 /* inputs or outputs of one operator */
};

static const struct lower_rule rules[] = {
    {"ABS", lower_abs, INFER_LOOKUP, LOWER_BYTES, 0, 1, false},
    {"ADD", lower_add, INFER_ADD, LOWER_BYTES_OR_SIZES, 0, 2, false},
    {"ARG_MAX", lower_arg_max, INFER_ARG_MAX, LOWER_BYTES, 0, 1, false},
    {"AVERAGE_POOL_2D", lower_pool, INFER_AVERAGE_POOL, LOWER_BYTES, 0, 1, false},
    {"BATCH_TO_SPACE_ND", lower_batch_to_space, INFER_GATHER, LOWER_ANY, 0, 1, false},
    {"CONCATENATION", lower_concatenation, INFER_CONCATENATE, LOWER_ANY, 0, 0, false},
    {"CONV_2D", lower_conv, INFER_CONV, LOWER_BYTES, 0, 1, false},
    {"DEPTHWISE_CONV_2D", lower_depthwise, INFER_DEPTHWISE, LOWER_BYTES, 0, 1, false},
    {"DEPTH_TO_SPACE", lower_depth_to_space, INFER_GATHER, LOWER_ANY, 0, 1, false},
    {"DEQUANTIZE", lower_dequantize, INFER_LOOKUP, LOWER_BYTES, 0, 1, false},
    {"EXP", lower_exp, INFER_LOOKUP, LOWER_BYTES, 0, 1, false},
    {"EXPAND_DIMS", lower_expand_dims, INFER_RESHAPE, LOWER_ANY, 0, 1, false},
    {"FLOOR_DIV", lower_floor_div, INFER_RESHAPE, LOWER_SIZES, 0, 2, false},
    {"FULLY_CONNECTED", lower_fully_connected, INFER_FULLY_CONNECTED, LOWER_BYTES, 0, 1, false},
    {"GATHER", lower_gather, INFER_GATHER, LOWER_ANY, 0, 1, false},
    {"GELU", lower_gelu, INFER_LOOKUP, LOWER_BYTES, 0, 1, false},
    {"HARD_SWISH", lower_hard_swish, INFER_LOOKUP, LOWER_BYTES, 0, 1, false},
    {"LEAKY_RELU", lower_leaky_relu, INFER_LOOKUP, LOWER_BYTES, 0, 1, false},
    {"LOGISTIC", lower_logistic, INFER_LOOKUP, LOWER_BYTES, 0, 1, false},
    {"MAXIMUM", lower_maximum, INFER_LOOKUP_PAIR, LOWER_BYTES, 0, 2, false},
    {"MAX_POOL_2D", lower_pool, INFER_MAX_POOL, LOWER_BYTES, 0, 1, false},
    {"MEAN", lower_mean, INFER_MEAN, LOWER_BYTES, 0, 1, false},
    {"MINIMUM", lower_minimum, INFER_LOOKUP_PAIR, LOWER_BYTES, 0, 2, false},
    {"MIRROR_PAD", lower_mirror_pad, INFER_GATHER, LOWER_ANY, 0, 1, false},
    {"MUL", lower_mul, INFER_MULTIPLY, LOWER_BYTES_OR_SIZES, 0, 2, false},
    {"PACK", lower_pack, INFER_CONCATENATE, LOWER_ANY, 0, 0, false},
    {"PAD", lower_pad, INFER_GATHER, LOWER_ANY, 0, 1, false},
    {"PADV2", lower_pad, INFER_GATHER, LOWER_ANY, 0, 1, false},
    {"PRELU", lower_prelu, INFER_LOOKUP_PAIR, LOWER_BYTES, 0, 2, false},
    {"QUANTIZE", lower_quantize, INFER_REQUANTIZE, LOWER_BYTES_OR_FLOATS, 0, 1, false},
    {"REDUCE_MAX", lower_reduce_max, INFER_RESHAPE, LOWER_BYTES, 0, 1, false},
    {"REDUCE_PROD", lower_reduce_prod, INFER_RESHAPE, LOWER_SIZES, 0, 1, false},
    {"RELU", lower_relu, INFER_REQUANTIZE, LOWER_BYTES, 0, 1, false},
    {"RELU6", lower_relu6, INFER_REQUANTIZE, LOWER_BYTES, 0, 1, false},
    {"RELU_0_TO_1", lower_relu_0_to_1, INFER_REQUANTIZE, LOWER_BYTES, 0, 1, false},
    {"RELU_N1_TO_1", lower_relu_n1_to_1, INFER_REQUANTIZE, LOWER_BYTES, 0, 1, false},
    {"RESHAPE", lower_reshape, INFER_RESHAPE, LOWER_ANY, 0, 1, false},
    {"RESIZE_BILINEAR", lower_resize_bilinear, INFER_INTERPOLATE, LOWER_BYTES, 0, 1, false},
    {"RESIZE_NEAREST_NEIGHBOR", lower_resize_nearest, INFER_GATHER, LOWER_ANY, 0, 1, false},
    {"REVERSE_V2", lower_reverse, INFER_GATHER, LOWER_ANY, 0, 1, false},
    {"SHAPE", lower_shape, INFER_RESHAPE, LOWER_ANY, 0, 1, false},
    {"SLICE", lower_slice, INFER_GATHER, LOWER_ANY, 0, 1, false},
    {"SOFTMAX", lower_softmax, INFER_SOFTMAX, LOWER_BYTES, 0, 1, false},
    {"SPACE_TO_BATCH_ND", lower_space_to_batch, INFER_GATHER, LOWER_ANY, 0, 1, false},
    {"SPACE_TO_DEPTH", lower_space_to_depth, INFER_GATHER, LOWER_ANY, 0, 1, false},
    {"SPLIT", lower_split, INFER_GATHER, LOWER_ANY, 1, 1, true},
    {"SPLIT_V", lower_split_v, INFER_GATHER, LOWER_ANY, 0, 1, true},
    {"SQUARED_DIFFERENCE", lower_squared_difference, INFER_LOOKUP_PAIR, LOWER_BYTES, 0, 2, false},
    {"SQUEEZE", lower_squeeze, INFER_RESHAPE, LOWER_ANY, 0, 1, false},
    {"STRIDED_SLICE", lower_strided_slice, INFER_GATHER, LOWER_ANY, 0, 1, false},
    {"SUB", lower_sub, INFER_LOOKUP_PAIR, LOWER_BYTES_OR_SIZES, 0, 2, false},
    {"SUM", lower_sum, INFER_MEAN, LOWER_BYTES, 0, 1, false},
    {"TANH", lower_tanh, INFER_LOOKUP, LOWER_BYTES, 0, 1, false},
    {"TFLite_Detection_PostProcess (custom)", lower_detection, INFER_DETECT, LOWER_BYTES_OR_FLOATS,
     0, 3, true},
    {"TILE", lower_tile, INFER_GATHER, LOWER_ANY, 0, 1, false},
    {"TRANSPOSE", lower_transpose, INFER_GATHER, LOWER_ANY, 0, 1, false},
    {"TRANSPOSE_CONV", lower_transpose_conv, INFER_CONV, LOWER_BYTES, 2, 1, false},
    {"UNPACK", lower_unpack, INFER_GATHER, LOWER_ANY, 0, 1, true},
};

const struct lower_rule *lower_find_rule(const char *name)
{
    for (size_t i = 0; i < TG_COUNT(rules); i++)
        if (strcmp(rules[i].name, name) == 0)
            return &rules[i];
    return NULL;
}

bool lower_takes(const struct lower_rule *rule, enum infer_type type)
{
    if (rule->types == LOWER_ANY)
        return true;
    if (type == INFER_INT32)
        return rule->types == LOWER_SIZES || rule->types == LOWER_BYTES_OR_SIZES;
    if (type == INFER_FLOAT32)
        return rule->types == LOWER_BYTES_OR_FLOATS;
    return infer_type_is_byte(type) && rule->types != LOWER_SIZES;
}

static int use_inputs(struct lowering *op, const struct lower_rule *rule)
{
    struct infer_node *node = op->node;
    node->input_count = rule->input_count > 0 ? rule->input_count : op->inputs.count;
    if (node->input_count < 1 || node->input_count > OPERAND_LIMIT)
        return lower_refuse(op, "it has %zu inputs", node->input_count);
    node->inputs = lower_allocate(op, node->input_count, sizeof *node->inputs);
    if (!node->inputs)
        return -1;
    for (size_t i = 0; i < node->input_count; i++) {
        node->inputs[i] = tflite_use(op->reader, lower_input_index(op, rule->first_input + i));
        if (!node->inputs[i])
            return -1;
        if (!lower_takes(rule, node->inputs[i]->type))
            return lower_refuse(op, "it cannot take %s; quantise the whole model to 8 bits",
                                infer_type_name(node->inputs[i]->type));
    }
    return 0;
}

int lower_operator(struct tflite_reader *reader, const struct lower_rule *rule,
                   struct flat_table table)
{
    struct infer_node node = {.op = rule->op};
    struct lowering op = {
        .reader = reader,
        .table = table,
        .inputs = flat_vector(table, OPERATOR_INPUTS, 4),
        .outputs = flat_vector(table, OPERATOR_OUTPUTS, 4),
        .options = flat_table(table, OPERATOR_OPTIONS),
        .node = &node,
    };
    if (op.outputs.count < 1 || op.outputs.count > (rule->many_outputs ? OPERAND_LIMIT : 1))
        return tflite_refuse(reader, "it has %zu outputs", op.outputs.count);
    op.output = flat_integer_at(op.outputs, 0);
    if (use_inputs(&op, rule) < 0 || rule->lower(&op) < 0)
        return -1;
    lower_emit(&op);
    return 0;
}
