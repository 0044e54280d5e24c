#include "daemon/server/metrics/survey.h"

#include <math.h>

#include "common/clock.h"
#include "common/macros.h"
#include "daemon/server/handlers/node_list.h"
#include "daemon/server/handlers/wait_notes.h"
#include "daemon/server/running.h"

enum {
    NEW_JOBS = 256, /* These three are how many reasons a snapshot has, at most. */
    FIRST_IN_LINE = 64,
    RENEWED_JOBS = 128,
};

static const double milli = 1000;

/* Of the loop's time, at most this goes to the line, and as much to the running jobs' headway. */
static const double rationed_share = 0.005;

static const char *describe_closure(const Triga__NodeList__Node *listed, struct tg_arena *arena)
{
    if (listed->drained)
        return tg_arena_strdup(arena, bytes_text(listed->drain_reason));
    if (listed->quarantine_s > 0)
        return "it kept failing jobs";
    if (listed->reserved_s > 0)
        return tg_arena_format(arena, "reserved for %s%s", listed->for_group ? "group " : "",
                               listed->reserved_for);
    return NULL;
}

static void add_device(struct metrics_snapshot *snapshot, const Triga__NodeList__Node *listed,
                       struct metrics_device device)
{
    struct tg_arena *arena = &snapshot->arena;
    device.node = tg_arena_strdup(arena, listed->info->name);
    device.name = tg_arena_strdup(arena, device.name);
    device.type = tg_arena_strdup(arena, device.type);
    device.model = tg_arena_strdup(arena, device.model);
    device.fault = tg_arena_strdup(arena, device.fault);

    const Triga__Reading *seen = reading_find(listed->readings, listed->n_readings, device.name);
    device.read_at = seen ? seen->read_at : NAN;
    device.utilisation = seen ? seen->utilisation : NAN;
    device.used_memory_bytes = seen ? seen->used_memory_bytes : NAN;
    device.power_w = seen ? seen->power_w : NAN;
    device.temperature_c = seen ? seen->temperature_c : NAN;
    TG_PUSH(&snapshot->devices, device);
}

static void add_devices(struct metrics_snapshot *snapshot, const Triga__NodeList__Node *listed)
{
    const Triga__NodeInfo *info = listed->info;
    add_device(snapshot, listed,
               (struct metrics_device){
                   .name = READING_HOST,
                   .type = READING_HOST,
                   .model = info->cpu_model,
                   .capacity = info->cpus,
                   .memory_bytes = info->memory_bytes,
                   .fault = "",
                   .booked = listed->booked_cpu_milli / milli,
               });
    for (size_t i = 0; i < info->n_devices; i++) {
        const Triga__Device *device = info->devices[i];
        bool is_shut_out = !*device->fault && listed->device_quarantine_s[i] > 0;
        add_device(snapshot, listed,
                   (struct metrics_device){
                       .name = device->name,
                       .type = device->type,
                       .model = device->model,
                       .simulated = device->simulated,
                       .capacity = 1,
                       .memory_bytes = device->memory_bytes,
                       .fault = is_shut_out ? "it is in quarantine" : device->fault,
                       .booked = listed->booked_device_milli[i] / milli,
                   });
    }
}

static void add_node(struct metrics_snapshot *snapshot, struct scheduler *scheduler,
                     const struct node *node)
{
    struct tg_arena *arena = &snapshot->arena;
    const Triga__NodeList__Node *listed = node_list_describe(scheduler, node, arena);
    struct tg_buffer labels = {0};
    for (size_t i = 0; i < node->info->n_labels; i++)
        tg_buffer_printf(&labels, "%s%s", i ? "," : "", node->info->labels[i]);
    TG_PUSH(&snapshot->nodes, (struct metrics_node){
                                  .name = tg_arena_strdup(arena, node->name),
                                  .state = listed->state,
                                  .drained = listed->drained,
                                  .note = describe_closure(listed, arena),
                                  .labels = tg_arena_strdup(arena, tg_buffer_text(&labels)),
                                  .version = tg_arena_strdup(arena, node->info->version),
                                  .attempts = listed->attempts,
                                  .booked_memory_bytes = listed->booked_memory_bytes,
                                  .ends_at = node->ends_at > 0 ? node->ends_at : NAN,
                              });
    tg_buffer_fini(&labels);
    add_devices(snapshot, listed);
}

static void add_running(struct metrics_snapshot *snapshot, struct scheduler *scheduler)
{
    core_job_ids jobs = core_running_jobs(scheduler->core);
    TG_FOREACH (id, &jobs) {
        struct headway headway = running_job_headway(scheduler, *id);
        TG_PUSH(&snapshot->running, (struct metrics_job){
                                        .id = *id,
                                        .progress = headway.share,
                                        .expected_end_at = snapshot->now + headway.left_s,
                                    });
    }
    TG_ARRAY_FREE(&jobs);
}

static void add_wait(struct metrics_snapshot *snapshot, struct scheduler *scheduler, uint64_t job)
{
    struct core_glance glance;
    if (core_glance(scheduler->core, snapshot->now, job, &glance) && glance.reason)
        TG_PUSH(&snapshot->waiting, (struct metrics_job){
                                        .id = job,
                                        .reason = glance.reason,
                                        .explanation = wait_notes_sentence(glance.reason),
                                        .predicted_s = glance.predicted_s,
                                    });
}

/* Looks at the unfinished jobs after `*cursor`, and moves that on. False if there are more. */
static bool add_waits(struct metrics_snapshot *snapshot, struct scheduler *scheduler,
                      uint64_t *cursor, size_t most)
{
    struct store_job row;
    struct sql_rows *rows = store_unfinished_ids(scheduler->db, *cursor);
    for (size_t count = 0; SQL_NEXT(rows, &row); count++) {
        if (count == most) {
            sql_stop(rows);
            return false;
        }
        add_wait(snapshot, scheduler, row.id);
        *cursor = row.id;
    }
    return true;
}

static void add_line(struct metrics_snapshot *snapshot, struct scheduler *scheduler)
{
    size_t count;
    struct core_in_line *line = core_lineup(scheduler->core, snapshot->now, &count);
    for (size_t i = 0; i < count; i++) {
        double start = line[i].expected_start;
        TG_PUSH(&snapshot->line, (struct metrics_job){
                                     .id = line[i].job,
                                     .position = (uint32_t)i + 1,
                                     .expected_start_at = isfinite(start) ? start : NAN,
                                 });
        if (i < FIRST_IN_LINE)
            add_wait(snapshot, scheduler, line[i].job);
    }
    free(line);
    snapshot->has_line = true;
}

static void add_if_due(struct metrics_snapshot *snapshot, struct scheduler *scheduler,
                       double *due_s,
                       void (*add)(struct metrics_snapshot *snapshot, struct scheduler *scheduler))
{
    double began_s = tg_monotonic_s();
    if (began_s < *due_s)
        return;
    double began_cpu_s = tg_cpu_s();
    add(snapshot, scheduler);
    *due_s = began_s + (tg_cpu_s() - began_cpu_s) / rationed_share;
}

void survey_take(struct surveyor *surveyor, struct scheduler *scheduler,
                 struct metrics_snapshot *snapshot)
{
    news_hand_over(&scheduler->news, snapshot);
    snapshot->now = scheduler_now(scheduler);
    snapshot->updated_at = tg_wall_s();
    snapshot->version = TRIGA_VERSION;
    if (!scheduler->core)
        return; /* It could not be restored, and the daemon is stopping. */
    snapshot->policy = tg_arena_strdup(&snapshot->arena, scheduler->policy->name);

    TG_FOREACH (node, &scheduler->nodes.by_id)
        add_node(snapshot, scheduler, *node);
    add_if_due(snapshot, scheduler, &surveyor->headway_due_s, add_running);
    add_if_due(snapshot, scheduler, &surveyor->line_due_s, add_line);
    add_waits(snapshot, scheduler, &surveyor->newest_job, NEW_JOBS);
    if (add_waits(snapshot, scheduler, &surveyor->renewed_job, RENEWED_JOBS))
        surveyor->renewed_job = 0;
}
