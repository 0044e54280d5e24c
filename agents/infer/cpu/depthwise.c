/* Depthwise filters, an output row at a time. */
#include "agents/infer/cpu/lines.h"
#include "agents/infer/cpu/packing.h"

enum {
    SPAN_LIMIT = 1024 /* elements; longer spans would push their weights out of the cache */
};

struct depthwise {
    struct cpu_lines lines;
    struct cpu_depthwise filter;
};

/* From the bottom up: the layer before has left its last rows in the cache, and the layer after
 * starts with the first. */
static void run(const struct cpu_step *step, const struct cpu_call *call)
{
    const struct depthwise *self = step->state;
    cpu_lines_start(&self->lines, call->scratch);
    for (size_t row = call->end; row-- > call->first;) {
        const void *const *taps =
            cpu_lines_taps(&self->lines, cpu_input(step, call, 0), row, call->scratch);
        step->kernels->depthwise(&self->filter, taps, call->output + row * self->filter.length);
    }
}

/* A span of several pixels fills blocks that one would leave part empty: 144 channels take three
 * blocks of 64, but four pixels of them take nine. Setting a block up costs about as much as using
 * it once. */
static size_t choose_span(size_t channels, size_t length, size_t block)
{
    size_t best = channels;
    size_t least = SIZE_MAX;
    for (size_t span = channels; span <= TG_MIN(length, SPAN_LIMIT); span += channels) {
        size_t cost =
            (length / span + 1) * cpu_parts(span, block) + cpu_parts(length % span, block);
        if (cost < least) {
            best = span;
            least = cost;
        }
    }
    return best;
}

static void pack(const struct cpu_step *step, struct cpu_depthwise *filter, struct tg_arena *arena)
{
    const struct cpu_kernels *kernels = step->kernels;
    size_t channels = (size_t)step->node->output->shape.dims[3];
    size_t vectors = kernels->block_vectors;
    size_t block = vectors * kernels->lanes;
    size_t lanes = cpu_round_up(filter->span, block);
    size_t depth = cpu_round_up(filter->taps, kernels->group);
    uint8_t *weights = cpu_allocate(arena, lanes * depth * cpu_operand_bytes(kernels));
    struct cpu_packing packing = cpu_packing_start(step, lanes, arena);

    for (size_t element = 0; element < filter->span; element++) {
        size_t first = element / block * block;
        size_t four = element % block / 4;
        size_t lane = four % vectors * kernels->lanes + four / vectors * 4 + element % 4;
        size_t at = first * depth + lane * kernels->group;
        cpu_pack_channel(&packing, first + lane, element % channels,
                         weights + at * cpu_operand_bytes(kernels), block * kernels->group);
    }
    filter->weights = weights;
    filter->weight_offset = cpu_weight_offset(step);
    filter->channels = cpu_packing_end(&packing);
}

bool cpu_prepare_depthwise(struct cpu_step *step, struct tg_arena *arena)
{
    const struct infer_node *node = step->node;
    const struct cpu_kernels *kernels = step->kernels;
    const int *dims = node->output->shape.dims;
    struct depthwise *self = cpu_allocate(arena, sizeof *self);
    self->lines = (struct cpu_lines){
        .node = node,
        .window = &node->filter.window,
        .fill = (uint8_t)infer_lifted_zero(node->inputs[0]),
        .widen = kernels->widen,
    };
    if (!cpu_lines_init(&self->lines))
        return false;

    struct cpu_depthwise *filter = &self->filter;
    filter->taps = (size_t)node->filter.depth;
    filter->length = (size_t)dims[2] * (size_t)dims[3];
    size_t block = kernels->block_vectors * kernels->lanes;
    filter->span = choose_span((size_t)dims[3], filter->length, block);
    if (!cpu_packs_well(node, cpu_round_up(filter->span, block), (size_t)dims[3]))
        return false;
    pack(step, filter, arena);

    step->run = run;
    step->state = self;
    step->units = (size_t)dims[0] * (size_t)dims[1];
    step->scratch_bytes = self->lines.scratch_bytes;
    return true;
}
