#include "agents/worker/tensor_model.h"

struct tensor_model *tensor_model_create(const char *path, const char *device_type,
                                         const char *backend, struct tg_error *err)
{
    struct infer_options options = {
        .model.path = path,
        .backend = backend,
        .grant = {.device_type = device_type, .threads = 1},
    };
    struct infer_session *session = infer_session_create(&options, err);
    if (!session)
        return NULL;

    const struct infer_graph *graph = &session->model->graph;
    struct tensor_model *model = TG_NEW(struct tensor_model);
    model->session = session;
    model->graph = graph;
    model->input = tg_arena_calloc(&model->arena, infer_tensor_bytes(graph->input), 1);
    model->outputs = infer_graph_allocate_outputs(graph, &model->arena);
    return model;
}

void tensor_model_destroy(struct tensor_model *model)
{
    if (!model)
        return;
    tg_arena_fini(&model->arena);
    infer_session_destroy(model->session);
    free(model);
}

int tensor_model_run(struct tensor_model *model, struct tg_error *err)
{
    struct infer_frame frame = {model->input, model->outputs};
    return infer_session_run(model->session, &frame, 1, err);
}
