#include "agents/worker/infer_session.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "agents/infer/backends.h"
#include "agents/infer/npy.h"
#include "common/fs.h"
#include "common/input_list.h"
#include "common/json.h"
#include "common/macros.h"
#include "common/text.h"
#include "common/units.h"
#include "proto/summary.h"

#define INPUT_LIMIT_BYTES (512 * TG_MIB)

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
    session->threads = TG_MAX(options->grant.threads, 1U);
    session->model = infer_model_load(&options->model, err);
    if (!session->model)
        goto fail;

    const struct infer_graph *graph = &session->model->graph;
    session->backend =
        infer_backend_choose(graph, options->grant.device_type, options->backend, err);
    if (!session->backend)
        goto fail;
    struct infer_grant grant = {.threads = session->threads,
                                .device_share = options->grant.device_share,
                                .input_layer = options->input_layer};
    session->engine = session->backend->create(graph, &grant, err);
    if (!session->engine) {
        assign_blame(err);
        goto fail;
    }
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
    free(session);
}

static int read_part(const struct worker_input *input, struct tg_buffer *bytes,
                     struct tg_error *err)
{
    if (input->size_bytes > INPUT_LIMIT_BYTES)
        return tg_fail(err, EFBIG, "it is larger than the limit of %s",
                       tg_size_text(INPUT_LIMIT_BYTES).text);
    int fd = open(input->path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return tg_fail_errno(err, "cannot open %s", input->path);
    size_t size = (size_t)input->size_bytes;
    ssize_t got = pread(fd, tg_buffer_extend(bytes, size), size, (off_t)input->offset);
    close(fd);
    return got == (ssize_t)size ? 0 : tg_fail(err, EIO, "cannot read all of %s", input->path);
}

int infer_session_decode(const struct infer_session *session, const struct worker_input *input,
                         void *elements, struct tg_error *err)
{
    struct tg_buffer bytes = {0};
    int status = input->size_bytes == WORKER_WHOLE_FILE
                     ? tg_read_file(input->path, INPUT_LIMIT_BYTES, &bytes, err)
                     : read_part(input, &bytes, err);
    if (status == 0)
        status = infer_input_decode(&session->model->input, bytes.data, bytes.size, elements, err);
    tg_buffer_fini(&bytes);
    return status;
}

int infer_session_run(struct infer_session *session, const struct infer_frame *frames, size_t count,
                      struct tg_error *err)
{
    if (session->backend->run(session->engine, frames, count, err) == 0)
        return 0;
    assign_blame(err);
    return -1;
}

static void add_figure(json_t *summary, const char *name, double value)
{
    if (value > 0)
        json_object_set_new(summary, name, json_real(value));
}

static json_t *summarise(const struct infer_session *session, void *const *outputs)
{
    struct infer_score *scores = tg_calloc(session->top, sizeof *scores);
    size_t count = infer_model_top(session->model, outputs[0], scores, session->top);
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
        if (figures.on_cpu)
            json_object_set_new(summary, "on_cpu", tg_json_text(figures.on_cpu));
        if (figures.cycles > 0)
            json_object_set_new(summary, "simulated", json_boolean(figures.simulated));
    }
    return summary;
}

json_t *infer_session_conclude(const struct infer_session *session, void *const *outputs,
                               const char *stem, const struct worker_range *range,
                               struct tg_error *err)
{
    const struct infer_graph *graph = &session->model->graph;
    int status = 0;
    for (size_t i = 0; range->save && status == 0 && i < graph->output_count; i++) {
        char *name = tg_input_result_name(stem, i);
        struct tg_buffer file = {0};
        npy_encode(&file, graph->outputs[i], outputs[i]);
        status = range->save(range->context, name, file.data, file.size, err);
        tg_buffer_fini(&file);
        free(name);
    }
    return status == 0 ? summarise(session, outputs) : NULL;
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
    if (!summary_describe_classes(&line, summary))
        describe_outputs(&line, &session->model->graph);

    char *safe = tg_text_printable(line.data);
    puts(safe);
    free(safe);
    tg_buffer_fini(&line);
}
