/* Inference as a kind of job. */
#include <errno.h>
#include <stdio.h>

#include "agents/infer/backends.h"
#include "agents/worker/infer_session.h"
#include "common/clock.h"
#include "common/input_list.h"
#include "common/json.h"
#include "common/log.h"
#include "common/macros.h"

/* In a cluster, inputs come with the tasks and results go back with them. */
static int parse_job(struct infer_options *options, int argc, char **argv, struct tg_error *err)
{
    int status = infer_options_parse(options, argc, argv, err);
    if (status == 0 && (options->inputs.count > 0 || options->out))
        status = tg_fail(err, EINVAL, "inputs and --out are only for `triga-worker infer`");
    infer_options_fini(options);
    return status;
}

static json_t *describe_tensor(const struct infer_tensor *tensor)
{
    json_t *shape = json_array();
    for (int i = 0; i < tensor->shape.rank; i++)
        json_array_append_new(shape, json_integer(tensor->shape.dims[i]));
    return json_pack("{s:s, s:o, s:f, s:i}", "type", infer_type_name(tensor->type), "shape", shape,
                     "scale", (double)tensor->scale, "zero_point", tensor->zero_point);
}

/* A shape for each type of device that can run the graph. */
static json_t *list_shapes(const struct infer_graph *graph)
{
    json_t *shapes = json_array();
    for (const struct infer_backend *const *at = infer_backends; *at; at++) {
        struct tg_error refusal;
        if (infer_backend_choose(graph, (*at)->device, NULL, &refusal) == *at)
            json_array_append_new(shapes, json_string((*at)->shape ? (*at)->shape : (*at)->device));
    }
    return shapes;
}

static json_t *check(int argc, char **argv, struct tg_error *err)
{
    struct infer_options options;
    if (parse_job(&options, argc, argv, err) < 0)
        return NULL;
    struct infer_model *model = infer_model_load(&options.model, err);
    if (!model)
        return NULL;

    const struct infer_graph *graph = &model->graph;
    json_t *tensors = json_array();
    for (size_t i = 0; i < graph->output_count; i++)
        json_array_append_new(tensors, describe_tensor(graph->outputs[i]));
    json_t *report = json_object();
    json_object_set_new(report, "work", json_integer((json_int_t)infer_graph_macs(graph)));
    json_object_set_new(report, "devices", list_shapes(graph));
    json_object_set_new(report, "note", tg_json_text(model->note));
    json_object_set_new(report, "outputs", json_integer((json_int_t)graph->output_count));
    json_object_set_new(report, "input_tensor", describe_tensor(graph->input));
    json_object_set_new(report, "output_tensors", tensors);
    infer_model_destroy(model);
    return report;
}

static void *load(int argc, char **argv, const struct worker_grant *grant, struct tg_error *err)
{
    struct infer_options options;
    if (parse_job(&options, argc, argv, err) < 0)
        return NULL;
    options.grant = *grant;
    return infer_session_create(&options, err);
}

static json_t *run(void *session, const struct worker_task *task, struct tg_error *err)
{
    json_t *summary = infer_session_run(session, task, err);
    if (summary)
        infer_session_print(session, task->input_name, summary);
    return summary;
}

static void unload(void *session)
{
    infer_session_destroy(session);
}

static void ignore_progress(void *context TG_UNUSED, double done TG_UNUSED, double total TG_UNUSED)
{
}

/* Adds the input's result to `results`, or prints it if that is NULL. A failure is reported here.
 */
static bool run_input(struct infer_session *session, const struct tg_input *input, const char *out,
                      json_t *results)
{
    struct tg_error err;
    struct worker_task task = {
        .input_path = input->path,
        .input_name = input->path,
        .output_folder = out,
        .output_stem = input->stem,
        .progress = ignore_progress,
    };
    json_t *summary = results ? infer_session_run(session, &task, &err) : run(session, &task, &err);
    bool succeeded = summary != NULL;
    if (!succeeded) {
        tg_complain("%s", err.message);
        summary = json_pack("{s:o}", "error", tg_json_text(err.message));
    }
    if (results) {
        json_t *result = json_pack("{s:o}", "input", tg_json_text(input->path));
        json_object_update(result, summary);
        json_array_append_new(results, result);
    }
    json_decref(summary);
    return succeeded;
}

static int run_inputs(struct infer_session *session, const struct infer_options *options,
                      const struct tg_input_list *list, struct tg_error *err)
{
    if (options->out && tg_input_list_check_folder(list, options->out, err) < 0)
        return -1;
    fprintf(stderr, "%s\n", infer_session_model(session)->note);

    json_t *results = options->json ? json_array() : NULL;
    size_t failures = 0;
    double start_s = tg_monotonic_s();
    TG_FOREACH (input, &list->inputs)
        failures += !run_input(session, input, options->out, results);
    double each_s = (tg_monotonic_s() - start_s) / (double)list->inputs.count;

    if (results)
        tg_json_print(json_pack("{s:o, s:f}", "results", results, "seconds_per_input", each_s));
    if (failures > 0)
        return tg_fail(err, EIO, "%zu of %zu inputs failed", failures, list->inputs.count);
    return 0;
}

static int run_job(const struct infer_options *options, struct tg_error *err)
{
    struct infer_session *session = infer_session_create(options, err);
    if (!session)
        return -1;

    struct tg_input_list list;
    int status = tg_input_list_init(&list, options->inputs.items, options->inputs.count,
                                    infer_session_model(session)->graph.output_count, err);
    if (status == 0)
        status = run_inputs(session, options, &list, err);
    tg_input_list_fini(&list);
    infer_session_destroy(session);
    return status;
}

static int run_alone(int argc, char **argv, struct tg_error *err)
{
    struct infer_options options;
    int status = infer_options_parse(&options, argc, argv, err);
    if (status == 0)
        status = run_job(&options, err);
    infer_options_fini(&options);
    return status;
}

const struct worker_kind worker_infer = {
    .name = "infer",
    .usage = infer_usage,
    .check = check,
    .load = load,
    .run = run,
    .unload = unload,
    .run_alone = run_alone,
};
