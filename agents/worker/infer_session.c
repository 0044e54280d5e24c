#include "agents/worker/infer_session.h"

#include <errno.h>
#include <stdio.h>

#include "agents/infer/backends.h"
#include "agents/infer/npy.h"
#include "common/fs.h"
#include "common/input_list.h"
#include "common/json.h"
#include "common/text.h"
#include "common/units.h"

#define INPUT_LIMIT_BYTES (512 * TG_MIB)

struct infer_session {
    struct infer_model *model;
    const struct infer_backend *backend;
    void *engine;
    size_t top;
    struct tg_arena arena; /* holds the elements */
    void *input;
    void **outputs;
};

static void *elements_for(struct infer_session *session, const struct infer_tensor *tensor)
{
    return tg_arena_calloc(&session->arena, infer_shape_count(&tensor->shape), 1);
}

/* Puts a back end's error in the terms of kind.h. */
static void assign_blame(struct tg_error *err)
{
    if (infer_blames_device(err))
        err->code = ENODEV;
}

struct infer_session *infer_session_create(const struct infer_options *options,
                                           struct tg_error *err)
{
    struct infer_session *session = TG_NEW(struct infer_session);
    session->top = options->top;
    session->model = infer_model_load(&options->model, err);
    if (!session->model)
        goto fail;

    const struct infer_graph *graph = &session->model->graph;
    session->backend =
        infer_backend_choose(graph, options->grant.device_type, options->backend, err);
    if (!session->backend)
        goto fail;
    struct infer_grant grant = {.threads = options->grant.threads};
    session->engine = session->backend->create(graph, &grant, err);
    if (!session->engine) {
        assign_blame(err);
        goto fail;
    }
    session->input = elements_for(session, graph->input);
    session->outputs = tg_arena_calloc(&session->arena, graph->output_count, sizeof(void *));
    for (size_t i = 0; i < graph->output_count; i++)
        session->outputs[i] = elements_for(session, graph->outputs[i]);
    return session;

fail:
    infer_session_destroy(session);
    return NULL;
}

void infer_session_destroy(struct infer_session *session)
{
    if (!session)
        return;
    if (session->backend)
        session->backend->destroy(session->engine);
    infer_model_destroy(session->model);
    tg_arena_fini(&session->arena);
    free(session);
}

const struct infer_model *infer_session_model(const struct infer_session *session)
{
    return session->model;
}

static int read_input(struct infer_session *session, const char *path, struct tg_error *err)
{
    struct tg_buffer file = {0};
    int status = tg_read_file(path, INPUT_LIMIT_BYTES, &file, err);
    if (status == 0)
        status =
            infer_input_decode(&session->model->input, file.data, file.size, session->input, err);
    tg_buffer_fini(&file);
    return status;
}

static int write_output(const struct infer_session *session, const struct worker_task *task,
                        size_t index, struct tg_error *err)
{
    char *name = tg_input_result_name(task->output_stem, index);
    char *path = tg_format("%s/%s", task->output_folder, name);
    struct tg_buffer file = {0};
    npy_encode(&file, session->model->graph.outputs[index], session->outputs[index]);

    int status = tg_make_parent_folders(path, 0777, err);
    if (status == 0)
        status = tg_replace_file(path, file.data, file.size, 0666, err);
    tg_buffer_fini(&file);
    free(path);
    free(name);
    return status;
}

static void add_figure(json_t *summary, const char *name, double value)
{
    if (value > 0)
        json_object_set_new(summary, name, json_real(value));
}

static json_t *summarise(const struct infer_session *session)
{
    struct infer_score *scores = tg_calloc(session->top, sizeof *scores);
    size_t count = infer_model_top(session->model, session->outputs[0], scores, session->top);
    json_t *top = json_array();
    for (const struct infer_score *at = scores; at < scores + count; at++) {
        const char *label = infer_label(&session->model->labels, at->class_index);
        json_array_append_new(top,
                              json_pack("{s:I, s:o, s:f}", "class", (json_int_t)at->class_index,
                                        "label", tg_json_text(label), "score", at->score));
    }
    free(scores);
    json_t *summary = json_pack("{s:o}", "top", top);
    if (session->backend->figures) {
        struct infer_figures figures = session->backend->figures(session->engine);
        add_figure(summary, "cycles", figures.cycles);
        add_figure(summary, "core_share", figures.core_share);
        add_figure(summary, "energy_j", figures.energy_j);
    }
    return summary;
}

json_t *infer_session_run(struct infer_session *session, const struct worker_task *task,
                          struct tg_error *err)
{
    size_t file_count = task->output_folder ? session->model->graph.output_count : 0;
    struct infer_frame frame = {session->input, session->outputs};
    int status = read_input(session, task->input_path, err);
    if (status == 0 && (status = session->backend->run(session->engine, &frame, 1, err)) < 0)
        assign_blame(err);
    for (size_t i = 0; status == 0 && i < file_count; i++)
        status = write_output(session, task, i, err);
    if (status == 0)
        return summarise(session);
    tg_error_prefix(err, "%s", task->input_name);
    return NULL;
}

static void describe_classes(struct tg_buffer *line, const json_t *top)
{
    size_t i;
    const json_t *entry;
    json_array_foreach (top, i, entry) {
        const char *label = json_string_value(json_object_get(entry, "label"));
        tg_buffer_printf(line, "%s", i > 0 ? ", " : "");
        if (label)
            tg_buffer_printf(line, "%s", label);
        else
            tg_buffer_printf(line, "class %" JSON_INTEGER_FORMAT,
                             json_integer_value(json_object_get(entry, "class")));
        tg_buffer_printf(line, " (%.2f)", json_real_value(json_object_get(entry, "score")));
    }
}

static void describe_outputs(struct tg_buffer *line, const struct infer_graph *graph)
{
    for (size_t i = 0; i < graph->output_count; i++)
        tg_buffer_printf(line, "%s%s %s", i > 0 ? ", " : "",
                         infer_type_name(graph->outputs[i]->type),
                         infer_shape_text(&graph->outputs[i]->shape).text);
}

void infer_session_print(const struct infer_session *session, const char *input_name,
                         const json_t *summary)
{
    struct tg_buffer line = {0};
    tg_buffer_printf(&line, "%s: ", input_name);
    if (session->model->class_count > 0)
        describe_classes(&line, json_object_get(summary, "top"));
    else
        describe_outputs(&line, &session->model->graph);

    char *safe = tg_text_printable(line.data);
    puts(safe);
    free(safe);
    tg_buffer_fini(&line);
}
