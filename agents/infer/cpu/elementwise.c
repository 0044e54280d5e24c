/* The nodes whose every result comes from one element of each input. */
#include <string.h>

#include "agents/infer/cpu/step.h"

enum {
    UNIT = 2048 /* elements */
};

struct stretch {
    size_t first;
    size_t count;
};

static struct stretch stretch_of(const struct cpu_step *step, size_t first_unit, size_t end_unit)
{
    size_t total = infer_shape_count(&step->node->output->shape);
    return (struct stretch){first_unit * UNIT, TG_MIN(end_unit * UNIT, total) - first_unit * UNIT};
}

static size_t unit_count(const struct cpu_step *step)
{
    return cpu_parts(infer_shape_count(&step->node->output->shape), UNIT);
}

/* How an input is repeated to the output's shape. Neighbouring dimensions that are both repeated,
 * or both not, count as one; the innermost comes first. */
struct broadcast {
    int rank;
    uint32_t sizes[INFER_RANK_LIMIT];
    uint32_t strides[INFER_RANK_LIMIT]; /* 0 where it is repeated */
};

struct pair {
    struct cpu_pair arithmetic;
    struct broadcast inputs[2];
};

static struct broadcast broadcast_of(const struct infer_shape *whole,
                                     const struct infer_shape *part)
{
    struct broadcast result = {0};
    uint32_t stride = 1;
    for (int back = 1; back <= whole->rank; back++) {
        uint32_t size = (uint32_t)whole->dims[whole->rank - back];
        if (size == 1)
            continue;
        bool repeated = back > part->rank || part->dims[part->rank - back] == 1;
        if (result.rank == 0 || repeated != (result.strides[result.rank - 1] == 0)) {
            result.sizes[result.rank] = 1;
            result.strides[result.rank++] = repeated ? 0 : stride;
        }
        result.sizes[result.rank - 1] *= size;
        stride *= repeated ? 1 : size;
    }
    return result;
}

/* The input's elements for a stretch of the output: in place if they lie so, or else in `room`. */
static const uint8_t *spread(const struct broadcast *how, const uint8_t *input,
                             struct stretch stretch, uint8_t *room)
{
    if (how->rank == 0 || (how->rank == 1 && how->strides[0] == 1))
        return input + stretch.first;

    uint32_t line = (uint32_t)stretch.first / how->sizes[0];
    size_t within = stretch.first % how->sizes[0];
    for (size_t done = 0; done < stretch.count; line++, within = 0) {
        const uint8_t *from = input;
        uint32_t rest = line;
        for (int axis = 1; axis < how->rank; rest /= how->sizes[axis++])
            from += rest % how->sizes[axis] * how->strides[axis];
        size_t count = TG_MIN(how->sizes[0] - within, stretch.count - done);
        if (how->strides[0] == 0)
            memset(room + done, *from, count);
        else
            memcpy(room + done, from + within, count);
        done += count;
    }
    return room;
}

static void look_up_pairs(const struct infer_node *node, const uint8_t *a, const uint8_t *b,
                          uint8_t *restrict output, size_t count)
{
    const uint8_t *table = node->table;
    int lifts = INFER_LEVELS * infer_lift(node->inputs[0]) + infer_lift(node->inputs[1]);
    int lift = infer_lift(node->output);
    for (size_t i = 0; i < count; i++)
        output[i] = (uint8_t)(table[(INFER_LEVELS * a[i] + b[i]) ^ lifts] ^ lift);
}

static void run_pair(const struct cpu_step *step, const struct cpu_call *call)
{
    const struct pair *pair = step->state;
    for (size_t unit = call->first; unit < call->end; unit++) {
        struct stretch stretch = stretch_of(step, unit, unit + 1);
        const uint8_t *inputs[2];
        for (size_t k = 0; k < 2; k++)
            inputs[k] = spread(&pair->inputs[k], cpu_input(step, call, k), stretch,
                               call->scratch + k * UNIT);
        uint8_t *output = call->output + stretch.first;
        if (step->node->op == INFER_LOOKUP_PAIR)
            look_up_pairs(step->node, inputs[0], inputs[1], output, stretch.count);
        else
            step->kernels->pair(&pair->arithmetic, inputs[0], inputs[1], output, stretch.count);
    }
}

bool cpu_prepare_pair(struct cpu_step *step, struct tg_arena *arena)
{
    const struct infer_node *node = step->node;
    struct pair *pair = cpu_allocate(arena, sizeof *pair);
    struct cpu_pair *arithmetic = &pair->arithmetic;
    for (int k = 0; k < 2; k++) {
        pair->inputs[k] = broadcast_of(&node->output->shape, &node->inputs[k]->shape);
        arithmetic->zero_points[k] = infer_lifted_zero(node->inputs[k]);
    }
    arithmetic->range = cpu_range_of(node);
    if (node->op == INFER_ADD) {
        memcpy(arithmetic->inputs, node->add.inputs, sizeof arithmetic->inputs);
        arithmetic->result = node->add.sum;
    } else if (node->op == INFER_MULTIPLY) {
        arithmetic->multiplies = true;
        arithmetic->result = node->multiply;
    }

    step->run = run_pair;
    step->state = pair;
    step->units = unit_count(step);
    step->scratch_bytes = 2 * UNIT;
    return true;
}

static void run_lookup(const struct cpu_step *step, const struct cpu_call *call)
{
    struct stretch stretch = stretch_of(step, call->first, call->end);
    step->kernels->lookup(step->state, cpu_input(step, call, 0) + stretch.first,
                          call->output + stretch.first, stretch.count);
}

static void run_wide_lookup(const struct cpu_step *step, const struct cpu_call *call)
{
    struct stretch stretch = stretch_of(step, call->first, call->end);
    const uint8_t *table = step->state;
    const uint8_t *input = cpu_input(step, call, 0) + stretch.first;
    uint8_t *output = call->output + stretch.first * sizeof(float);
    for (size_t i = 0; i < stretch.count; i++)
        memcpy(output + i * sizeof(float), table + input[i] * sizeof(float), sizeof(float));
}

bool cpu_prepare_lookup(struct cpu_step *step, struct tg_arena *arena)
{
    size_t width = infer_type_bytes(step->node->output->type);
    if (width != 1 && width != sizeof(float))
        return false;
    void *table = cpu_allocate(arena, INFER_LEVELS * width);
    infer_tabulate(step->node, table);
    step->run = width == 1 ? run_lookup : run_wide_lookup;
    step->state = table;
    step->units = unit_count(step);
    return true;
}

/* Without fmaxf() and roundf(), which are calls. A value that is no number becomes the lowest. */
static void run_quantize(const struct cpu_step *step, const struct cpu_call *call)
{
    struct stretch stretch = stretch_of(step, call->first, call->end);
    struct cpu_range range = cpu_range_of(step->node);
    float scale = step->node->output->scale;
    float low = (float)(range.low - range.zero_point);
    float high = (float)(range.high - range.zero_point);
    const float *input = (const float *)cpu_input(step, call, 0) + stretch.first;
    uint8_t *restrict output = call->output + stretch.first;
    for (size_t i = 0; i < stretch.count; i++) {
        float steps = input[i] / scale;
        steps = TG_MAX(steps, low);
        steps = TG_MIN(steps, high);
        int whole = (int)steps;
        output[i] = (uint8_t)(range.zero_point + whole + (int)(2 * (steps - (float)whole)));
    }
}

bool cpu_prepare_quantize(struct cpu_step *step, struct tg_arena *arena TG_UNUSED)
{
    step->run = run_quantize;
    step->units = unit_count(step);
    return true;
}
