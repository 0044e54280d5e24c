#include "agents/infer/graph.h"

void infer_graph_fini(struct infer_graph *graph)
{
    tg_arena_fini(&graph->arena);
    *graph = (struct infer_graph){0};
}

void **infer_graph_allocate_outputs(const struct infer_graph *graph, struct tg_arena *arena)
{
    void **outputs = tg_arena_calloc(arena, graph->output_count, sizeof *outputs);
    for (size_t i = 0; i < graph->output_count; i++)
        outputs[i] = tg_arena_calloc(arena, infer_tensor_bytes(graph->outputs[i]), 1);
    return outputs;
}

/* The softmax that the tensor comes from, or NULL. */
static const struct infer_node *find_softmax(const struct infer_graph *graph,
                                             const struct infer_tensor *tensor)
{
    for (size_t i = graph->node_count; i-- > 0;) {
        const struct infer_node *node = &graph->nodes[i];
        if (node->output != tensor)
            continue;
        if (node->op == INFER_SOFTMAX)
            return node;
        bool dequantizes = node->op == INFER_LOOKUP && tensor->type == INFER_FLOAT32;
        if (node->op != INFER_RESHAPE && node->op != INFER_REQUANTIZE && !dequantizes)
            break;
        tensor = node->inputs[0];
    }
    return NULL;
}

static void drop_unused_nodes(struct infer_graph *graph)
{
    bool *needed = tg_calloc(graph->tensor_count, sizeof *needed);
    for (size_t i = 0; i < graph->output_count; i++)
        needed[graph->outputs[i]->id] = true;
    for (size_t i = graph->node_count; i-- > 0;) {
        const struct infer_node *node = &graph->nodes[i];
        for (size_t k = 0; needed[node->output->id] && k < node->input_count; k++)
            needed[node->inputs[k]->id] = true;
    }

    size_t kept = 0;
    for (size_t i = 0; i < graph->node_count; i++)
        if (needed[graph->nodes[i].output->id])
            graph->nodes[kept++] = graph->nodes[i];
    graph->node_count = kept;
    free(needed);
}

bool infer_graph_stop_before_softmax(struct infer_graph *graph)
{
    bool found = false;
    for (size_t i = 0; i < graph->output_count; i++) {
        const struct infer_node *softmax = find_softmax(graph, graph->outputs[i]);
        if (softmax) {
            graph->outputs[i] = softmax->inputs[0];
            found = true;
        }
    }
    drop_unused_nodes(graph);
    return found;
}

uint64_t infer_node_macs(const struct infer_node *node)
{
    if (node->op != INFER_CONV && node->op != INFER_DEPTHWISE && node->op != INFER_FULLY_CONNECTED)
        return 0;
    return (uint64_t)infer_shape_count(&node->output->shape) * (uint64_t)node->filter.depth;
}

uint64_t infer_graph_macs(const struct infer_graph *graph)
{
    uint64_t macs = 0;
    for (size_t i = 0; i < graph->node_count; i++)
        macs += infer_node_macs(&graph->nodes[i]);
    return macs;
}

const char *infer_op_name(enum infer_op op)
{
    static const char *const names[] = {
        [INFER_CONV] = "convolution",
        [INFER_DEPTHWISE] = "depthwise",
        [INFER_FULLY_CONNECTED] = "fully connected",
        [INFER_ADD] = "add",
        [INFER_AVERAGE_POOL] = "average pool",
        [INFER_MAX_POOL] = "max pool",
        [INFER_MEAN] = "mean",
        [INFER_REQUANTIZE] = "requantize",
        [INFER_RESHAPE] = "reshape",
        [INFER_SOFTMAX] = "softmax",
        [INFER_MULTIPLY] = "multiply",
        [INFER_LOOKUP] = "lookup",
        [INFER_LOOKUP_PAIR] = "lookup pair",
        [INFER_GATHER] = "gather",
        [INFER_CONCATENATE] = "concatenate",
        [INFER_INTERPOLATE] = "interpolate",
        [INFER_QUANTIZE] = "quantize",
        [INFER_ARG_MAX] = "arg max",
        [INFER_DETECT] = "detect",
    };
    return names[op];
}
