#include "daemon/server/handlers/evictions.h"

#include <inttypes.h>
#include <math.h>

#include "common/macros.h"
#include "common/units.h"
#include "db/checkpoints.h"

enum {
    SEARCHED_ATTEMPTS = 20
};

/* For an eviction that makes room for another job, the phrase follows that job's id. */
static const struct {
    const char *reason;
    const char *phrase;
} causes[] = {
    {"drain", "because its node was drained"},
    {"node_ending", "because its node was about to end"},
    {"faster_device", "to move to a device where it should end sooner"},
    {"priority", "which has a higher priority"},
    {"reservation", "for which the room was held"},
    {"fair_share", "whose user is behind their share"},
    {"deadline", "which would have missed its deadline"},
    {"gave_way", "since it was a spare member of its gang"},
    {"shorter_job", "which is much shorter"},
};

static uint64_t other_job(const struct store_attempt *row)
{
    return row->evicted_for == row->job ? 0 : row->evicted_for;
}

void evictions_describe(struct call *call, const struct store_attempt *row,
                        Triga__JobDetails__Attempt *attempt)
{
    /* The stored time of a resumed task is that of all its pieces. */
    if (row->resume_s > 0)
        attempt->run_s = fmax(row->ended_at - row->started_at - row->resume_s, 0);
    if (row->stop_s > 0)
        attempt->run_s = row->saved_s + row->lost_s;
    if (!row->evicted)
        return;
    attempt->evicted = tg_arena_strdup(&call->arena, row->evicted);
    attempt->evicted_for = other_job(row);
    if (row->ending && row->ended_tasks == 0 && strcmp(row->ending, "cut") == 0)
        attempt->end = "evicted";
}

void evictions_add_checkpoint(struct scheduler *scheduler, const struct target *target,
                              Triga__JobDetails *details)
{
    struct store_checkpoint checkpoint;
    struct sql_rows *rows = store_checkpoints(scheduler->db, target->job.id);
    while (details->checkpoint_at == 0 && SQL_NEXT(rows, &checkpoint)) {
        if (!target_is_among(target, checkpoint.task, 1))
            continue;
        details->checkpoint_at = checkpoint.saved_at;
        details->checkpoint_bytes = checkpoint.size_bytes;
    }
    sql_stop(rows);
}

static void explain(const struct store_attempt *row, double now, struct tg_buffer *text)
{
    const char *phrase = NULL;
    for (size_t i = 0; i < TG_COUNT(causes); i++)
        if (strcmp(causes[i].reason, row->evicted) == 0)
            phrase = causes[i].phrase;

    tg_buffer_printf(text, " It was %s %s ago", row->ending ? "evicted" : "told to give way",
                     tg_duration_text(now - row->evicted_at).text);
    if (other_job(row))
        tg_buffer_printf(text, " for job %" PRIu64 "%s", other_job(row), phrase ? "," : "");
    if (phrase)
        tg_buffer_printf(text, " %s", phrase);
    tg_buffer_printf(text, ". That spends no retry.");
}

void evictions_explain(struct scheduler *scheduler, const struct target *target,
                       struct tg_buffer *text)
{
    struct store_attempt row;
    struct sql_rows *rows = store_attempts_of_job(scheduler->db, target->job.id);
    for (size_t i = 0; i < SEARCHED_ATTEMPTS && SQL_NEXT(rows, &row); i++) {
        if (row.evicted && target_is_among(target, row.first_task, row.task_count)) {
            explain(&row, scheduler_now(scheduler), text);
            break;
        }
    }
    sql_stop(rows);
}
