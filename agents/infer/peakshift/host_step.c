/* A step with one input is a graph of its own, for the CPU's best back end. The others, where a
 * branch joins, are left to the reference kernels. */
#include "agents/infer/peakshift/host_step.h"

#include "agents/infer/backends.h"
#include "agents/infer/reference/reference.h"

struct host_step {
    struct infer_graph part;             /* It borrows everything. */
    const struct infer_backend *backend; /* or NULL */
    void *engine;
    TG_ARRAY(void *) operands;
};

void tensor_table_init(struct tensor_table *table, const struct infer_graph *graph)
{
    *table = (struct tensor_table){0};
    table->elements = tg_arena_calloc(&table->arena, graph->tensor_count, sizeof(void *));
}

void *tensor_table_at(struct tensor_table *table, const struct infer_tensor *tensor)
{
    if (tensor->constant)
        return (void *)tensor->constant;
    if (!table->elements[tensor->id])
        table->elements[tensor->id] = tg_arena_calloc(&table->arena, infer_tensor_bytes(tensor), 1);
    return table->elements[tensor->id];
}

struct host_step *host_step_create(const struct infer_graph *graph, const struct split_step *nodes,
                                   const struct infer_grant *grant, struct tg_error *err)
{
    struct host_step *step = TG_NEW(struct host_step);
    step->part = (struct infer_graph){
        .nodes = graph->nodes + nodes->first,
        .node_count = nodes->count,
        .outputs = nodes->outputs.items,
        .output_count = nodes->outputs.count,
        .tensor_count = graph->tensor_count,
    };
    if (nodes->inputs.count != 1)
        return step;

    step->part.input = nodes->inputs.items[0];
    step->backend = infer_backend_choose(&step->part, "cpu", NULL, err);
    step->engine = step->backend ? step->backend->create(&step->part, grant, err) : NULL;
    if (step->engine)
        return step;
    free(step);
    return NULL;
}

void host_step_destroy(struct host_step *step)
{
    if (!step)
        return;
    if (step->backend)
        step->backend->destroy(step->engine);
    TG_ARRAY_FREE(&step->operands);
    free(step);
}

static void **gather(struct host_step *step, struct tensor_table *table,
                     const struct infer_tensor **tensors, size_t count)
{
    step->operands.count = 0;
    for (size_t i = 0; i < count; i++)
        TG_PUSH(&step->operands, tensor_table_at(table, tensors[i]));
    return step->operands.items;
}

int host_step_run(struct host_step *step, struct tensor_table *table, struct tg_error *err)
{
    const struct infer_graph *part = &step->part;
    if (step->backend) {
        struct infer_frame frame = {tensor_table_at(table, part->input),
                                    gather(step, table, part->outputs, part->output_count)};
        return step->backend->run(step->engine, &frame, 1, err);
    }
    for (const struct infer_node *node = part->nodes; node < part->nodes + part->node_count; node++)
        reference_run_node(
            node, (const void *const *)gather(step, table, node->inputs, node->input_count),
            tensor_table_at(table, node->output));
    return 0;
}
