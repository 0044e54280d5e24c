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
    model->input = tg_calloc(infer_tensor_bytes(graph->input), 1);
    model->outputs = tg_calloc(graph->output_count, sizeof *model->outputs);
    for (size_t i = 0; i < graph->output_count; i++)
        model->outputs[i] = tg_calloc(infer_tensor_bytes(graph->outputs[i]), 1);
    return model;
}

void tensor_model_destroy(struct tensor_model *model)
{
    if (!model)
        return;
    for (size_t i = 0; i < model->graph->output_count; i++)
        free(model->outputs[i]);
    free(model->outputs);
    free(model->input);
    infer_session_destroy(model->session);
    free(model);
}

int tensor_model_run(struct tensor_model *model, struct tg_error *err)
{
    struct infer_frame frame = {model->input, model->outputs};
    return infer_session_run(model->session, &frame, 1, err);
}
