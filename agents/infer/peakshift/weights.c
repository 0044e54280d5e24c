/* A block's rows: the parameters of its 8 output channels, then [output channel][lane] for each
 * step, in the order of cnn_sequencer.sv. */
#include "agents/infer/peakshift/kernel.h"

#include <string.h>

struct tap {
    int row;
    int column;
    int channel; /* of the input */
};

/* What a lane meets in one step of a sum. */
static struct tap tap_of(const struct kernel *kernel, int output, int step, int lane)
{
    int columns = kernel->layer.last_tap_column + 1;
    int rows = kernel->layer.last_tap_row + 1;
    int column = step % columns;
    int row = step / columns % rows;
    if (!kernel->depthwise)
        return (struct tap){row, column, step / columns / rows * CORE_LANES + lane};

    int neighbour = lane % (CORE_LANES / 2);
    return (struct tap){
        .row = 2 * row + lane / (CORE_LANES / 2),
        .column = neighbour < kernel->taps_per_step ? column * kernel->taps_per_step + neighbour
                                                    : kernel->window.columns.size,
        .channel = output,
    };
}

static uint8_t weight_of(const struct kernel *kernel, int output, struct tap tap)
{
    const struct infer_window *window = &kernel->window;
    if (tap.row >= window->rows.size || tap.column >= window->columns.size)
        return kernel->layer.weight_zero;
    if (kernel->gain)
        return (uint8_t)kernel->gain;

    const struct infer_filter *filter = &kernel->node->filter;
    int groups = kernel->node->op == INFER_FULLY_CONNECTED ? 1 : filter->groups;
    int inputs = kernel->in.channels / groups;
    int within = tap.channel - output / (kernel->out.channels / groups) * inputs;
    if (output >= kernel->out.channels || within < 0 || within >= inputs)
        return kernel->layer.weight_zero;

    int position = tap.row * window->columns.size + tap.column;
    int index = kernel->node->op == INFER_DEPTHWISE
                    ? position * kernel->out.channels + output
                    : output * filter->depth + position * inputs + within;
    const struct infer_tensor *input = kernel->input;
    return layout_byte(input, infer_element(input->type, filter->weights, (size_t)index));
}

static struct core_channel channel_of(const struct kernel *kernel, int output)
{
    if (kernel->gain)
        return (struct core_channel){.multiplier = kernel_multiplier(kernel->multiplier)};
    if (output >= kernel->out.channels)
        return (struct core_channel){0};

    const struct infer_filter *filter = &kernel->node->filter;
    return (struct core_channel){.bias = filter->biases[output],
                                 .multiplier = kernel_multiplier(filter->multipliers[output])};
}

static int stored_blocks(const struct kernel *kernel)
{
    return kernel->gain ? 1 : kernel->out.planes;
}

size_t kernel_weight_bytes(const struct kernel *kernel)
{
    return (size_t)stored_blocks(kernel) * (size_t)kernel_block_rows(kernel) * CORE_ROW_BYTES;
}

void kernel_pack_weights(const struct kernel *kernel, uint8_t *rows)
{
    for (int first = 0; first < stored_blocks(kernel) * CORE_LANES; first += CORE_LANES) {
        for (int output = first; output < first + CORE_LANES; output++) {
            struct core_channel channel = channel_of(kernel, output);
            memcpy(rows, &channel, sizeof channel);
            rows += sizeof channel;
        }
        for (int step = 0; step < kernel->steps; step++)
            for (int output = first; output < first + CORE_LANES; output++)
                for (int lane = 0; lane < CORE_LANES; lane++)
                    *rows++ = weight_of(kernel, output, tap_of(kernel, output, step, lane));
    }
}
