/* Convolutions and fully connected layers, as products of matrices.
 *
 * A row holds what one output pixel reads. For a 1x1 window those are the input's own pixels;
 * otherwise they are gathered, a few dozen at a time. Each such chunk of rows is multiplied by one
 * panel of weights after another. */
#include <string.h>

#include "agents/infer/cpu/packing.h"

enum {
    UNIT_ROWS = 24,         /* a multiple of every instruction set's tile */
    CHUNK_BYTES = 24 << 10, /* of input and output: what stays in the cache for the next panel */
    COPY_BYTES = 16,
};

struct conv {
    size_t rows;
    size_t chunk_rows; /* and up to UNIT_ROWS more, so as to leave no small rest */
    size_t depth;
    size_t channels;       /* of the output */
    size_t group_channels; /* likewise, in one group */
    size_t group_vectors;
    size_t group_panels;
    bool gathers;

    /* Threads share out whichever is larger, the rows or the weights. A unit is some rows of a
     * group, or else one panel. */
    bool splits_rows;
    size_t group_units;

    const uint8_t *weights;
    size_t vector_bytes; /* of weights */
    struct cpu_channels lanes;

    size_t gathered_at; /* places in scratch memory, which starts with the rows' terms */
    size_t widened_at;
};

/* Writes up to 15 bytes too many. Runs are short, so a call to memcpy() would cost more. */
static void copy_roughly(uint8_t *to, const uint8_t *from, size_t size)
{
    size_t at = 0;
    do {
        memcpy(to + at, from + at, COPY_BYTES);
        at += COPY_BYTES;
    } while (at < size);
}

/* Any window, from a picture that starts at the group's first channel. */
static void gather_taps(const struct infer_node *node, const uint8_t *picture, int top, int left,
                        uint8_t *to)
{
    const struct infer_window *window = &node->filter.window;
    const int *dims = node->inputs[0]->shape.dims;
    size_t size = (size_t)(dims[3] / node->filter.groups);
    for (int i = 0, y = top; i < window->rows.size; i++, y += window->rows.dilation) {
        for (int k = 0, x = left; k < window->columns.size; k++, x += window->columns.dilation) {
            if (y >= 0 && y < dims[1] && x >= 0 && x < dims[2])
                copy_roughly(to, picture + (y * dims[2] + x) * dims[3], size);
            else
                memset(to, infer_lifted_zero(node->inputs[0]), size);
            to += size;
        }
    }
}

/* The output pixels of a row whose windows are within the picture, with their taps side by side.
 * Each row of such a window is one run of bytes. */
static void gather_inside(const struct infer_node *node, const uint8_t *from, size_t count,
                          uint8_t *to)
{
    const struct infer_window *window = &node->filter.window;
    const int *dims = node->inputs[0]->shape.dims;
    size_t depth = (size_t)node->filter.depth;
    size_t run = (size_t)window->columns.size * (size_t)dims[3];
    size_t down = (size_t)window->rows.dilation * (size_t)dims[2] * (size_t)dims[3];
    size_t across = (size_t)window->columns.stride * (size_t)dims[3];
    if (run <= COPY_BYTES && depth == 3 * run) { /* the first layer of nearly every network */
        for (size_t i = 0; i < count; i++, from += across, to += depth) {
            CPU_UNROLL
            for (size_t row = 0; row < 3; row++)
                memcpy(to + row * run, from + row * down, COPY_BYTES);
        }
        return;
    }
    for (size_t i = 0; i < count; i++, from += across)
        for (size_t row = 0; row * run < depth; row++, to += run)
            copy_roughly(to, from + row * down, run);
}

/* Some pixels of one output row. */
static void gather_line(const struct infer_node *node, const uint8_t *picture, int row, int column,
                        size_t count, uint8_t *to)
{
    const struct infer_axis *down = &node->filter.window.rows;
    const struct infer_axis *across = &node->filter.window.columns;
    const int *dims = node->inputs[0]->shape.dims;
    int top = row * down->stride - down->padding;
    bool plain = node->filter.groups == 1 && across->dilation == 1 && top >= 0 &&
                 top + (down->size - 1) * down->dilation < dims[1];

    for (size_t done = 0; done < count;) {
        int left = (column + (int)done) * across->stride - across->padding;
        int spare = dims[2] - across->size - left;
        uint8_t *at = to + done * (size_t)node->filter.depth;
        if (plain && left >= 0 && spare >= 0) {
            size_t inside = TG_MIN(count - done, (size_t)(spare / across->stride) + 1);
            gather_inside(node, picture + (top * dims[2] + left) * dims[3], inside, at);
            done += inside;
        } else {
            gather_taps(node, picture, top, left, at);
            done++;
        }
    }
}

static void gather(const struct infer_node *node, const uint8_t *input, size_t group, size_t first,
                   size_t count, uint8_t *to)
{
    const struct infer_shape *shape = &node->inputs[0]->shape;
    size_t height = (size_t)node->output->shape.dims[1];
    size_t width = (size_t)node->output->shape.dims[2];
    size_t picture_size = (size_t)infer_shape_stride(shape, 0);
    input += group * (size_t)(shape->dims[3] / node->filter.groups);
    for (size_t pixel = first, end = first + count; pixel < end;) {
        size_t line = pixel / width;
        size_t length = TG_MIN(end, (line + 1) * width) - pixel;
        gather_line(node, input + line / height * picture_size, (int)(line % height),
                    (int)(pixel % width), length,
                    to + (pixel - first) * (size_t)node->filter.depth);
        pixel += length;
    }
}

/* All of a product that is the same for every panel. */
static struct cpu_product load_rows(const struct cpu_step *step, const struct cpu_call *call,
                                    size_t group, size_t first, size_t count)
{
    const struct conv *conv = step->state;
    struct cpu_product product = {
        .count = count,
        .depth = conv->depth,
        .channels = conv->lanes,
        .output_stride = conv->channels,
    };
    if (conv->gathers) {
        uint8_t *gathered = call->scratch + conv->gathered_at;
        gather(step->node, cpu_input(step, call, 0), group, first, count, gathered);
        product.rows = gathered;
    } else {
        product.rows = cpu_input(step, call, 0) + first * conv->depth;
    }

    if (step->kernels->widen) {
        int16_t *widened = (int16_t *)(call->scratch + conv->widened_at);
        step->kernels->widen(widened, product.rows, count * conv->depth);
        product.rows = widened;
    } else if (cpu_weight_offset(step) != 0) {
        int32_t *terms = (int32_t *)call->scratch;
        step->kernels->sum_rows(&product, -cpu_weight_offset(step), terms);
        product.row_terms = terms;
    }
    return product;
}

/* The output is that of the product's first row and the group's first channel. */
static void run_panel(const struct cpu_step *step, struct cpu_product *product, size_t group,
                      size_t panel, uint8_t *output)
{
    const struct conv *conv = step->state;
    const struct cpu_kernels *kernels = step->kernels;
    size_t vector = group * conv->group_vectors + panel * kernels->panel_vectors;
    size_t most = kernels->panel_vectors * kernels->lanes;
    product->weights = conv->weights + vector * conv->vector_bytes;
    product->width = TG_MIN(most, conv->group_channels - panel * most);
    product->channels.biases = conv->lanes.biases + vector * kernels->lanes;
    product->channels.mantissas = conv->lanes.mantissas + vector * kernels->lanes;
    product->channels.exponents = conv->lanes.exponents + vector * kernels->lanes;
    product->output = output + panel * most;
    kernels->multiply(product);
}

static void run_group(const struct cpu_step *step, const struct cpu_call *call, size_t group,
                      size_t first, size_t end)
{
    const struct conv *conv = step->state;
    size_t row = conv->splits_rows ? first * UNIT_ROWS : 0;
    size_t end_row = conv->splits_rows && end < conv->group_units ? end * UNIT_ROWS : conv->rows;
    size_t first_panel = conv->splits_rows ? 0 : first;
    size_t end_panel = conv->splits_rows ? conv->group_panels : end;
    while (row < end_row) {
        size_t count =
            end_row - row < conv->chunk_rows + UNIT_ROWS ? end_row - row : conv->chunk_rows;
        struct cpu_product product = load_rows(step, call, group, row, count);
        uint8_t *output = call->output + row * conv->channels + group * conv->group_channels;
        for (size_t panel = first_panel; panel < end_panel; panel++)
            run_panel(step, &product, group, panel, output);
        row += count;
    }
}

static void run(const struct cpu_step *step, const struct cpu_call *call)
{
    const struct conv *conv = step->state;
    for (size_t unit = call->first; unit < call->end;) {
        size_t first = unit % conv->group_units;
        size_t count = TG_MIN(call->end - unit, conv->group_units - first);
        run_group(step, call, unit / conv->group_units, first, first + count);
        unit += count;
    }
}

static void pack(const struct cpu_step *step, struct conv *conv, struct tg_arena *arena)
{
    const struct cpu_kernels *kernels = step->kernels;
    size_t vectors = (size_t)step->node->filter.groups * conv->group_vectors;
    size_t lane_bytes = kernels->group * cpu_operand_bytes(kernels);
    uint8_t *weights = cpu_allocate(arena, vectors * conv->vector_bytes);
    struct cpu_packing packing = cpu_packing_start(step, vectors * kernels->lanes, arena);

    for (size_t channel = 0; channel < conv->channels; channel++) {
        size_t within = channel % conv->group_channels;
        size_t lane = within % (kernels->panel_vectors * kernels->lanes);
        size_t first = (within - lane) / kernels->lanes;
        size_t width = TG_MIN(kernels->panel_vectors, conv->group_vectors - first) * kernels->lanes;
        size_t vector = channel / conv->group_channels * conv->group_vectors + first;
        cpu_pack_channel(&packing, vector * kernels->lanes + lane, channel,
                         weights + vector * conv->vector_bytes + lane * lane_bytes,
                         width * kernels->group);
    }
    conv->weights = weights;
    conv->lanes = cpu_packing_end(&packing);
}

static bool is_pointwise(const struct infer_axis *axis, int input_size, int output_size)
{
    return axis->size == 1 && axis->stride == 1 && axis->padding == 0 && input_size == output_size;
}

static bool needs_gathering(const struct infer_node *node)
{
    const int *in = node->inputs[0]->shape.dims;
    const int *out = node->output->shape.dims;
    return node->op == INFER_CONV &&
           (node->filter.groups > 1 || !is_pointwise(&node->filter.window.rows, in[1], out[1]) ||
            !is_pointwise(&node->filter.window.columns, in[2], out[2]));
}

bool cpu_prepare_conv(struct cpu_step *step, struct tg_arena *arena)
{
    const struct infer_node *node = step->node;
    const struct cpu_kernels *kernels = step->kernels;
    const struct infer_shape *shape = &node->output->shape;
    struct conv *conv = cpu_allocate(arena, sizeof *conv);
    conv->channels = (size_t)shape->dims[shape->rank - 1];
    conv->rows = infer_shape_count(shape) / conv->channels;
    conv->depth = (size_t)node->filter.depth;
    conv->group_channels = conv->channels / (size_t)node->filter.groups;
    conv->group_vectors = cpu_parts(conv->group_channels, kernels->lanes);
    conv->group_panels = cpu_parts(conv->group_vectors, kernels->panel_vectors);
    conv->gathers = needs_gathering(node);
    conv->splits_rows = conv->rows >= TG_MAX(conv->group_channels, UNIT_ROWS);
    conv->group_units = conv->splits_rows ? conv->rows / UNIT_ROWS : conv->group_panels;
    conv->vector_bytes =
        cpu_round_up(conv->depth, CPU_DEPTH_UNIT) * kernels->lanes * cpu_operand_bytes(kernels);

    size_t row_bytes = conv->depth * cpu_operand_bytes(kernels) + conv->group_channels;
    conv->chunk_rows = UNIT_ROWS * TG_CLAMP(CHUNK_BYTES / UNIT_ROWS / row_bytes, 2, 8);

    size_t most_rows = TG_MIN(conv->rows, conv->chunk_rows + UNIT_ROWS);
    uint64_t chunk = (uint64_t)most_rows * conv->depth;
    size_t lanes = (size_t)node->filter.groups * conv->group_vectors * kernels->lanes;
    if (3 * chunk > CPU_SCRATCH_LIMIT || !cpu_packs_well(node, lanes, conv->channels))
        return false;
    conv->gathered_at = cpu_room(most_rows * sizeof(int32_t));
    conv->widened_at = conv->gathered_at + (conv->gathers ? cpu_room((size_t)chunk) : 0);
    pack(step, conv, arena);

    step->run = run;
    step->state = conv;
    step->units = (size_t)node->filter.groups * conv->group_units;
    step->scratch_bytes = conv->widened_at + (kernels->widen ? 2 * (size_t)chunk : 0);
    return true;
}
