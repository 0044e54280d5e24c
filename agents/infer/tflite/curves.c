/* The operators that are a function of one element. Most become a table of their 256 results.
 * Ratios of scales are in the precision that TensorFlow Lite gives them. */
#include <math.h>

#include "agents/infer/tflite/operators.h"
#include "common/macros.h"

enum {
    BYTES = UINT8_MAX + 1
};

void *lower_table(struct lowering *op)
{
    void *table = lower_allocate(op, BYTES, infer_type_bytes(op->result->type));
    op->node->op = INFER_LOOKUP;
    op->node->table = table;
    return table;
}

/* The stored value of the input's element that has this byte. */
static int32_t stored(const struct lowering *op, int byte)
{
    return infer_element(lower_input(op)->type, &(uint8_t){(uint8_t)byte}, 0);
}

static int32_t centred(const struct lowering *op, int byte)
{
    return stored(op, byte) - lower_input(op)->zero_point;
}

/* The byte of the output that is a whole number of steps from its zero point. */
static uint8_t to_byte(const struct lowering *op, double steps)
{
    return (uint8_t)(int)fmin(fmax(op->result->zero_point + steps, op->node->low), op->node->high);
}

static uint8_t *define_table(struct lowering *op)
{
    return lower_output_like_input(op, &lower_input(op)->shape) < 0 ? NULL : lower_table(op);
}

static int tabulate_reals(struct lowering *op)
{
    float *table = lower_table(op);
    for (int byte = 0; table && byte < BYTES; byte++)
        table[byte] = lower_input(op)->scale * (float)centred(op, byte);
    return table ? 0 : -1;
}

int lower_dequantize(struct lowering *op)
{
    if (lower_output_of_any_type(op, &lower_input(op)->shape) < 0)
        return -1;
    if (op->result->type != INFER_FLOAT32)
        return lower_refuse(op, "its output must be float32");
    return tabulate_reals(op);
}

int lower_to_float(struct lowering *op)
{
    const struct infer_tensor like = {.type = INFER_FLOAT32, .scale = 1};
    if (lower_temporary(op, &like, &lower_input(op)->shape) < 0 || tabulate_reals(op) < 0)
        return -1;
    lower_emit(op);
    return 0;
}

/* As CONCATENATION does it, which is not as QUANTIZE does. */
int lower_to_scale_of(struct lowering *op, const struct infer_tensor *like)
{
    const struct infer_tensor *in = lower_input(op);
    uint8_t *table = lower_temporary(op, like, &in->shape) < 0 ? NULL : lower_table(op);
    if (!table)
        return -1;
    float ratio = in->scale * (1 / like->scale);
    float bias = (float)-in->zero_point * ratio;
    for (int byte = 0; byte < BYTES; byte++)
        table[byte] = to_byte(op, roundf((float)stored(op, byte) * ratio + bias));
    lower_emit(op);
    return 0;
}

int lower_quantize(struct lowering *op)
{
    const struct infer_tensor *in = lower_input(op);
    if (lower_output(op, &in->shape) < 0)
        return -1;
    if (in->type == INFER_FLOAT32) {
        op->node->op = INFER_QUANTIZE;
        return 0;
    }
    return lower_multiplier(op, (double)in->scale / op->result->scale, &op->node->requantize);
}

static int rectify(struct lowering *op, float low, float high)
{
    const struct infer_tensor *in = lower_input(op);
    if (lower_output_like_input(op, &in->shape) < 0 ||
        lower_multiplier(op, in->scale / op->result->scale, &op->node->requantize) < 0)
        return -1;
    lower_limit_to(op->node, low, high);
    return 0;
}

int lower_relu(struct lowering *op)
{
    return rectify(op, 0, INFINITY);
}

int lower_relu6(struct lowering *op)
{
    return rectify(op, 0, 6);
}

int lower_relu_0_to_1(struct lowering *op)
{
    return rectify(op, 0, 1);
}

int lower_relu_n1_to_1(struct lowering *op)
{
    return rectify(op, -1, 1);
}

/* x from zero up, and slope * x below it. */
static int bend(struct lowering *op, float slope)
{
    float scale = lower_input(op)->scale;
    uint8_t *table = define_table(op);
    struct infer_multiplier above;
    struct infer_multiplier below;
    if (!table || lower_multiplier(op, scale / op->result->scale, &above) < 0 ||
        lower_multiplier(op, scale * fabsf(slope) / op->result->scale, &below) < 0)
        return -1;
    for (int byte = 0; byte < BYTES; byte++) {
        int32_t x = centred(op, byte);
        table[byte] =
            to_byte(op, x >= 0 ? infer_scale(x, above) : infer_scale(slope < 0 ? -x : x, below));
    }
    return 0;
}

int lower_leaky_relu(struct lowering *op)
{
    return bend(op, flat_float(op->options, LEAKY_RELU_ALPHA));
}

int lower_abs(struct lowering *op)
{
    return bend(op, -1);
}

/* HARD_SWISH has 16-bit arithmetic of its own, with 15 fraction bits. */

static int32_t saturate_16(int64_t value)
{
    return (int32_t)TG_CLAMP(value, INT16_MIN, INT16_MAX);
}

static int32_t multiply_16(int32_t x, struct infer_multiplier by)
{
    int32_t mantissa = saturate_16(((int64_t)by.mantissa + (1 << 15)) >> 16);
    return (x * mantissa + (1 << 14)) >> 15;
}

/* relu6(x + 3) / 6 */
static int32_t gate_16(int32_t x, struct infer_multiplier by)
{
    if (by.exponent > 0)
        x = saturate_16(
            2 * (int64_t)multiply_16(saturate_16(x * (INT64_C(1) << (by.exponent - 1))), by));
    else
        x = infer_round_shift(multiply_16(x, by), -by.exponent);
    return (x + (1 << 15)) >> 1;
}

int lower_hard_swish(struct lowering *op)
{
    const int finer = 128;
    float fine_scale = lower_input(op)->scale / (float)finer;
    uint8_t *table = define_table(op);
    struct infer_multiplier to_output;
    struct infer_multiplier to_gate;
    if (!table || lower_multiplier(op, fine_scale / op->result->scale, &to_output) < 0 ||
        lower_multiplier(op, fine_scale / (3.0F / 32768), &to_gate) < 0)
        return -1;
    if (to_output.exponent > 0)
        return lower_refuse(op, "its output's scale is too fine for its input's");

    for (int byte = 0; byte < BYTES; byte++) {
        int32_t x = centred(op, byte) * finer;
        int32_t product = gate_16(x, to_gate) * multiply_16(x, to_output) / (1 << 15);
        table[byte] = to_byte(op, infer_round_shift(product, -to_output.exponent));
    }
    return 0;
}

/* The curves below are in float32, but call the C library in float64. Its float32 functions differ
 * in the last bit from one machine to the next, and the tables must not. */
static int trace(struct lowering *op, float (*curve)(float x))
{
    uint8_t *table = define_table(op);
    for (int byte = 0; table && byte < BYTES; byte++) {
        float y = curve(lower_input(op)->scale * (float)centred(op, byte));
        table[byte] = to_byte(op, roundf(y * (1 / op->result->scale)));
    }
    return table ? 0 : -1;
}

static float exponential(float x)
{
    return (float)exp((double)x);
}

int lower_exp(struct lowering *op)
{
    return trace(op, exponential);
}

static float logistic(float x)
{
    return 1 / (1 + exponential(-x));
}

int lower_logistic(struct lowering *op)
{
    return trace(op, logistic);
}

static float hyperbolic_tangent(float x)
{
    return (float)tanh((double)x);
}

int lower_tanh(struct lowering *op)
{
    return trace(op, hyperbolic_tangent);
}

static float gelu(float x)
{
    return 0.5F * x * (float)erfc((double)(x * (float)-M_SQRT1_2));
}

static float approximate_gelu(float x)
{
    float inner = (float)(M_2_SQRTPI * M_SQRT1_2) * (x + 0.044715F * x * x * x);
    return 0.5F * x * (1 + hyperbolic_tangent(inner));
}

int lower_gelu(struct lowering *op)
{
    return trace(op, flat_integer(op->options, GELU_APPROXIMATE, 1, 0) ? approximate_gelu : gelu);
}
