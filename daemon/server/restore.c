/* restore.c - the one way that a core comes to be: at start-up, and after a failed commit. */
#include "daemon/server/scheduler.h"

#include <inttypes.h>
#include <math.h>

#include "common/clock.h"
#include "common/macros.h"
#include "daemon/core/inspect.h"
#include "daemon/core/restore.h"
#include "daemon/server/access/users.h"
#include "daemon/server/learning/policy_stack.h"
#include "daemon/server/learning/refit.h"
#include "daemon/server/rows.h"
#include "db/expiry.h"
#include "db/results.h"

static int restore_history(struct scheduler *scheduler, struct tg_error *err)
{
    struct store_attempt row;
    struct sql_rows *rows = store_history(scheduler->db, STORE_HISTORY_RECORDS);
    while (SQL_NEXT(rows, &row)) {
        struct cost_record record;
        if (rows_to_record(&row, &record, err) < 0)
            return tg_fail_within(err, "attempt %" PRIu64, row.id);
        core_learn(scheduler->core, &record);
    }
    return 0;
}

static int restore_nodes(struct scheduler *scheduler, struct tg_error *err)
{
    struct store_node row;
    struct sql_rows *rows = store_nodes(scheduler->db);
    while (SQL_NEXT(rows, &row)) {
        if (!node_put(&scheduler->nodes, scheduler->core, scheduler_now(scheduler), &row, err))
            return tg_fail_within(err, "node %s", row.name);
        if (row.lost)
            core_restore_lost_node(scheduler->core, row.id);
    }
    return 0;
}

static void restore_tasks(struct scheduler *scheduler, uint64_t job)
{
    struct store_result result;
    struct sql_rows *rows = store_results(scheduler->db, job, 0);
    while (SQL_NEXT(rows, &result))
        core_restore_ended(scheduler->core, job, (struct core_range){result.task, result.count},
                           rows_state(result.state), result.reason);

    struct store_retry row;
    rows = store_retries(scheduler->db, job);
    while (SQL_NEXT(rows, &row)) {
        struct core_retry retry = {
            .task = row.task,
            .failures = row.failures,
            .losses = row.losses,
            .avoid_node = row.avoid_node,
            .attempt = row.attempt,
            .not_before = row.not_before,
            .evictions = row.evictions,
            .saved = {row.ran_s, row.work_s, row.work_on},
        };
        core_restore_retry(scheduler->core, job, &retry);
    }
}

static int admit_job(struct scheduler *scheduler, const struct store_job *row,
                     const core_job_ids *parents, struct tg_error *err)
{
    struct tg_arena arena = {0};
    struct core_job job;
    int status = rows_to_job(row, &job, &arena, err);
    if (status == 0) {
        job.after = parents->items;
        job.after_count = parents->count;
        status = core_restore_job(scheduler->core, &job, err);
    }
    tg_arena_fini(&arena);
    return status;
}

static int restore_job(struct scheduler *scheduler, const struct store_job *row,
                       bool may_have_parents, struct tg_error *err)
{
    core_job_ids parents = {0};
    if (may_have_parents) {
        struct store_parent link;
        struct sql_rows *rows = store_parents(scheduler->db, row->id);
        while (SQL_NEXT(rows, &link))
            TG_PUSH(&parents, link.parent);
    }
    int status = admit_job(scheduler, row, &parents, err);
    TG_ARRAY_FREE(&parents);
    if (status < 0)
        return tg_fail_within(err, "job %" PRIu64, row->id);
    if (row->attempts > 0 || row->cancelled > 0)
        restore_tasks(scheduler, row->id);
    return 0;
}

int scheduler_restore_job(struct scheduler *scheduler, const struct store_job *row,
                          struct tg_error *err)
{
    return restore_job(scheduler, row, true, err);
}

/* Most jobs have no parents, and a query for each would be a good part of a restart. */
static int restore_jobs(struct scheduler *scheduler, struct tg_error *err)
{
    uint64_t next_dependant = 0;
    struct store_job row = {0};
    struct sql_rows *rows = store_live_jobs(scheduler->db);
    while (SQL_NEXT(rows, &row)) {
        if (next_dependant < row.id)
            next_dependant = store_next_dependant(scheduler->db, row.id);
        if (restore_job(scheduler, &row, row.id == next_dependant, err) < 0)
            return -1;
    }
    return 0;
}

static int restore_attempts(struct scheduler *scheduler, struct tg_error *err)
{
    struct store_attempt row;
    struct sql_rows *rows = store_open_attempts(scheduler->db);
    while (SQL_NEXT(rows, &row)) {
        struct tg_arena arena = {0};
        struct core_attempt attempt = rows_to_attempt(&row, &arena);
        int status =
            core_restore_attempt(scheduler->core, &attempt, row.ended_tasks, row.run_s, err);
        tg_arena_fini(&arena);
        if (status < 0)
            return tg_fail_within(err, "attempt %" PRIu64, row.id);
    }
    return 0;
}

static void create_core(struct scheduler *scheduler)
{
    struct core_config config = core_default_config();
    config.cost = scheduler->cost;
    config.policy = scheduler->policy;
    config.explains_starts = true;
    config.is_live = true;
    config.node_timeout_s = scheduler->config->node_timeout_s;
    config.wait_bound_s = scheduler->config->wait_bound_s;
    config.move_cost_s = scheduler->config->move_cost_s;
    config.guards_every_policy = true;
    config.share_half_life_s = scheduler->config->sharing.half_life_s;
    config.share_tolerance = scheduler->config->sharing.tolerance;
    config.quarantine_s = scheduler->config->sharing.quarantine_s;
    config.energy_weight = scheduler->config->energy_weight;
    config.deadline_headroom = scheduler->config->deadline_headroom;
    config.placement = CORE_PLACE_PACKED;

    /* Counting on from the clock, in microseconds, keeps ids unique even when the database is an
     * old backup or a new one, and agents still hold attempts that it has never heard of. */
    config.first_attempt_id =
        TG_MAX(scheduler->marks.last_attempt + 1, (uint64_t)(scheduler_now(scheduler) * 1e6));
    scheduler->core = core_create(&config);
}

void scheduler_forget(struct scheduler *scheduler)
{
    core_destroy(scheduler->core);
    policy_destroy(scheduler->policy);
    cost_model_destroy(scheduler->cost);
    node_table_fini(&scheduler->nodes);
    sharing_fini(&scheduler->sharing);
    scheduler->core = NULL;
    scheduler->policy = NULL;
    scheduler->cost = NULL;
}

int scheduler_restore(struct scheduler *scheduler, struct tg_error *err)
{
    scheduler_forget(scheduler);
    users_load(scheduler->db);
    double before = scheduler_now(scheduler);
    scheduler->marks = store_read_marks(scheduler->db);
    scheduler->marks.clock = fmax(scheduler->marks.clock, before);
    scheduler->clock_read_s = tg_monotonic_s();
    scheduler_advance_clock(scheduler);

    scheduler->policy = policy_stack_load(scheduler, err);
    if (!scheduler->policy)
        return -1;
    scheduler->cost = refit_load_model();
    create_core(scheduler);
    sharing_restore_usage(scheduler);
    if (restore_history(scheduler, err) < 0 || restore_nodes(scheduler, err) < 0 ||
        restore_jobs(scheduler, err) < 0 || restore_attempts(scheduler, err) < 0)
        return tg_fail_within(err, "%s is damaged", STORE_FILE_NAME);

    sharing_restore_reservations(scheduler);
    sharing_apply(scheduler);
    scheduler_advance_clock(scheduler);
    core_restore_finish(scheduler->core, scheduler_now(scheduler));
    scheduler->pass_due = true;
    return sql_commit(scheduler->db, err); /* Nothing was written; this reports a failed read. */
}
