#include "agents/infer/peakshift/self_test.h"

#include <errno.h>
#include <string.h>

#include "agents/infer/backend.h"
#include "agents/infer/peakshift/core.h"
#include "agents/infer/peakshift/descriptor.h"
#include "common/rng.h"

enum {
    SIDE = 6,
    CHANNELS = 16,
    BYTES = SIDE * SIDE * CHANNELS,
    NODES = 4,
    MIDDLE = 128,
};

/* A convolution, a depthwise one, a pointwise one and a residual ADD; every tensor has one shape.
 */
struct network {
    struct infer_graph graph;
    struct infer_tensor tensors[NODES + 1];
    struct infer_node nodes[NODES];
    const struct infer_tensor *inputs[NODES][2];
    const struct infer_tensor *output;
    struct tg_rng rng;
};

static void fill(struct tg_rng *rng, uint8_t *bytes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        bytes[i] = (uint8_t)tg_rng_next(rng);
}

static struct infer_node *add_node(struct network *network, enum infer_op op)
{
    size_t i = network->graph.node_count++;
    network->inputs[i][0] = &network->tensors[i];
    network->inputs[i][1] = &network->tensors[0];
    network->nodes[i] = (struct infer_node){
        .op = op,
        .inputs = network->inputs[i],
        .input_count = op == INFER_ADD ? 2 : 1,
        .output = &network->tensors[i + 1],
        .high = UINT8_MAX,
    };
    return &network->nodes[i];
}

/* The multipliers keep most results off the limits, where an error would not show. */
static void add_filter(struct network *network, enum infer_op op, int size)
{
    struct tg_arena *arena = &network->graph.arena;
    int groups = op == INFER_DEPTHWISE ? CHANNELS : 1;
    int depth = size * size * CHANNELS / groups;
    uint8_t *weights = tg_arena_calloc(arena, CHANNELS, (size_t)depth);
    int32_t *biases = tg_arena_calloc(arena, CHANNELS, sizeof *biases);
    struct infer_multiplier *multipliers = tg_arena_calloc(arena, CHANNELS, sizeof *multipliers);
    fill(&network->rng, weights, CHANNELS * (size_t)depth);
    for (int channel = 0; channel < CHANNELS; channel++) {
        biases[channel] = (int32_t)tg_rng_uniform(&network->rng, -2000, 2000);
        multipliers[channel] =
            infer_multiplier_of(tg_rng_uniform(&network->rng, 0.01, 0.014) / sqrt(depth));
    }
    struct infer_axis axis = {.size = size, .stride = 1, .dilation = 1, .padding = size / 2};
    add_node(network, op)->filter =
        (struct infer_filter){{axis, axis}, groups, depth, weights, MIDDLE, biases, multipliers};
}

static void build(struct network *network)
{
    for (size_t i = 0; i <= NODES; i++)
        network->tensors[i] = (struct infer_tensor){
            .id = i,
            .type = INFER_UINT8,
            .shape = {4, {1, SIDE, SIDE, CHANNELS}},
            .scale = 1,
            .zero_point = MIDDLE,
        };
    network->output = &network->tensors[NODES];
    network->graph = (struct infer_graph){
        .input = &network->tensors[0],
        .outputs = &network->output,
        .output_count = 1,
        .nodes = network->nodes,
        .tensor_count = NODES + 1,
    };
    add_filter(network, INFER_CONV, 3);
    add_filter(network, INFER_DEPTHWISE, 3);
    add_filter(network, INFER_CONV, 1);
    add_node(network, INFER_ADD)->add = (struct infer_add){
        .inputs = {infer_multiplier_of(0.5), infer_multiplier_of(0.2)},
        .sum = infer_multiplier_of(1.9 / (1 << INFER_ADD_SHIFT)),
    };
}

static void compute_on_cpu(const struct infer_graph *graph, const void *input, void *output)
{
    struct tg_error never;
    const struct infer_backend *reference = &infer_reference_backend;
    void *engine = reference->create(graph, &(struct infer_grant){0}, &never);
    reference->run(engine, &(struct infer_frame){input, &output}, 1, &never);
    reference->destroy(engine);
}

static int compute_on_core(struct board *board, const struct peakshift_program *program,
                           const void *input, void *output, struct tg_error *err)
{
    if (peakshift_load(board, 0, program, err) < 0)
        return -1;
    peakshift_pack(&program->inputs[0], input, board->memory);
    if (peakshift_start(board, 0, program, err) < 0 || peakshift_finish(board, 0, program, err) < 0)
        return -1;
    peakshift_unpack(&program->outputs[0], board->memory, output);
    return 0;
}

/* Each port gets another input, so that an earlier run's result cannot pass for its own. */
static int test_port(struct network *network, struct board *board, int port, struct tg_error *err)
{
    uint8_t input[BYTES];
    uint8_t expected[BYTES];
    uint8_t got[BYTES];
    fill(&network->rng, input, BYTES);
    compute_on_cpu(&network->graph, input, expected);

    uint8_t mask = (uint8_t)(1 << port);
    struct peakshift_options options = {.ports = {mask, mask, mask, mask}};
    struct peakshift_program *program = peakshift_compile(&network->graph, 0, NODES, &options, err);
    int status = program ? compute_on_core(board, program, input, got, err) : -1;
    peakshift_program_destroy(program);
    if (status == 0 && memcmp(got, expected, BYTES) != 0)
        status = tg_fail(err, ENODEV,
                         "the FPGA's core gave wrong results; check that the design met its "
                         "timing, and that the port is 128 bits wide");
    return status < 0 ? tg_fail_within(err, "self-test of port %d", port) : 0;
}

int peakshift_self_test(const struct board_spec *spec, uint64_t *cycles, struct tg_error *err)
{
    struct board *board = driver_open(spec, &peakshift_design, err);
    if (!board)
        return -1;
    struct network network = {.rng = tg_rng_seeded(1)};
    build(&network);

    int status = 0;
    for (int port = 0; status == 0 && port < CORE_PORTS; port++) {
        status = test_port(&network, board, port, err);
        *cycles += driver_read(board, REG_CYCLES);
    }
    infer_graph_fini(&network.graph);
    driver_close(board);
    return status;
}
