/* restore.c - the one way that a core comes to be: at start-up, and after a failed commit. */
#include "daemon/server/cluster.h"

#include <inttypes.h>
#include <math.h>

#include "common/clock.h"
#include "common/macros.h"
#include "daemon/core/restore.h"
#include "daemon/server/rows.h"
#include "db/results.h"

enum {
    HISTORY_RECORDS = 100000
}; /* bounds the time of a restart */

static int restore_history(struct cluster *cluster, struct tg_error *err)
{
    struct store_attempt row;
    struct sql_rows *rows = store_history(cluster->db, HISTORY_RECORDS);
    while (SQL_NEXT(rows, &row)) {
        struct cost_record record;
        if (rows_to_record(&row, &record, err) < 0)
            return tg_fail_within(err, "attempt %" PRIu64, row.id);
        cluster->cost->observe(cluster->cost, &record);
    }
    return 0;
}

static int restore_nodes(struct cluster *cluster, struct tg_error *err)
{
    struct store_node row;
    struct sql_rows *rows = store_nodes(cluster->db);
    while (SQL_NEXT(rows, &row)) {
        if (!node_put(&cluster->nodes, cluster->core, cluster_now(cluster), &row, err))
            return tg_fail_within(err, "node %s", row.name);
        if (row.lost)
            core_restore_lost_node(cluster->core, row.id);
    }
    return 0;
}

static void restore_tasks(struct cluster *cluster, uint64_t job)
{
    struct store_result result;
    struct sql_rows *rows = store_results(cluster->db, job, 0);
    while (SQL_NEXT(rows, &result))
        core_restore_ended(cluster->core, job, (struct core_range){result.task, result.count},
                           rows_state(result.state), result.reason);

    struct store_retry row;
    rows = store_retries(cluster->db, job);
    while (SQL_NEXT(rows, &row)) {
        struct core_retry retry = {
            .task = row.task,
            .failures = row.failures,
            .losses = row.losses,
            .avoid_node = row.avoid_node,
            .attempt = row.attempt,
            .not_before = row.not_before,
        };
        core_restore_retry(cluster->core, job, &retry);
    }
}

static int restore_job(struct cluster *cluster, const struct store_job *row, struct tg_error *err)
{
    TG_ARRAY(uint64_t) parents = {0};
    struct store_parent link;
    struct sql_rows *rows = store_parents(cluster->db, row->id);
    while (SQL_NEXT(rows, &link))
        TG_PUSH(&parents, link.parent);

    struct tg_arena arena = {0};
    struct core_job job;
    int status = rows_to_job(row, &job, &arena, err);
    if (status == 0) {
        job.after = parents.items;
        job.after_count = parents.count;
        status = core_restore_job(cluster->core, &job, err);
    }
    tg_arena_fini(&arena);
    TG_ARRAY_FREE(&parents);
    return status;
}

static int restore_jobs(struct cluster *cluster, struct tg_error *err)
{
    struct store_job row;
    struct sql_rows *rows = store_live_jobs(cluster->db);
    while (SQL_NEXT(rows, &row)) {
        if (restore_job(cluster, &row, err) < 0)
            return tg_fail_within(err, "job %" PRIu64, row.id);
        if (row.attempts > 0 || row.cancelled > 0)
            restore_tasks(cluster, row.id);
    }
    return 0;
}

static int restore_attempts(struct cluster *cluster, struct tg_error *err)
{
    struct store_attempt row;
    struct sql_rows *rows = store_open_attempts(cluster->db);
    while (SQL_NEXT(rows, &row)) {
        struct tg_arena arena = {0};
        struct core_attempt attempt = rows_to_attempt(&row, &arena);
        int status = core_restore_attempt(cluster->core, &attempt, row.ended_tasks, row.run_s, err);
        tg_arena_fini(&arena);
        if (status < 0)
            return tg_fail_within(err, "attempt %" PRIu64, row.id);
    }
    return 0;
}

static void create_core(struct cluster *cluster)
{
    struct core_config config = core_default_config();
    config.cost = cluster->cost;
    config.policy = cluster->policy;
    config.node_timeout_s = cluster->config->node_timeout_s;
    config.wait_bound_s = cluster->config->wait_bound_s;

    /* Counting on from the clock, in microseconds, keeps ids unique even when the database is an
     * old backup or a new one, and agents still hold attempts that it has never heard of. */
    config.first_attempt_id =
        TG_MAX(cluster->marks.last_attempt + 1, (uint64_t)(cluster_now(cluster) * 1e6));
    cluster->core = core_create(&config);
}

void cluster_forget(struct cluster *cluster)
{
    core_destroy(cluster->core);
    policy_destroy(cluster->policy);
    cost_model_destroy(cluster->cost);
    node_table_fini(&cluster->nodes);
    cluster->core = NULL;
    cluster->policy = NULL;
    cluster->cost = NULL;
}

int cluster_restore(struct cluster *cluster, struct tg_error *err)
{
    cluster_forget(cluster);
    double before = cluster_now(cluster);
    cluster->marks = store_read_marks(cluster->db);
    cluster->marks.clock = fmax(cluster->marks.clock, before);
    cluster->clock_read_s = tg_monotonic_s();
    cluster_advance_clock(cluster);

    cluster->policy = policy_create(cluster->config->policy, err);
    if (!cluster->policy)
        return -1;
    cluster->cost = cost_history_create();
    create_core(cluster);
    if (restore_history(cluster, err) < 0 || restore_nodes(cluster, err) < 0 ||
        restore_jobs(cluster, err) < 0 || restore_attempts(cluster, err) < 0)
        return tg_fail_within(err, "%s is damaged", STORE_FILE_NAME);

    cluster_advance_clock(cluster);
    core_restore_finish(cluster->core, cluster_now(cluster));
    cluster->pass_due = true;
    return sql_commit(cluster->db, err); /* Nothing was written; this reports a failed read. */
}
