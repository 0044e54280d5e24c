/* Inference as a kind of job. */
#include <errno.h>
#include <math.h>
#include <stdio.h>

#include "agents/infer/backends.h"
#include "agents/worker/infer_pipeline.h"
#include "agents/worker/tools.h"
#include "common/clock.h"
#include "common/fs.h"
#include "common/input_list.h"
#include "common/json.h"
#include "common/log.h"

/* In a cluster, inputs come with the tasks and results go back with them. */
static int parse_job(struct infer_options *options, int argc, char **argv, struct tg_error *err)
{
    if (infer_options_parse(options, argc, argv, err) < 0)
        return -1;
    if (options->input_count > 0 || options->out)
        return tg_fail(err, EINVAL, "inputs and --out are only for `triga-worker infer`");
    return 0;
}

static json_t *describe_tensor(const struct infer_tensor *tensor)
{
    json_t *shape = json_array();
    for (int i = 0; i < tensor->shape.rank; i++)
        json_array_append_new(shape, json_integer(tensor->shape.dims[i]));
    return json_pack("{s:s, s:o, s:f, s:i}", "type", infer_type_name(tensor->type), "shape", shape,
                     "scale", (double)tensor->scale, "zero_point", tensor->zero_point);
}

static json_t *describe_shape(const struct infer_backend *backend, const struct infer_graph *graph,
                              const struct infer_grant *grant)
{
    const char *shape = backend->shape ? backend->shape : backend->device;
    double seconds = backend->expect ? backend->expect(graph, grant) : 0;
    return seconds > 0 ? json_sprintf("%s,expect=%.3fms", shape, seconds * 1e3)
                       : json_string(shape);
}

/* A shape for each type of device that can run the graph. */
static json_t *list_shapes(const struct infer_graph *graph, const struct infer_grant *grant)
{
    json_t *shapes = json_array();
    for (const struct infer_backend *const *at = infer_backends; *at; at++) {
        struct tg_error refusal;
        if (infer_backend_choose(graph, (*at)->device, NULL, &refusal) == *at)
            json_array_append_new(shapes, describe_shape(*at, graph, grant));
    }
    return shapes;
}

/* For each type of device that cannot, why not. */
static json_t *list_refusals(const struct infer_graph *graph)
{
    json_t *refusals = json_object();
    for (const struct infer_backend *const *at = infer_backends; *at; at++) {
        struct tg_error refusal;
        if (!infer_backend_choose(graph, (*at)->device, NULL, &refusal))
            json_object_set_new(refusals, (*at)->device, tg_json_text(refusal.message));
    }
    return refusals;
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
    json_object_set_new(
        report, "devices",
        list_shapes(graph, &(struct infer_grant){.input_layer = options.input_layer}));
    json_object_set_new(report, "refusals", list_refusals(graph));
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

static void run_range(void *session, const struct worker_range *range)
{
    infer_pipeline_run(session, range);
}

static void unload(void *session)
{
    infer_session_destroy(session);
}

/* A job with no cluster. */
struct lone_job {
    const struct infer_session *session;
    const struct tg_input_list *list;
    const char *out;
    json_t *results; /* NULL to print them instead */
    size_t successes;
};

static struct worker_input listed_input(void *context, size_t index)
{
    const struct lone_job *job = context;
    const struct tg_input *input = &job->list->inputs.items[index];
    return (struct worker_input){input->path, 0, WORKER_WHOLE_FILE, input->path, input->stem};
}

static int write_output(void *context, const char *name, const void *data, size_t size,
                        struct tg_error *err)
{
    const struct lone_job *job = context;
    char *path = tg_format("%s/%s", job->out, name);
    int status = tg_make_parent_folders(path, 0777, err);
    if (status == 0)
        status = tg_replace_file(path, data, size, 0666, err);
    free(path);
    return status;
}

static void take_end(void *context, const struct worker_end *end)
{
    struct lone_job *job = context;
    const char *name = job->list->inputs.items[end->index].path;
    job->successes += end->summary != NULL;
    if (!end->summary)
        tg_complain("%s", end->failure->message);
    else if (!job->results)
        infer_session_print(job->session, name, end->summary);
    if (!job->results)
        return;

    json_t *result = json_pack("{s:o}", "input", tg_json_text(name));
    if (end->summary)
        json_object_update(result, end->summary);
    else
        json_object_set_new(result, "error", tg_json_text(end->failure->message));
    json_array_append_new(job->results, result);
}

static int run_inputs(struct infer_session *session, const struct infer_options *options,
                      const struct tg_input_list *list, struct tg_error *err)
{
    if (options->out && tg_input_list_check_folder(list, options->out, err) < 0)
        return -1;
    fprintf(stderr, "%s\n", session->model->note);

    struct lone_job job = {session, list, options->out, options->json ? json_array() : NULL, 0};
    struct worker_range range = {
        .count = list->inputs.count,
        .hand_back_at_s = INFINITY,
        .input = listed_input,
        .save = options->out ? write_output : NULL,
        .end = take_end,
        .context = &job,
    };
    double start_s = tg_monotonic_s();
    infer_pipeline_run(session, &range);
    double each_s = (tg_monotonic_s() - start_s) / (double)range.count;

    if (job.results)
        tg_json_print(json_pack("{s:o, s:f}", "results", job.results, "seconds_per_input", each_s));
    if (job.successes == range.count)
        return 0;
    tg_error_set(err, EIO, "%zu of %zu inputs failed", range.count - job.successes, range.count);
    return WORKER_FAILED_WITH_RESULT;
}

static int run_job(const struct infer_options *options, struct tg_error *err)
{
    struct infer_session *session = infer_session_create(options, err);
    if (!session)
        return -1;

    struct tg_input_list list;
    int status = tg_input_list_init(&list, options->inputs, options->input_count,
                                    session->model->graph.output_count, err);
    if (status == 0)
        status = run_inputs(session, options, &list, err);
    tg_input_list_fini(&list);
    infer_session_destroy(session);
    return status;
}

static int run_alone(int argc, char **argv, struct tg_error *err)
{
    struct infer_options options;
    return infer_options_parse(&options, argc, argv, err) < 0 ? -1 : run_job(&options, err);
}

const struct worker_kind worker_infer = {
    .name = "infer",
    .usage = "triga-worker infer MODEL INPUT... [OPTIONS]\n"
             "  As the command of triga, but here and with no cluster.\n",
    .check = check,
    .load = load,
    .run_range = run_range,
    .unload = unload,
    .run_alone = run_alone,
};
