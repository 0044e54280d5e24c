#include "daemon/server/rows.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/buffer.h"
#include "common/units.h"
#include "proto/message.h"

const char *rows_join(const char *const *items, size_t count, struct tg_arena *arena)
{
    struct tg_buffer text = {0};
    for (size_t i = 0; i < count; i++)
        tg_buffer_printf(&text, "%s\n", items[i]);
    const char *joined = tg_arena_strdup(arena, tg_buffer_text(&text));
    tg_buffer_fini(&text);
    return joined;
}

static size_t count_lines(const char *text)
{
    size_t count = 0;
    for (; *text; text++)
        count += *text == '\n';
    return count;
}

const char **rows_split(const char *text, size_t *count, struct tg_arena *arena)
{
    *count = count_lines(text);
    const char **items = tg_arena_calloc(arena, *count, sizeof *items);
    char *rest = tg_arena_strdup(arena, text);
    for (size_t i = 0; i < *count; i++)
        items[i] = strsep(&rest, "\n");
    return items;
}

struct sql_blob rows_pack(const void *message, struct tg_arena *arena)
{
    uint8_t *data = tg_arena_calloc(arena, 1, message_size(message));
    return (struct sql_blob){data, protobuf_c_message_pack(message, data)};
}

enum core_state rows_state(const char *name)
{
    enum core_state state = CORE_QUEUED;
    while (state < CORE_CANCELLED && strcmp(core_state_name(state), name) != 0)
        state++;
    return state;
}

const char *rows_from_roles(const Triga__JobSpec *spec, struct tg_arena *arena)
{
    const char *text = NULL;
    for (size_t i = 0; i < spec->n_roles; i++) {
        const Triga__Role *role = spec->roles[i];
        text = tg_arena_format(arena, "%s%u %u %zu %d\n", text ? text : "", role->least, role->most,
                               role->n_on, !!role->spread);
    }
    return text;
}

static struct core_role *to_roles(const char *text, size_t count, struct tg_arena *arena)
{
    struct core_role *roles = tg_arena_calloc(arena, count, sizeof *roles);
    char *rest = (char *)text;
    for (struct core_role *role = roles; role < roles + count; role++) {
        role->least = (uint32_t)strtoul(rest, &rest, 10);
        role->most = (uint32_t)strtoul(rest, &rest, 10);
        role->option_count = (uint32_t)strtoul(rest, &rest, 10);
        role->spread = strtoul(rest, &rest, 10) != 0;
    }
    return roles;
}

int rows_to_job(const struct store_job *row, struct core_job *job, struct tg_arena *arena,
                struct tg_error *err)
{
    size_t count;
    const char **texts = rows_split(row->options, &count, arena);
    struct shape *options = tg_arena_calloc(arena, count, sizeof *options);
    for (size_t i = 0; i < count; i++)
        if (shape_parse(texts[i], &options[i], err) < 0)
            return -1;

    *job = (struct core_job){
        .id = row->id,
        .user = row->uid,
        .priority = row->priority,
        .priority_is_global = row->priority_is_global,
        .options = options,
        .option_count = count,
        .task_count = row->task_count,
        .most_running = row->most_running,
        .retries = row->retries,
        .no_rerun = row->no_rerun,
        .repeatable = strcmp(row->kind, "infer") == 0,
        .checkpoints = row->checkpoints,
        .held = row->held,
        .time_limit_s = row->time_limit_s,
        .deadline_at = row->deadline_at,
        .size = row->size,
        .warm_key = row->warm_key,
        .range_s = row->range_s,
        .submitted_at = row->submitted_at,
    };
    if (row->roles) {
        job->role_count = count_lines(row->roles);
        job->roles = to_roles(row->roles, job->role_count, arena);
        job->cpus_per_sm = row->cpus_per_sm;
    }
    return signature_parse(row->signature, &job->signature, err);
}

struct core_attempt rows_to_attempt(const struct store_attempt *row, struct tg_arena *arena)
{
    size_t device_count;
    struct core_share *share = tg_arena_calloc(arena, 1, sizeof *share);
    share->node = row->node;
    share->cpu_milli = row->cpu_milli;
    share->memory_bytes = row->memory_bytes;
    share->device_milli = row->device_milli;
    share->devices = rows_split(row->devices, &device_count, arena);
    share->device_count = (uint32_t)device_count;
    struct core_eviction eviction = {.for_job = row->evicted_for, .at = row->evicted_at};
    snprintf(eviction.reason, sizeof eviction.reason, "%s", row->evicted ? row->evicted : "");
    return (struct core_attempt){
        .id = row->id,
        .job = row->job,
        .range = {row->first_task, row->task_count},
        .option = row->option,
        .shares = share,
        .share_count = 1,
        .started_at = row->started_at,
        .predicted_s = row->predicted_s,
        .hand_back_s = row->hand_back_s,
        .stopping = row->stopping,
        .superseded = row->superseded,
        .eviction = eviction,
        .saved_s = row->saved_s,
    };
}

struct store_attempt rows_from_attempt(const struct core_attempt *attempt, struct tg_arena *arena)
{
    const struct core_share *share = &attempt->shares[0];
    return (struct store_attempt){
        .id = attempt->id,
        .job = attempt->job,
        .first_task = attempt->range.first,
        .task_count = attempt->range.count,
        .option = attempt->option,
        .node = share->node,
        .cpu_milli = share->cpu_milli,
        .memory_bytes = share->memory_bytes,
        .devices = rows_join(share->devices, share->device_count, arena),
        .device_milli = share->device_milli,
        .device = attempt->type,
        .model = attempt->model ? attempt->model : "",
        .simulated = attempt->simulated,
        .started_at = attempt->started_at,
        .predicted_s = attempt->predicted_s,
        .hand_back_s = attempt->hand_back_s,
    };
}

struct shape rows_granted_shape(const struct store_attempt *row)
{
    struct shape shape = {
        .cpu_milli = row->cpu_milli,
        .memory_bytes = row->memory_bytes / TG_MIB * TG_MIB,
        .device_milli = row->device_milli * (uint32_t)count_lines(row->devices),
        .simulated = true, /* so that its text says nothing on the matter */
    };
    if (shape.device_milli > 0) {
        snprintf(shape.device_type, sizeof shape.device_type, "%s", row->device);
        snprintf(shape.model, sizeof shape.model, "%s", row->model);
    }
    return shape;
}

int rows_to_record(const struct store_attempt *row, struct cost_record *record,
                   struct tg_error *err)
{
    *record = (struct cost_record){
        .job = row->job,
        .user = row->uid,
        .task_count = row->job_task_count,
        .size = row->size,
        .time_limit_s = row->time_limit_s > 0 ? row->time_limit_s : INFINITY,
        .simulated = row->simulated,
        .speed = row->speed,
        .cpu_milli = row->cpu_milli,
        .device_milli = row->device_milli * (uint32_t)count_lines(row->devices),
        .memory_bytes = row->memory_bytes,
        .end = cost_end_named(row->ending),
        .tasks = row->ended_tasks,
        .run_s = row->run_s,
        .predicted_s = row->predicted_s,
        .staging_s = row->staging_s,
        .load_s = row->load_s,
        .energy_j = row->energy_j,
        .stop_s = row->stop_s,
        .lost_s = row->lost_s,
        .resume_s = row->resume_s,
        .submitted_at = row->submitted_at,
        .started_at = row->started_at,
        .ended_at = row->ended_at,
    };
    snprintf(record->type, sizeof record->type, "%s", row->device);
    snprintf(record->model, sizeof record->model, "%s", row->model);
    return signature_parse(row->signature, &record->signature, err);
}

struct store_attempt rows_from_record(uint64_t attempt, const struct cost_record *record)
{
    return (struct store_attempt){
        .id = attempt,
        .job = record->job,
        .ended_at = record->ended_at,
        .ending = cost_end_name(record->end),
        .ended_tasks = record->tasks,
        .run_s = record->run_s,
        .staging_s = record->staging_s,
        .load_s = record->load_s,
        .energy_j = record->energy_j,
        .stop_s = record->stop_s,
        .lost_s = record->lost_s,
        .resume_s = record->resume_s,
        .speed = record->speed,
    };
}
