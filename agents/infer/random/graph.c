#include "agents/infer/random/graph.h"

#include <assert.h>
#include <string.h>

#include "agents/infer/random/builder.h"

enum {
    MOST_INPUTS = 4,
    END_NODES = 3,
};

void random_fill(struct tg_rng *rng, enum infer_type type, uint8_t *elements, size_t count)
{
    uint32_t style = tg_rng_below(rng, 16);
    for (size_t i = 0; i < count; i++) {
        uint32_t level = tg_rng_below(rng, 256);
        if (style < 2)
            level = 255 * style;
        else if (style < 4)
            level = 255 * (level & 1);
        elements[i] = (uint8_t)(infer_type_min(type) + (int32_t)level);
    }
}

int32_t random_element(struct builder *builder, enum infer_type type)
{
    if (one_in(builder, 4))
        return one_in(builder, 3) ? infer_type_max(type) : infer_type_min(type);
    return infer_type_min(type) + draw(builder, 64, 192);
}

int random_channels(struct builder *builder)
{
    int most = builder->limits.channels;
    if (builder->limits.full_channels)
        return most;
    if (most >= 8 && one_in(builder, 3))
        return 8 * draw(builder, 1, most / 8);
    return draw(builder, 1, one_in(builder, 3) ? TG_MIN(most, 4) : most);
}

struct infer_tensor *random_tensor(struct builder *builder, enum infer_type type,
                                   struct infer_shape shape)
{
    struct infer_tensor *tensor = tg_arena_calloc(&builder->graph->arena, 1, sizeof *tensor);
    tensor->id = builder->graph->tensor_count++;
    tensor->type = type;
    tensor->shape = shape;
    tensor->scale = 1;
    tensor->zero_point = random_element(builder, type);
    return tensor;
}

static struct infer_tensor *make_input(struct builder *builder)
{
    struct infer_shape shape = {.rank = 4};
    shape.dims[0] = !builder->limits.plain_shapes && one_in(builder, 5) ? draw(builder, 2, 3) : 1;
    shape.dims[1] = draw(builder, 1, builder->limits.side);
    shape.dims[2] = draw(builder, 1, builder->limits.side);
    shape.dims[3] = random_channels(builder);
    return random_tensor(builder, one_in(builder, 2) ? INFER_INT8 : INFER_UINT8, shape);
}

static enum infer_op choose_op(struct builder *builder)
{
    for (;;) {
        int op = draw(builder, 0, 63);
        if (one_in(builder, 8))
            op = one_in(builder, 2) ? INFER_CONV : INFER_DEPTHWISE;
        if (builder->limits.ops >> op & 1)
            return (enum infer_op)op;
    }
}

/* Mostly the newest, so that graphs are deep; at times an older one, so that they branch. */
static const struct infer_tensor *choose_input(struct builder *builder)
{
    const struct infer_graph *graph = builder->graph;
    int count = (int)graph->node_count;
    int index = one_in(builder, 4) ? draw(builder, 0, count) : count;
    return index == 0 ? graph->input : graph->nodes[index - 1].output;
}

static struct infer_node *start_node(struct infer_graph *graph, enum infer_op op,
                                     const struct infer_tensor *input)
{
    struct infer_node *node = &graph->nodes[graph->node_count];
    node->op = op;
    node->inputs = tg_arena_calloc(&graph->arena, MOST_INPUTS, sizeof *node->inputs);
    node->inputs[node->input_count++] = input;
    return node;
}

static void append_node(struct builder *builder)
{
    enum infer_op op = choose_op(builder);
    struct infer_node *node = start_node(builder->graph, op, choose_input(builder));
    node->output = random_node(builder, node);
    builder->graph->node_count++;
}

static struct infer_tensor *wide_tensor(struct builder *builder, enum infer_type type,
                                        struct infer_shape shape)
{
    struct infer_tensor *tensor = random_tensor(builder, type, shape);
    tensor->zero_point = 0;
    return tensor;
}

static void prepend_quantize(struct builder *builder, struct infer_tensor *bytes)
{
    struct infer_graph *graph = builder->graph;
    graph->input = wide_tensor(builder, INFER_FLOAT32, bytes->shape);
    bytes->scale = (float)tg_rng_uniform(&builder->rng, 0.02, 0.05);
    struct infer_node *node = start_node(graph, INFER_QUANTIZE, graph->input);
    node->output = bytes;
    node->low = infer_type_min(bytes->type);
    node->high = infer_type_max(bytes->type);
    struct infer_node first = *node;
    memmove(graph->nodes + 1, graph->nodes, graph->node_count++ * sizeof first);
    graph->nodes[0] = first;
}

static void append_wide_outputs(struct builder *builder)
{
    struct infer_graph *graph = builder->graph;
    const struct infer_tensor *last = graph->outputs[graph->output_count - 1];
    float *table = tg_arena_calloc(&graph->arena, 256, sizeof *table);
    for (int i = 0; i < 256; i++)
        table[i] = (float)tg_rng_uniform(&builder->rng, -4, 4);
    struct infer_node *node = start_node(graph, INFER_LOOKUP, last);
    node->table = table;
    node->output = wide_tensor(builder, INFER_FLOAT32, last->shape);
    graph->outputs[graph->output_count++] = graph->nodes[graph->node_count++].output;

    struct infer_shape shape = last->shape;
    node = start_node(graph, INFER_ARG_MAX, last);
    node->axis = draw(builder, 0, shape.rank - 1);
    shape.dims[node->axis] = 1;
    node->output = wide_tensor(builder, one_in(builder, 2) ? INFER_INT32 : INFER_INT64, shape);
    graph->outputs[graph->output_count++] = graph->nodes[graph->node_count++].output;
}

/* An output shows a node's errors; a tensor that is none lets a back end reuse its memory. */
static void choose_outputs(struct builder *builder)
{
    struct infer_graph *graph = builder->graph;
    int chances = one_in(builder, 2) ? 1 : 4;
    graph->outputs =
        tg_arena_calloc(&graph->arena, graph->node_count + END_NODES, sizeof *graph->outputs);
    for (size_t i = 0; i < graph->node_count; i++)
        if (i + 1 == graph->node_count || one_in(builder, chances))
            graph->outputs[graph->output_count++] = graph->nodes[i].output;
}

struct infer_graph random_graph(uint64_t seed, const struct random_limits *limits)
{
    struct infer_graph graph = {0};
    struct builder builder = {&graph, *limits, tg_rng_seeded(seed)};
    builder.limits.ops = limits->ops ? limits->ops & random_ops() : random_ops();
    builder.limits.side = limits->side ? limits->side : 13;
    builder.limits.channels = limits->channels ? limits->channels : 70;
    assert(builder.limits.ops);

    size_t count = (size_t)draw(&builder, 1, limits->nodes ? limits->nodes : 6);
    struct infer_tensor *input = make_input(&builder);
    graph.input = input;
    graph.nodes = tg_arena_calloc(&graph.arena, count + END_NODES, sizeof *graph.nodes);
    while (graph.node_count < count)
        append_node(&builder);
    choose_outputs(&builder);
    if (limits->wide_ends) {
        prepend_quantize(&builder, input);
        append_wide_outputs(&builder);
        graph.outputs[graph.output_count++] = input;
    }
    return graph;
}
