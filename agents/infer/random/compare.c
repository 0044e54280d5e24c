/* Runs a back end beside the reference, on noise. */
#include <errno.h>
#include <string.h>

#include "agents/infer/random/builder.h"

static void *make_noise(struct tg_arena *arena, struct tg_rng *rng,
                        const struct infer_tensor *tensor)
{
    size_t count = infer_shape_count(&tensor->shape);
    void *elements = tg_arena_calloc(arena, infer_tensor_bytes(tensor), 1);
    if (infer_type_is_byte(tensor->type))
        random_fill(rng, tensor->type, elements, count);
    if (tensor->type == INFER_FLOAT32)
        for (size_t i = 0; i < count; i++)
            ((float *)elements)[i] = (float)tg_rng_uniform(rng, -4, 4);
    return elements;
}

/* The same inputs on every call. */
static struct infer_frame *make_frames(struct tg_arena *arena, const struct infer_graph *graph,
                                       size_t count)
{
    struct tg_rng rng = tg_rng_seeded(infer_tensor_bytes(graph->input) + graph->tensor_count);
    struct infer_frame *frames = tg_arena_calloc(arena, count, sizeof *frames);
    for (size_t i = 0; i < count; i++) {
        frames[i].input = make_noise(arena, &rng, graph->input);
        frames[i].outputs = infer_graph_allocate_outputs(graph, arena);
    }
    return frames;
}

static int compare_output(const struct infer_graph *graph, const struct infer_tensor *tensor,
                          const uint8_t *actual, const uint8_t *expected, struct tg_error *err)
{
    if (memcmp(actual, expected, infer_tensor_bytes(tensor)) == 0)
        return 0;
    size_t at = 0;
    while (actual[at] == expected[at])
        at++;
    size_t index = 0;
    while (index + 1 < graph->node_count && graph->nodes[index].output != tensor)
        index++;
    const struct infer_node *node = &graph->nodes[index];
    return tg_fail(err, EIO, "node %zu (%s, %s to %s %s): byte %zu is %d, not %d", index,
                   infer_op_name(node->op), infer_shape_text(&node->inputs[0]->shape).text,
                   infer_type_name(tensor->type), infer_shape_text(&tensor->shape).text, at,
                   actual[at], expected[at]);
}

static int run_and_compare(const struct infer_backend *backend, void *engine,
                           const struct infer_graph *graph, const struct infer_frame *expected,
                           size_t count, struct tg_error *err)
{
    struct tg_arena arena = {0};
    struct infer_frame *actual = make_frames(&arena, graph, count);
    int status = backend->run(engine, actual, count, err);
    for (size_t i = 0; i < count && status == 0; i++) {
        for (size_t k = 0; k < graph->output_count && status == 0; k++)
            status = compare_output(graph, graph->outputs[k], actual[i].outputs[k],
                                    expected[i].outputs[k], err);
        if (status < 0)
            tg_error_prefix(err, "frame %zu of %zu", i + 1, count);
    }
    tg_arena_fini(&arena);
    return status;
}

int random_compare(const struct infer_backend *backend, const struct infer_grant *grant,
                   const struct infer_graph *graph, size_t frame_count, struct tg_error *err)
{
    void *engine = backend->create(graph, grant, err);
    if (!engine)
        return -1;

    struct tg_arena arena = {0};
    struct infer_frame *expected = make_frames(&arena, graph, frame_count);
    void *reference = infer_reference_backend.create(graph, &(struct infer_grant){0}, err);
    int status = infer_reference_backend.run(reference, expected, frame_count, err);
    if (status == 0)
        status = run_and_compare(backend, engine, graph, expected, frame_count, err);
    if (status == 0)
        status = run_and_compare(backend, engine, graph, expected, 1, err);
    infer_reference_backend.destroy(reference);
    backend->destroy(engine);
    tg_arena_fini(&arena);
    return status;
}
