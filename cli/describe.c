#include "cli/describe.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "cli/progress.h"
#include "cli/target.h"
#include "common/log.h"
#include "common/macros.h"
#include "proto/message.h"
#include "proto/status.h"

enum {
    STATE_COUNT = TRIGA__STATE__CANCELLED + 1
};

static uint32_t count_in(const Triga__JobStatus *status, Triga__State state)
{
    const Triga__JobStatus__Counts *tasks = status->tasks;
    if (!tasks)
        return 0;
    const uint32_t counts[STATE_COUNT] = {tasks->queued, tasks->running, tasks->done, tasks->failed,
                                          tasks->cancelled};
    return counts[state];
}

uint32_t describe_tasks_ended(const Triga__JobStatus *status)
{
    return count_in(status, TRIGA__STATE__DONE) + count_in(status, TRIGA__STATE__FAILED) +
           count_in(status, TRIGA__STATE__CANCELLED);
}

uint32_t describe_task_total(const Triga__JobStatus *status)
{
    return count_in(status, TRIGA__STATE__QUEUED) + count_in(status, TRIGA__STATE__RUNNING) +
           describe_tasks_ended(status);
}

static bool knows_simulated(const Triga__JobStatus *status)
{
    return status->simulation_case == TRIGA__JOB_STATUS__SIMULATION_SIMULATED;
}

json_t *describe_words_json(char *const *words, size_t count)
{
    json_t *json = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(json, tg_json_text(words[i]));
    return json;
}

static json_t *values_json(const Triga__Progress *progress)
{
    json_t *json = json_object();
    for (size_t i = 0; progress && i < progress->n_values; i++)
        json_object_set_new(json, progress->values[i]->name,
                            tg_json_real(progress->values[i]->value));
    return json;
}

json_t *describe_status_json(const Triga__JobStatus *status)
{
    json_t *tasks = json_object();
    for (int state = 0; state < STATE_COUNT; state++)
        json_object_set_new(tasks, status_state_name(state), json_integer(count_in(status, state)));

    json_t *json = json_object();
    json_object_set_new(json, "id", json_integer((json_int_t)status->id));
    json_object_set_new(json, "user", tg_json_text(status->user));
    json_object_set_new(json, "name", tg_json_text(bytes_text(status->name)));
    json_object_set_new(json, "kind", json_string(status_kind_name(status->kind)));
    json_object_set_new(json, "command", tg_json_text(bytes_text(status->command)));
    json_object_set_new(json, "state", json_string(status_state_name(status->state)));
    json_object_set_new(json, "reason", tg_json_text(status->reason));
    json_object_set_new(json, "message", tg_json_text(bytes_text(status->message)));
    json_object_set_new(json, "tasks", tasks);
    json_object_set_new(json, "exit_code",
                        status->exit_code < 0 ? json_null() : json_integer(status->exit_code));
    json_object_set_new(json, "node", tg_json_text(status->node));
    json_object_set_new(json, "device", tg_json_text(status->device));
    json_object_set_new(json, "device_model", tg_json_text(status->device_model));
    json_object_set_new(json, "simulated",
                        knows_simulated(status) ? json_boolean(status->simulated) : json_null());
    json_object_set_new(json, "submitted_at", tg_json_real(status->submitted_at));
    json_object_set_new(json, "started_at", tg_json_real(status->started_at));
    json_object_set_new(json, "ended_at", tg_json_real(status->ended_at));
    json_object_set_new(json, "predicted_s", tg_json_real(status->predicted_s));
    json_object_set_new(json, "runtime_s", tg_json_real(status->runtime_s));
    json_object_set_new(json, "energy_j", tg_json_real(status->energy_j));
    json_object_set_new(json, "progress", tg_json_real(status->share_done));
    json_object_set_new(json, "time_left_s", tg_json_real(status->left_s));
    json_object_set_new(json, "values", values_json(status->progress));
    return json;
}

json_t *describe_listed_json(const Triga__JobStatus *status, size_t position, double start_s)
{
    json_t *json = describe_status_json(status);
    json_object_set_new(json, "position",
                        position ? json_integer((json_int_t)position) : json_null());
    json_object_set_new(json, "expected_start_s", tg_json_real(start_s));
    return json;
}

static json_t *texts_json(const ProtobufCBinaryData *texts, size_t count)
{
    json_t *json = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(json,
                              texts[i].len ? tg_json_text(bytes_text(texts[i])) : json_string(""));
    return json;
}

static json_t *unless_zero(double value)
{
    return value > 0 ? tg_json_real(value) : json_null();
}

static void add_spec(json_t *json, const Triga__JobSpec *spec)
{
    json_t *after = json_array();
    for (size_t i = 0; i < spec->n_after; i++)
        json_array_append_new(after, json_integer((json_int_t)spec->after[i]));

    json_object_set_new(json, "argv", texts_json(spec->argv, spec->n_argv));
    json_object_set_new(json, "on", describe_words_json(spec->on, spec->n_on));
    json_object_set_new(json, "after", after);
    json_object_set_new(json, "priority", json_integer(spec->priority));
    json_object_set_new(json, "most_running",
                        spec->most_running ? json_integer(spec->most_running) : json_null());
    json_object_set_new(json, "retries", json_integer(spec->retries));
    json_object_set_new(json, "time_limit_s", unless_zero(spec->time_limit_s));
    json_object_set_new(json, "deadline_s", unless_zero(spec->deadline_s));
    json_object_set_new(json, "environment", texts_json(spec->environment, spec->n_environment));
    json_object_set_new(json, "collect", texts_json(spec->collect, spec->n_collect));
    json_object_set_new(json, "out", tg_json_text(bytes_text(spec->out)));
}

static void add_attempts(json_t *json, const Triga__JobDetails *details)
{
    json_t *attempts = json_array();
    const char *shape = NULL;
    for (size_t i = 0; i < details->n_attempts; i++) {
        const Triga__JobDetails__Attempt *attempt = details->attempts[i];
        shape = !shape || strcmp(shape, attempt->shape) == 0 ? attempt->shape : "";
        json_t *entry = json_object();
        json_object_set_new(entry, "id", json_integer((json_int_t)attempt->id));
        json_object_set_new(entry, "tasks", json_integer(attempt->task_count));
        json_object_set_new(entry, "node", tg_json_text(attempt->node));
        json_object_set_new(entry, "shape", tg_json_text(attempt->shape));
        json_object_set_new(entry, "end", tg_json_text(attempt->end));
        json_object_set_new(entry, "started_at", tg_json_real(attempt->started_at));
        json_object_set_new(entry, "predicted_s", tg_json_real(attempt->predicted_s));
        json_object_set_new(entry, "stage_s", tg_json_real(attempt->stage_s));
        json_object_set_new(entry, "load_s", tg_json_real(attempt->load_s));
        json_object_set_new(entry, "run_s", tg_json_real(attempt->run_s));
        json_object_set_new(entry, "evicted", tg_json_text(attempt->evicted));
        json_object_set_new(entry, "evicted_for",
                            attempt->evicted_for ? json_integer((json_int_t)attempt->evicted_for)
                                                 : json_null());
        json_array_append_new(attempts, entry);
    }
    json_object_set_new(json, "shape", tg_json_text(shape));
    json_object_set_new(json, "attempt_count", json_integer((json_int_t)details->attempt_count));
    json_object_set_new(json, "attempts", attempts);
    json_object_set_new(json, "checkpoint_at", unless_zero(details->checkpoint_at));
}

static void add_last_end(json_t *json, const Triga__TaskEnd *end, bool is_only_task)
{
    bool measured = end && is_only_task;
    json_object_set_new(json, "folder", tg_json_text(end ? bytes_text(end->folder) : NULL));
    json_object_set_new(json, "scratch", end ? json_boolean(end->scratch) : json_null());
    json_object_set_new(json, "cpu_s", measured ? tg_json_real(end->cpu_s) : json_null());
    json_object_set_new(json, "peak_memory_bytes",
                        measured ? json_integer((json_int_t)end->peak_memory_bytes) : json_null());
}

static void add_roles(json_t *json, const Triga__JobSpec *spec, const Triga__JobDetails__Gang *gang)
{
    json_t *roles = json_array();
    for (size_t i = 0; i < spec->n_roles; i++) {
        const Triga__Role *role = spec->roles[i];
        int running = gang && i < gang->n_running ? (int)gang->running[i] : 0;
        json_array_append_new(roles, json_pack("{s:o, s:i, s:i, s:i}", "name",
                                               tg_json_text(role->name), "min", (int)role->least,
                                               "max", (int)role->most, "running", running));
    }
    json_object_set_new(json, "roles", roles);
    json_object_set_new(json, "cpus_per_sm", gang ? tg_json_real(gang->cpus_per_sm) : json_null());
}

json_t *describe_details_json(const Triga__JobDetails *details, const Triga__Target *target)
{
    json_t *json = describe_status_json(details->status);
    if (target->one_task)
        json_object_set_new(json, "index", json_integer(target->index));
    if (details->spec)
        add_spec(json, details->spec);
    if (details->spec && details->spec->n_roles > 0)
        add_roles(json, details->spec, details->gang);
    add_last_end(json, details->last_end, describe_task_total(details->status) == 1);
    add_attempts(json, details);
    return json;
}

const char *describe_state(const Triga__JobStatus *status, struct tg_arena *arena)
{
    const char *state = status_state_name(status->state);
    if (!*status->reason || strcmp(status->reason, state) == 0)
        return state;
    return tg_arena_format(arena, "%s (%s)", state, status->reason);
}

const char *describe_tasks(const Triga__JobStatus *status, struct tg_arena *arena)
{
    const char *text = "";
    for (int state = 0; state < STATE_COUNT; state++)
        if (count_in(status, state) > 0)
            text = tg_arena_format(arena, "%s%s%u %s", text, *text ? ", " : "",
                                   count_in(status, state), status_state_name(state));
    return text;
}

const char *describe_device(const Triga__JobStatus *status, struct tg_arena *arena)
{
    bool simulated = knows_simulated(status) && status->simulated;
    return simulated ? tg_arena_format(arena, "simulated %s", status->device) : status->device;
}

const char *describe_title(const Triga__JobStatus *status, struct tg_arena *arena)
{
    if (status->name.len == 0)
        return bytes_text(status->command);
    if (status->kind == TRIGA__JOB_SPEC__KIND__COMMAND)
        return bytes_text(status->name);
    return tg_arena_format(arena, "%s %s", status_kind_name(status->kind),
                           bytes_text(status->name));
}

void describe_bad_end(const Triga__Target *target, const Triga__JobStatus *status)
{
    struct tg_arena arena = {0};
    const char *text = describe_state(status, &arena);
    if (describe_task_total(status) > 1)
        text = tg_arena_format(&arena, "%s, with %s", text, describe_tasks(status, &arena));
    if (status->message.len > 0)
        text = tg_arena_format(&arena, "%s: %s", text, bytes_text(status->message));
    tg_complain("job %s %s%s", target_text(*target).text,
                status->state == TRIGA__STATE__CANCELLED ? "was " : "", text);
    tg_arena_fini(&arena);
}

const char *describe_values(const Triga__JobStatus *status, struct tg_arena *arena)
{
    const char *text = "";
    for (size_t i = 0; status->progress && i < status->progress->n_values; i++) {
        const Triga__NamedValue *value = status->progress->values[i];
        text = tg_arena_format(arena, "%s%s%s=%.6g", text, i ? " " : "", value->name, value->value);
    }
    return text;
}

void describe_progress(const Triga__JobStatus *status)
{
    double done = describe_tasks_ended(status);
    uint32_t total = describe_task_total(status);
    if (isfinite(status->share_done))
        done = status->share_done * total;

    struct tg_arena arena = {0};
    const char *text = total > 1 && status->state == TRIGA__STATE__RUNNING
                           ? describe_tasks(status, &arena)
                           : describe_state(status, &arena);
    progress_show(done / TG_MAX(total, 1),
                  tg_arena_format(&arena, "job %" PRIu64 ": %s", status->id, text));
    tg_arena_fini(&arena);
}
