#include "cli/batch.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <unistd.h>

#include "cli/describe.h"
#include "cli/remote.h"
#include "cli/table.h"
#include "cli/terminal.h"
#include "common/log.h"
#include "common/units.h"
#include "proto/limits.h"

struct batch_job *batch_add(struct batch *batch, struct submission *submission, const char *origin)
{
    struct batch_job job = {submission, TRIGA__SUBMIT_BATCH__JOB__INIT, 0};
    job.sent.spec = &submission->spec;
    job.sent.origin = bytes_of(origin);
    MESSAGE_ADD(&batch->cli->arena, batch, jobs, job);
    return &batch->jobs[batch->n_jobs - 1];
}

static const Triga__BatchSubmitted *send_batch(struct batch *batch, struct tg_error *err)
{
    Triga__SubmitBatch request = TRIGA__SUBMIT_BATCH__INIT;
    request.dry_run = batch->is_dry_run;
    for (size_t i = 0; i < batch->n_jobs; i++)
        MESSAGE_ADD(&batch->cli->arena, &request, jobs, &batch->jobs[i].sent);
    if (message_size(&request) > MAX_SPEC_BYTES) {
        tg_error_set(err, EINVAL,
                     "the jobs' arguments and environments pass the limit of %s between them; "
                     "split the file, or pass fewer variables",
                     tg_size_text(MAX_SPEC_BYTES).text);
        return NULL;
    }
    const Triga__Reply *reply =
        remote_call(batch->cli, REMOTE_REQUEST(SUBMIT_BATCH, .submit_batch = &request), err);
    if (!reply && err->code == ETIMEDOUT && !batch->is_dry_run)
        tg_error_prefix(err, "the jobs may have been accepted, which 'triga jobs' would show");
    return reply ? reply->batch_submitted : NULL;
}

/* The jobs' positions, in the order in which they were written. */
static size_t *written_order(const struct batch *batch)
{
    size_t *order = tg_arena_calloc(&batch->cli->arena, batch->n_jobs, sizeof *order);
    size_t count = 0;
    for (size_t entry = 0; count < batch->n_jobs; entry++)
        for (size_t i = 0; i < batch->n_jobs; i++)
            if (batch->jobs[i].entry == entry)
                order[count++] = i;
    return order;
}

static void report(struct cli *cli, const struct batch_job *job, const Triga__Submitted *submitted)
{
    for (size_t i = 0; i < submitted->n_warnings; i++)
        tg_complain("warning: %s: %s", bytes_text(job->sent.origin), submitted->warnings[i]);
    json_t *warnings = describe_words_json(submitted->warnings, submitted->n_warnings);
    json_array_append_new(cli->result,
                          json_pack("{s:I, s:o, s:o}", "id", (json_int_t)submitted->job, "name",
                                    tg_json_text(bytes_text(job->sent.spec->name)), "warnings",
                                    warnings));
    if (!cli->json)
        printf("%" PRIu64 "\n", submitted->job);
}

static int submit(struct batch *batch, struct tg_error *err)
{
    for (size_t i = 0; i < batch->n_jobs; i++)
        if (submission_stage(batch->jobs[i].submission, err) < 0)
            return tg_fail_within(err, "%s", bytes_text(batch->jobs[i].sent.origin));
    const Triga__BatchSubmitted *reply = send_batch(batch, err);
    if (!reply)
        return -1;
    if (reply->n_jobs != batch->n_jobs)
        return tg_fail(err, EPROTO, "the daemon did not answer for every job");
    batch->cli->result = batch->cli->json ? json_array() : NULL;
    const size_t *order = written_order(batch);
    for (size_t i = 0; i < batch->n_jobs; i++)
        report(batch->cli, &batch->jobs[order[i]], reply->jobs[order[i]]);
    return 0;
}

static json_t *forecast_json(const struct batch_job *job,
                             const Triga__BatchSubmitted__Forecast *forecast)
{
    json_t *places = json_array();
    for (size_t i = 0; i < forecast->n_places; i++) {
        const Triga__BatchSubmitted__Forecast__Place *place = forecast->places[i];
        json_array_append_new(
            places, json_pack("{s:o, s:o, s:I}", "node", tg_json_text(place->node), "shape",
                              tg_json_text(place->shape), "tasks", (json_int_t)place->tasks));
    }
    json_t *json = json_object();
    json_object_set_new(json, "name", tg_json_text(bytes_text(job->sent.spec->name)));
    json_object_set_new(json, "tasks", json_integer(job->submission->task_count));
    json_object_set_new(json, "placement", places);
    json_object_set_new(json, "reason", tg_json_text(forecast->reason));
    json_object_set_new(json, "predicted_s", tg_json_real(forecast->predicted_s));
    json_object_set_new(json, "expected_start_s", tg_json_real(forecast->start_s));
    json_object_set_new(json, "expected_end_s", tg_json_real(forecast->end_s));
    return json;
}

static const char *places_text(const Triga__BatchSubmitted__Forecast *forecast,
                               struct tg_arena *arena)
{
    if (forecast->n_places == 0)
        return tg_arena_format(arena, "would wait (%s)", forecast->reason);
    const char *text = "";
    for (size_t i = 0; i < forecast->n_places; i++) {
        const Triga__BatchSubmitted__Forecast__Place *place = forecast->places[i];
        text = tg_arena_format(arena, "%s%s%u x %s on %s", text, i ? "; " : "", place->tasks,
                               place->shape, place->node);
    }
    return text;
}

static void add_row(struct table *table, const struct batch_job *job,
                    const Triga__BatchSubmitted__Forecast *forecast, struct tg_arena *arena)
{
    const Triga__JobSpec *spec = job->sent.spec;
    table_add(table, "%s", bytes_text(spec->name.len > 0 ? spec->name : job->sent.origin));
    table_add(table, "%u", job->submission->task_count);
    table_add(table, "%s", tg_duration_text(forecast->predicted_s).text);
    table_add(table, "%s",
              forecast->start_s == 0 ? "now" : tg_duration_text(forecast->start_s).text);
    table_add(table, "%s", tg_duration_text(forecast->end_s).text);
    table_add(table, "%s", places_text(forecast, arena));
}

/* A dry run sends no files, but should still find one that is missing. */
static int check_inputs(const struct batch_job *job, struct tg_error *err)
{
    for (size_t i = 0; i < job->submission->n_input_paths; i++) {
        const char *path = job->submission->input_paths[i];
        if (!strchr(path, '{') && access(path, R_OK) < 0) {
            tg_error_set_errno(err, "cannot read the input %s", path);
            err->code = EINVAL;
            return job->sent.origin.len ? tg_fail_within(err, "%s", bytes_text(job->sent.origin))
                                        : -1;
        }
    }
    return 0;
}

static void print_forecasts(const struct batch *batch, const Triga__BatchSubmitted *reply,
                            const size_t *order)
{
    struct table table = table_with_headings(
        (const char *[]){"JOB", "TASKS", "EACH TAKES", "STARTS IN", "ENDS IN", "PLACEMENT", NULL});
    bool lacks_history = false;
    for (size_t i = 0; i < batch->n_jobs; i++) {
        add_row(&table, &batch->jobs[order[i]], reply->forecasts[order[i]], &batch->cli->arena);
        lacks_history |= isnan(reply->forecasts[i]->end_s) && reply->forecasts[i]->n_places > 0;
    }
    table_show(&table, (const char *[]){"TASKS", "EACH TAKES", "STARTS IN", NULL});
    if (lacks_history)
        terminal_say("A time is unknown if it depends on work whose like has not run yet.");
    if (reply->queued_jobs > 0)
        terminal_say("Jobs that are queued already, which this leaves out: %" PRIu64 ".",
                     reply->queued_jobs);
    terminal_say("Nothing was submitted.");
}

static int rehearse(struct batch *batch, struct tg_error *err)
{
    for (size_t i = 0; i < batch->n_jobs; i++)
        if (check_inputs(&batch->jobs[i], err) < 0)
            return -1;
    const Triga__BatchSubmitted *reply = send_batch(batch, err);
    if (!reply)
        return -1;
    if (reply->n_forecasts != batch->n_jobs)
        return tg_fail(err, EPROTO, "the daemon did not answer for every job");
    const size_t *order = written_order(batch);
    if (!batch->cli->json) {
        print_forecasts(batch, reply, order);
        return 0;
    }
    batch->cli->result = json_array();
    for (size_t i = 0; i < batch->n_jobs; i++)
        json_array_append_new(batch->cli->result,
                              forecast_json(&batch->jobs[order[i]], reply->forecasts[order[i]]));
    return 0;
}

int batch_send(struct batch *batch, struct tg_error *err)
{
    return batch->is_dry_run ? rehearse(batch, err) : submit(batch, err);
}
