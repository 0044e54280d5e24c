/* report.c - results from nodes. A node is believed only about its own attempts. */
#include "daemon/server/handlers/handlers.h"

#include <errno.h>
#include <math.h>
#include <signal.h>

#include "common/digest.h"
#include "common/fs.h"
#include "daemon/server/connection.h"
#include "daemon/server/departures.h"
#include "daemon/server/handlers/join.h"
#include "daemon/server/handlers/target.h"
#include "daemon/server/meeting.h"
#include "daemon/server/rows.h"
#include "daemon/server/running.h"
#include "daemon/server/storage/file_store.h"
#include "db/checkpoints.h"
#include "db/results.h"
#include "proto/limits.h"
#include "proto/pack.h"

enum {
    MAX_REASON_BYTES = 63
};

/* The job of an attempt that is open on this node, or 0. */
static uint64_t job_of(const struct scheduler *scheduler, const struct node *node, uint64_t attempt,
                       struct core_open_attempt *open)
{
    if (!core_find_attempt(scheduler->core, attempt, open) ||
        open->attempt->shares[0].node != node->id)
        return 0;
    return open->attempt->job;
}

static double duration(double reported_s)
{
    return isfinite(reported_s) && reported_s > 0 ? reported_s : 0;
}

static enum core_outcome outcome_for_core(const Triga__TaskEnd *end)
{
    switch (end->outcome) {
    case TRIGA__TASK_END__OUTCOME__SUCCEEDED:
        return CORE_TASK_SUCCEEDED;
    case TRIGA__TASK_END__OUTCOME__FAILED:
        return strcmp(end->reason, "timeout") == 0 ? CORE_TASK_TIMED_OUT : CORE_TASK_FAILED;
    case TRIGA__TASK_END__OUTCOME__DEVICE_FAULT:
        return CORE_TASK_DEVICE_FAULT;
    case TRIGA__TASK_END__OUTCOME__EVICTED:
        return CORE_TASK_EVICTED;
    default:
        return CORE_TASK_LOST; /* A task that was stopped has ended in the core already. */
    }
}

/* The output of a report that was last found in the store. Its neighbours often share its pack. */
struct found_output {
    uint64_t job;
    const Triga__File *file;
};

static bool outputs_are_stored(struct scheduler *scheduler, uint64_t job, const Triga__TaskEnd *end,
                               struct found_output *found)
{
    for (size_t i = 0; i < end->n_outputs; i++) {
        const Triga__File *file = end->outputs[i];
        if (!tg_path_stays_inside(bytes_text(file->path)))
            return false;
        if (job == found->job && pack_is_shared(file, found->file))
            continue;
        if (!file_store_has(scheduler->files, target_owner(scheduler, job), file))
            return false;
        *found = (struct found_output){job, file};
    }
    return true;
}

/* Refusing the report would only make the agent send it again, so the task takes the blame. */
static void disown_bad_outputs(struct scheduler *scheduler, uint64_t job, Triga__TaskEnd *end,
                               struct found_output *found)
{
    if (message_size(end) <= MAX_TASK_END_BYTES && outputs_are_stored(scheduler, job, end, found))
        return;
    end->outcome = TRIGA__TASK_END__OUTCOME__FAILED;
    end->reason = "staging_failed";
    end->message = bytes_of("its outputs were too many to list, or did not reach the daemon");
    end->summary = "";
    end->n_outputs = 0;
}

/* Any user can run a node, and a reason goes into everybody's listings and the daemon's hooks. */
static bool is_a_word(const char *reason)
{
    size_t length = strspn(reason, "abcdefghijklmnopqrstuvwxyz0123456789_");
    return length <= MAX_REASON_BYTES && !reason[length];
}

static void store_report(struct scheduler *scheduler, uint64_t job, const Triga__TaskEnd *end,
                         void (*store)(struct sql *db, const struct store_result *result))
{
    struct tg_arena arena = {0};
    bool succeeded = end->outcome == TRIGA__TASK_END__OUTCOME__SUCCEEDED;
    struct store_result result = {
        .job = job,
        .task = end->task,
        .count = 1,
        .state = core_state_name(succeeded ? CORE_DONE : CORE_FAILED),
        .reason = end->reason,
        .ended_at = scheduler_now(scheduler),
        .attempt = end->attempt,
        .runtime_s = duration(end->runtime_s),
        .report = rows_pack(end, &arena),
    };
    store(scheduler->db, &result);
    tg_arena_fini(&arena);
}

/* Its curves go to metrics.db, and only the latest values are stored with its result. */
static void take_last_word(struct scheduler *scheduler, uint64_t job, Triga__TaskEnd *end,
                           struct tg_arena *arena)
{
    end->progress->task = end->task;
    news_add_points(&scheduler->news, job, end->progress, scheduler_now(scheduler));
    end->progress = progress_copy_latest(end->progress, arena);
}

static void take_task_end(struct scheduler *scheduler, struct node *node, Triga__TaskEnd *end,
                          struct found_output *found)
{
    struct core_open_attempt open;
    uint64_t job = job_of(scheduler, node, end->attempt, &open);
    if (!job || open.attempt->superseded ||
        end->task - open.attempt->range.first >= open.attempt->range.count)
        return;

    if (!is_a_word(end->reason))
        end->reason = "error";
    struct tg_arena arena = {0};
    if (end->progress)
        take_last_word(scheduler, job, end, &arena);
    disown_bad_outputs(scheduler, job, end, found);
    struct core_result result = {
        .attempt = end->attempt,
        .task = end->task,
        .outcome = outcome_for_core(end),
        .reason = end->reason,
        .run_s = duration(end->runtime_s),
    };
    if (strcmp(end->reason, "signal") == 0 && end->exit_code == 128 + SIGTERM &&
        departures_suspect_end(scheduler, node))
        result.outcome = CORE_TASK_LOST;
    result.spares_node = strcmp(end->reason, "missing_environment") == 0; /* It is one user's. */

    /* The result has the time of all the pieces that went into it. */
    end->runtime_s = result.run_s + open.attempt->resumes_after_s;
    bool has_checkpoint = open.attempt->resumes_after_s > 0 || open.attempt->saved_s > 0;
    enum core_verdict verdict = core_task_ended(scheduler->core, scheduler_now(scheduler), &result);
    if (verdict == CORE_FINAL)
        store_report(scheduler, job, end, store_add_result);
    else if (verdict == CORE_IGNORED)
        store_report(scheduler, job, end, store_add_late_report);
    if (verdict == CORE_FINAL && has_checkpoint)
        store_drop_checkpoint(scheduler->db, job, end->task);
    struct node_progress *entry = node_find_progress(node, end->attempt);
    if (entry && entry->latest && entry->latest->task == end->task)
        entry->latest = NULL;
    tg_arena_fini(&arena);
    waiting_touch(&scheduler->waiting, job);
}

static void take_checkpoint(struct scheduler *scheduler, const struct node *node,
                            const Triga__Checkpoint *reported)
{
    struct core_open_attempt open;
    struct store_checkpoint checkpoint = {
        .job = job_of(scheduler, node, reported->attempt, &open),
        .task = reported->task,
        .manifest = reported->manifest,
        .size_bytes = reported->size_bytes,
        .saved_at = scheduler_now(scheduler),
        .attempt = reported->attempt,
        .saved_s = reported->run_s,
    };
    if (checkpoint.job && tg_digest_is_valid(checkpoint.manifest) &&
        core_task_saved(scheduler->core, checkpoint.attempt, checkpoint.task, checkpoint.saved_s))
        store_put_checkpoint(scheduler->db, &checkpoint);
}

static void take_attempt_end(struct scheduler *scheduler, struct node *node,
                             const Triga__AttemptEnd *reported)
{
    struct core_open_attempt open;
    struct core_attempt_end end = {
        .attempt = reported->attempt,
        .staging_s = duration(reported->stage_s),
        .load_s = duration(reported->load_s),
        .lost = reported->lost,
    };
    if (!job_of(scheduler, node, end.attempt, &open))
        return;
    if (end.lost)
        departures_suspect_end(scheduler, node);
    core_attempt_ended(scheduler->core, scheduler_now(scheduler), &end);
}

static void take_progress(struct scheduler *scheduler, struct node *node,
                          const Triga__Report__Running *running)
{
    struct core_open_attempt open;
    if (running->progress && job_of(scheduler, node, running->attempt, &open))
        running_take_progress(scheduler, node, &open, running->progress);
}

static void take_readings(struct scheduler *scheduler, struct node *node,
                          const Triga__Report *report)
{
    node_take_readings(node, report->readings, report->n_readings, scheduler_now(scheduler));
    scheduler->news.is_fresh = true;
    for (size_t i = 0; i < node->reading_count; i++) {
        const Triga__Reading *reading = node->readings[i];
        if (reading_find(report->readings, report->n_readings, reading->device))
            core_device_power(scheduler->core, node->id, reading->device, reading->power_w);
    }
}

int handle_report(struct scheduler *scheduler, struct call *call, struct tg_error *err)
{
    const Triga__Report *report = call->request->report;
    struct node *node = call->connection->node;
    if (!node)
        return tg_fail(err, EINVAL, "a node must join before it reports");
    core_node_heard(scheduler->core, scheduler_now(scheduler), node->id);
    if (report->node && join_update_node(scheduler, node, report->node, err) < 0)
        return -1;
    if (report->n_readings > 0)
        take_readings(scheduler, node, report);

    for (size_t i = 0; i < report->n_ready; i++)
        meeting_take_ready(scheduler, node, report->ready[i]);
    for (size_t i = 0; i < report->n_checkpoints; i++)
        take_checkpoint(scheduler, node, report->checkpoints[i]);
    struct found_output found = {0};
    for (size_t i = 0; i < report->n_tasks; i++)
        take_task_end(scheduler, node, report->tasks[i], &found);
    for (size_t i = 0; i < report->n_running; i++)
        take_progress(scheduler, node, report->running[i]);
    for (size_t i = 0; i < report->n_attempts; i++)
        take_attempt_end(scheduler, node, report->attempts[i]);
    if (report->node || report->n_tasks > 0 || report->n_attempts > 0)
        scheduler_settle(scheduler);

    CALL_REPLY(call, NOTHING, nothing, nothing);
    return CALL_DONE;
}
