#include "cli/compare.h"

#include <errno.h>
#include <math.h>
#include <string.h>

#include "cli/await.h"
#include "cli/describe.h"
#include "cli/interrupt.h"
#include "cli/remote.h"
#include "cli/shapes.h"
#include "cli/table.h"
#include "common/log.h"
#include "common/units.h"
#include "proto/pack.h"

struct trial {
    const char *shape;
    const Triga__JobStatus *status; /* of the job with every input */
    double latency_s;
    double metered_j; /* by the device, over all the inputs */
    uint64_t *prints; /* by task: of its outputs, or 0 if it has none */
    size_t compared;  /* inputs that the first trial also has outputs for */
    size_t differing;
};

struct comparison {
    struct cli *cli;
    Triga__JobSpec spec;
    char *first_input;
    bool states_shapes;
    TG_ARRAY(struct trial) trials;
    struct unpacker unpacker;
};

/* Fails with ENODEV if no node could ever run it. */
static const Triga__JobStatus *run_job(struct cli *cli, Triga__JobSpec *spec, struct tg_error *err)
{
    /* A submission that was cut short could leave a job that nobody cancels. */
    cli->patient = false;
    client_set_interrupt(cli->client, -1);
    const Triga__Submitted *submitted = remote_submit(cli, spec, err);
    if (!submitted)
        return NULL;
    cli->patient = true;
    Triga__Target target = target_of_job(submitted->job);
    if (submitted->never_fits) {
        if (remote_cancel(cli, target, err))
            tg_error_set(err, ENODEV, "no node has such a device");
        return NULL;
    }
    interrupt_arm(cli);
    const Triga__JobStatus *status = await_settled(cli, target, NULL, NULL, err);
    if (!interrupt_signal())
        return status;
    interrupt_cancel(cli, target.job);
    tg_error_set(err, EINTR, "interrupted");
    return NULL;
}

static int note_result(void *context, const Triga__ResultList__Result *result, struct tg_error *err)
{
    struct comparison *comparison = context;
    struct trial *trial = &comparison->trials.items[comparison->trials.count - 1];
    if (result->state != TRIGA__STATE__DONE || !result->end)
        return 0;
    json_t *summary = json_loads(result->end->summary, 0, NULL);
    trial->metered_j += json_number_value(json_object_get(summary, "energy_j"));
    json_decref(summary);

    uint64_t print = 0;
    for (size_t i = 0; i < result->end->n_outputs; i++) {
        const Triga__File *file = result->end->outputs[i];
        char start[17];
        snprintf(start, sizeof start, "%s", file->digest);
        if (file->pack_bytes > 0) {
            const void *bytes =
                unpacker_read(&comparison->unpacker, comparison->cli->client, file, err);
            if (!bytes)
                return -1;
            memcpy(start, tg_digest_of(bytes, (size_t)file->size_bytes).hex, sizeof start - 1);
        }
        print = 31 * print + strtoull(start, NULL, 16);
    }
    trial->prints[result->task] = print | 1;
    return 0;
}

static int check_outputs(struct comparison *comparison, struct trial *trial, struct tg_error *err)
{
    struct cli *cli = comparison->cli;
    uint32_t count = comparison->spec.task_input_count;
    trial->prints = tg_arena_calloc(&cli->arena, count, sizeof *trial->prints);
    if (remote_each_result(cli, trial->status->id, (struct task_span){0, count}, note_result,
                           comparison, err) < 0)
        return -1;
    const uint64_t *first = comparison->trials.items[0].prints;
    for (uint32_t task = 0; task < count; task++) {
        trial->compared += first[task] && trial->prints[task];
        trial->differing +=
            first[task] && trial->prints[task] && first[task] != trial->prints[task];
    }
    return 0;
}

/* One input goes first, to load the model and teach its speed, and again last, for the latency. */
static int try_shape(struct comparison *comparison, char *shape, struct tg_error *err)
{
    struct cli *cli = comparison->cli;
    Triga__JobSpec all = comparison->spec;
    all.on = &shape;
    all.n_on = 1;
    Triga__JobSpec one = all;
    one.task_inputs = comparison->first_input;
    one.task_input_count = 1;

    struct trial trial = {.shape = shape};
    const Triga__JobStatus *alone;
    if (!run_job(cli, &one, err) || !(trial.status = run_job(cli, &all, err)) ||
        !(alone = run_job(cli, &one, err))) {
        if (err->code != ENODEV)
            return -1;
        tg_complain("leaving out --on %s: %s", shape, err->message);
        return 0;
    }
    if (trial.status->state != TRIGA__STATE__DONE) {
        Triga__Target target = target_of_job(trial.status->id);
        describe_bad_end(&target, trial.status);
    }
    trial.latency_s = alone->state == TRIGA__STATE__DONE ? alone->runtime_s : NAN;
    TG_PUSH(&comparison->trials, trial);
    return check_outputs(comparison, &comparison->trials.items[comparison->trials.count - 1], err);
}

static bool has_device(const Triga__NodeList *nodes, const char *type, bool simulated)
{
    for (size_t i = 0; i < nodes->n_nodes; i++) {
        const Triga__NodeInfo *info = nodes->nodes[i]->info;
        if (strcmp(nodes->nodes[i]->state, "up") != 0)
            continue;
        if (strcmp(type, "cpu") == 0)
            return !simulated;
        for (Triga__Device **at = info->devices; at < info->devices + info->n_devices; at++)
            if (strcmp((*at)->type, type) == 0 && !*(*at)->fault && (*at)->simulated == simulated)
                return true;
    }
    return false;
}

/* A simulated device stands in where there is no real one. NULL if there is neither. */
static char *fit_to_cluster(char *shape, const Triga__NodeList *nodes, struct tg_arena *arena)
{
    static const char only_real[] = ",sim=no";
    const char *type = shapes_device_type(shape, arena);
    if (has_device(nodes, type, false))
        return shape;
    if (!has_device(nodes, type, true))
        return NULL;
    const char *key = strstr(shape, only_real);
    return key ? tg_arena_format(arena, "%.*s%s", (int)(key - shape), shape,
                                 key + strlen(only_real))
               : shape;
}

static int try_shapes(struct comparison *comparison, struct tg_error *err)
{
    struct cli *cli = comparison->cli;
    const Triga__NodeList *nodes = remote_nodes(cli, err);
    if (!nodes)
        return -1;
    for (size_t i = 0; i < comparison->spec.n_on; i++) {
        char *shape = comparison->spec.on[i];
        if (!comparison->states_shapes)
            shape = fit_to_cluster(shape, nodes, &cli->arena);
        if (shape && try_shape(comparison, shape, err) < 0)
            return -1;
    }
    if (comparison->trials.count == 0)
        return tg_fail(err, EINVAL, "no node can run this model; `triga nodes` lists the devices");
    return 0;
}

static double inputs_per_s(const struct trial *trial)
{
    return trial->status->tasks->done / (trial->status->ended_at - trial->status->started_at);
}

static double energy_per_input_j(const struct trial *trial)
{
    double total_j = trial->metered_j > 0 ? trial->metered_j : trial->status->energy_j;
    return total_j / trial->status->tasks->done;
}

static json_t *trial_json(const struct trial *trial)
{
    json_t *row = describe_status_json(trial->status);
    json_object_set_new(row, "shape", tg_json_text(trial->shape));
    json_object_set_new(row, "latency_s", tg_json_real(trial->latency_s));
    json_object_set_new(row, "inputs_per_s", tg_json_real(inputs_per_s(trial)));
    json_object_set_new(row, "energy_per_input_j", tg_json_real(energy_per_input_j(trial)));
    json_object_set_new(row, "compared_inputs", json_integer((json_int_t)trial->compared));
    json_object_set_new(row, "differing_inputs", json_integer((json_int_t)trial->differing));
    return row;
}

static void add_row(struct table *table, const struct comparison *comparison,
                    const struct trial *trial)
{
    struct tg_arena *arena = &comparison->cli->arena;
    bool is_first = trial == comparison->trials.items;
    const char *device = describe_device(trial->status, arena);
    if (comparison->states_shapes)
        table_add(table, "%s (%s)", device, trial->shape);
    else
        table_add(table, "%s", device);
    table_add(table, "%s", trial->status->device_model);
    table_add(table, "%ju", (uintmax_t)trial->status->id);
    table_add(table, "%s", tg_duration_text(trial->latency_s).text);
    double rate = inputs_per_s(trial);
    table_add(table, "%s",
              rate > 0 ? tg_arena_format(arena, "%.*f", rate < 100 ? 2 : 0, rate) : "");
    double energy_j = energy_per_input_j(trial);
    table_add(table, "%s",
              isfinite(energy_j) ? tg_arena_format(arena, "%.4g mJ", 1e3 * energy_j) : "");
    if (trial->differing > 0)
        table_add(table, "differ for %zu of %zu", trial->differing, trial->compared);
    else
        table_add(table, "%s", trial->compared == 0 ? "" : is_first ? "baseline" : "agree");
}

static int conclude(const struct comparison *comparison)
{
    static const char *const headings[] = {"DEVICE",   "MODEL",        "JOB",   "LATENCY",
                                           "INPUTS/S", "ENERGY/INPUT", "BYTES", NULL};
    struct cli *cli = comparison->cli;
    struct table table = table_with_headings(headings);
    json_t *rows = json_array();
    bool agree = true;
    bool all_done = true;
    TG_FOREACH (trial, &comparison->trials) {
        add_row(&table, comparison, trial);
        json_array_append_new(rows, trial_json(trial));
        agree = agree && trial->differing == 0;
        all_done = all_done && trial->status->state == TRIGA__STATE__DONE;
    }
    cli->result = json_pack("{s:b, s:o}", "bytes_agree", agree, "devices", rows);
    if (!cli->json)
        table_print(&table, 0, stdout);
    table_fini(&table);
    return agree && all_done ? EXIT_SUCCESS : EXIT_FAILURE;
}

int compare_devices(struct submission *submission, bool stated, char *first_input,
                    struct tg_error *err)
{
    if (submission_stage(submission, err) < 0)
        return -1;
    struct comparison comparison = {submission->cli, submission->spec, .first_input = first_input,
                                    .states_shapes = stated};
    interrupt_catch();
    int status = try_shapes(&comparison, err) < 0 ? -1 : conclude(&comparison);
    TG_ARRAY_FREE(&comparison.trials);
    unpacker_fini(&comparison.unpacker);
    return interrupt_signal() ? EXIT_SIGNAL + interrupt_signal() : status;
}
