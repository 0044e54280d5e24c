/* The reference back end. Every tensor has memory of its own, so all can be read after a run. */
#include <string.h>

#include "agents/infer/backend.h"
#include "agents/infer/reference/reference.h"
#include "common/macros.h"

struct engine {
    const struct infer_graph *graph;
    void **elements;       /* by tensor id; NULL for constants */
    const void **operands; /* room for the inputs of any one node */
};

static void reserve(struct engine *engine, const struct infer_tensor *tensor)
{
    engine->elements[tensor->id] = tg_calloc(infer_tensor_bytes(tensor), 1);
}

static void *create(const struct infer_graph *graph, const struct infer_grant *grant TG_UNUSED,
                    struct tg_error *err TG_UNUSED)
{
    struct engine *engine = TG_NEW(struct engine);
    engine->graph = graph;
    engine->elements = tg_calloc(graph->tensor_count, sizeof *engine->elements);
    reserve(engine, graph->input);

    size_t most_inputs = 1;
    for (size_t i = 0; i < graph->node_count; i++) {
        reserve(engine, graph->nodes[i].output);
        most_inputs = TG_MAX(most_inputs, graph->nodes[i].input_count);
    }
    engine->operands = tg_calloc(most_inputs, sizeof *engine->operands);
    return engine;
}

static void destroy(void *opaque)
{
    struct engine *engine = opaque;
    if (!engine)
        return;
    for (size_t i = 0; i < engine->graph->tensor_count; i++)
        free(engine->elements[i]);
    free(engine->elements);
    free(engine->operands);
    free(engine);
}

const void *reference_elements(const void *engine, const struct infer_tensor *tensor)
{
    const struct engine *self = engine;
    return tensor->constant ? tensor->constant : self->elements[tensor->id];
}

static void run_frame(struct engine *engine, const struct infer_frame *frame)
{
    const struct infer_graph *graph = engine->graph;

    memcpy(engine->elements[graph->input->id], frame->input, infer_tensor_bytes(graph->input));
    for (size_t i = 0; i < graph->node_count; i++) {
        const struct infer_node *node = &graph->nodes[i];
        for (size_t k = 0; k < node->input_count; k++)
            engine->operands[k] = reference_elements(engine, node->inputs[k]);
        reference_run_node(node, engine->operands, engine->elements[node->output->id]);
    }
    for (size_t i = 0; i < graph->output_count; i++) {
        const struct infer_tensor *output = graph->outputs[i];
        memcpy(frame->outputs[i], reference_elements(engine, output), infer_tensor_bytes(output));
    }
}

static int run(void *engine, const struct infer_frame *frames, size_t count,
               struct tg_error *err TG_UNUSED)
{
    for (size_t i = 0; i < count; i++)
        run_frame(engine, &frames[i]);
    return 0;
}

const struct infer_backend infer_reference_backend = {
    .name = "reference",
    .device = "cpu",
    .batch = 1,
    .create = create,
    .run = run,
    .destroy = destroy,
};
