#include "tests/unit/peakshift/rig.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "agents/infer/peakshift/descriptor.h"
#include "agents/infer/reference/reference.h"
#include "common/alloc.h"

enum {
    MOST_NODES = 16
};

struct board *board;
struct infer_graph net;

static struct builder builder;
static struct tg_error err;

void rig_open(const char *spec_format, ...)
{
    char text[128];
    va_list arguments;
    va_start(arguments, spec_format);
    vsnprintf(text, sizeof text, spec_format, arguments);
    va_end(arguments);

    struct board_spec spec;
    cr_assert_eq(board_spec_parse(text, &spec, &err), 0, "%s", err.message);
    driver_close(board);
    board = driver_open(&spec, &peakshift_design, &err);
    cr_assert_not_null(board, "%s", err.message);
}

void rig_fini(void)
{
    driver_close(board);
    board = NULL;
    infer_graph_fini(&net);
}

static uint64_t port_total(uint32_t counter)
{
    uint64_t total = 0;
    for (uint32_t port = 0; port < CORE_PORTS; port++)
        total += driver_read(board, counter + port * REG_PORT_STRIDE);
    return total;
}

static void fill_with_noise(uint8_t *bytes, size_t count)
{
    struct tg_rng rng = tg_rng_seeded(count);
    for (size_t i = 0; i < count; i++)
        bytes[i] = (uint8_t)tg_rng_next(&rng);
}

static void check_output(const struct peakshift_buffer *buffer, const void *reference,
                         const char *name)
{
    size_t bytes = infer_tensor_bytes(buffer->tensor);
    const uint8_t *expected = reference_elements(reference, buffer->tensor);
    uint8_t *actual = tg_calloc(bytes, 1);
    peakshift_unpack(buffer, board->memory, actual);

    size_t at = 0;
    while (at < bytes && actual[at] == expected[at])
        at++;
    cr_assert_eq(at, bytes, "%s: tensor %zu (%s) differs at byte %zu", name, buffer->tensor->id,
                 infer_shape_text(&buffer->tensor->shape).text, at);
    free(actual);
}

static void check_program(const struct peakshift_program *program, const void *reference,
                          const char *name)
{
    fill_with_noise(board->memory, program->memory_bytes);
    cr_assert_eq(peakshift_load(board, 0, program, &err), 0, "%s: %s", name, err.message);
    for (const struct peakshift_buffer *input = program->inputs;
         input < program->inputs + program->input_count; input++)
        peakshift_pack(input, reference_elements(reference, input->tensor), board->memory);

    cr_assert_eq(peakshift_start(board, 0, program, &err), 0, "%s: %s", name, err.message);
    cr_assert_eq(peakshift_finish(board, 0, program, &err), 0, "%s: %s", name, err.message);
    for (size_t i = 0; i < program->output_count; i++)
        check_output(&program->outputs[i], reference, name);

    cr_assert_eq(driver_receive(board, 0, program->memory_bytes, &err), 0, "%s", err.message);
    cr_assert_eq(memcmp(board->memory, program->image, program->image_bytes), 0, "%s", name);
    cr_assert_eq(port_total(REG_READ_BYTES), program->read_bytes, "%s", name);
    cr_assert_eq(port_total(REG_WRITE_BYTES), program->written_bytes, "%s", name);
}

static void *run_reference(const struct infer_graph *graph, struct tg_arena *arena)
{
    uint8_t *input = tg_arena_calloc(arena, infer_tensor_bytes(graph->input), 1);
    fill_with_noise(input, infer_tensor_bytes(graph->input));
    void **outputs = infer_graph_allocate_outputs(graph, arena);

    void *engine = infer_reference_backend.create(graph, &(struct infer_grant){0}, &err);
    cr_assert_not_null(engine, "%s", err.message);
    cr_assert_eq(
        infer_reference_backend.run(engine, &(struct infer_frame){input, outputs}, 1, &err), 0);
    return engine;
}

struct outcome rig_check(const struct infer_graph *graph, struct peakshift_options options,
                         const char *name)
{
    struct tg_arena arena = {0};
    void *reference = run_reference(graph, &arena);

    struct outcome outcome = {0};
    for (size_t first = 0, end = 0; first < graph->node_count; first = ++end) {
        while (end < graph->node_count && !peakshift_refusal(&graph->nodes[end]))
            end++;
        struct peakshift_program *program =
            peakshift_compile(graph, first, end - first, &options, &err);
        cr_assert_not_null(program, "%s: %s", name, err.message);
        check_program(program, reference, name);

        outcome.nodes += end - first;
        outcome.cycles += driver_read(board, REG_CYCLES);
        outcome.predicted += program->cycles;
        outcome.refetched_bytes += program->refetched_bytes;
        peakshift_program_destroy(program);
    }
    infer_reference_backend.destroy(reference);
    tg_arena_fini(&arena);
    return outcome;
}

static void *allocate(int count, size_t size)
{
    return tg_arena_calloc(&net.arena, (size_t)count, size);
}

const struct infer_tensor *net_input(enum infer_type type, int batch, int rows, int columns,
                                     int channels)
{
    infer_graph_fini(&net);
    builder = (struct builder){.graph = &net, .rng = tg_rng_seeded((uint64_t)rows)};
    net.input =
        random_tensor(&builder, type, (struct infer_shape){4, {batch, rows, columns, channels}});
    net.nodes = allocate(MOST_NODES, sizeof *net.nodes);
    net.outputs = allocate(1, sizeof(struct infer_tensor *));
    net.outputs[net.output_count++] = net.input;
    return net.input;
}

static struct infer_node *append(enum infer_op op, struct infer_shape shape)
{
    cr_assert_lt(net.node_count, MOST_NODES);
    enum infer_type type = net.input->type;
    struct infer_tensor *output = random_tensor(&builder, type, shape);
    output->zero_point = infer_type_min(type) + draw(&builder, 96, 160);

    struct infer_node *node = &net.nodes[net.node_count++];
    *node = (struct infer_node){
        .op = op,
        .inputs = allocate(2, sizeof(struct infer_tensor *)),
        .input_count = 1,
        .output = output,
        .low = infer_type_min(type),
        .high = infer_type_max(type),
    };
    node->inputs[0] = net.outputs[0];
    net.outputs[0] = output;
    return node;
}

static struct infer_axis same_axis(int size, int stride, int *positions)
{
    int outputs = (*positions + stride - 1) / stride;
    int padding = TG_MAX((outputs - 1) * stride + size - *positions, 0) / 2;
    *positions = outputs;
    return (struct infer_axis){size, stride, 1, padding};
}

/* Scaled so that results spread over the bytes, and an error in any layer reaches the output. */
static void make_weights(struct infer_filter *filter, int channels)
{
    uint8_t *weights = allocate(channels * filter->depth, 1);
    for (int i = 0; i < channels * filter->depth; i++)
        weights[i] = (uint8_t)tg_rng_next(&builder.rng);

    int32_t *biases = allocate(channels, sizeof *biases);
    struct infer_multiplier *multipliers = allocate(channels, sizeof *multipliers);
    for (int c = 0; c < channels; c++) {
        biases[c] = draw(&builder, -1000, 1000);
        multipliers[c] =
            infer_multiplier_of(tg_rng_uniform(&builder.rng, 0.008, 0.014) / sqrt(filter->depth));
    }
    filter->weights = weights;
    filter->weight_zero_point = net.input->type == INFER_UINT8 ? 127 : 0;
    filter->biases = biases;
    filter->multipliers = multipliers;
}

const struct infer_tensor *net_filter(int channels, int rows, int columns, int stride)
{
    struct infer_shape shape = net.outputs[0]->shape;
    struct infer_filter filter = {.groups = channels ? 1 : shape.dims[3]};
    filter.window.rows = same_axis(rows, stride, &shape.dims[1]);
    filter.window.columns = same_axis(columns, stride, &shape.dims[2]);
    filter.depth = rows * columns * shape.dims[3] / filter.groups;
    if (channels)
        shape.dims[3] = channels;
    make_weights(&filter, shape.dims[3]);

    struct infer_node *node = append(channels ? INFER_CONV : INFER_DEPTHWISE, shape);
    node->filter = filter;
    return node->output;
}

const struct infer_tensor *net_average(int rows, int columns)
{
    struct infer_shape shape = net.outputs[0]->shape;
    shape.dims[1] /= rows;
    shape.dims[2] /= columns;
    struct infer_node *node = append(INFER_AVERAGE_POOL, shape);
    node->pool = (struct infer_window){{rows, rows, 1, 0}, {columns, columns, 1, 0}};
    return node->output;
}

const struct infer_tensor *net_add(const struct infer_tensor *other)
{
    struct infer_node *node = append(INFER_ADD, net.outputs[0]->shape);
    node->inputs[node->input_count++] = other;
    node->add = (struct infer_add){{infer_multiplier_of(0.5), infer_multiplier_of(0.37)},
                                   infer_multiplier_of(1.3 / (1 << INFER_ADD_SHIFT))};
    return node->output;
}
