#include "db/results.h"

#include <string.h>

#define FIELD(member) SQL_FIELD(struct store_result, member)
static const struct sql_field fields[] = {
    FIELD(job),      FIELD(task),    FIELD(count),     FIELD(state),  FIELD(reason),
    FIELD(ended_at), FIELD(attempt), FIELD(runtime_s), FIELD(report), {0},
};

static void insert(struct sql *db, const struct store_result *result)
{
    sql_write(db,
              "INSERT INTO results VALUES (:job, :task, :count, :state, nullif(:reason, ''),"
              "  :ended_at, nullif(:attempt, 0), :runtime_s, :report)",
              fields, result);
}

void store_add_result(struct sql *db, const struct store_result *result)
{
    insert(db, result);
    sql_write(
        db,
        "UPDATE jobs SET"
        "  done = done + :count * (:state = 'done'),"
        "  failed = failed + :count * (:state = 'failed'),"
        "  cancelled = cancelled + :count * (:state = 'cancelled'),"
        "  first_failed = iif(:state != 'failed' OR first_failed < :task, first_failed, :task),"
        "  runtime_s = coalesce(runtime_s + :runtime_s, runtime_s, :runtime_s)"
        " WHERE id = :job",
        fields, result);
}

static void insert_part(struct sql *db, struct store_result whole, uint32_t first, uint32_t end)
{
    whole.task = first;
    whole.count = end - first;
    if (whole.count > 0)
        insert(db, &whole);
}

void store_add_late_report(struct sql *db, const struct store_result *late)
{
    struct tg_arena arena = {0};
    struct store_result row;
    if (store_find_result(db, late->job, late->task, &row, &arena) && row.attempt == 0 &&
        strcmp(row.state, "failed") != 0) {
        sql_write(db, "DELETE FROM results WHERE job = :job AND task = :task", fields, &row);
        insert_part(db, row, row.task, late->task);
        insert_part(db, row, late->task + 1, row.task + row.count);

        row.attempt = late->attempt;
        row.runtime_s = late->runtime_s;
        row.report = late->report;
        insert_part(db, row, late->task, late->task + 1);
        sql_write(db,
                  "UPDATE jobs SET runtime_s = coalesce(runtime_s, 0) + :runtime_s WHERE id = :job",
                  fields, late);
    }
    tg_arena_fini(&arena);
}

/* Makes sure that no row covers both the task and the one before. */
static void split_at(struct sql *db, uint64_t job, uint32_t task)
{
    struct tg_arena arena = {0};
    struct store_result row;
    if (store_find_result(db, job, task, &row, &arena) && row.task < task) {
        sql_write(db, "DELETE FROM results WHERE job = :job AND task = :task", fields, &row);
        insert_part(db, row, row.task, task);
        insert_part(db, row, task, row.task + row.count);
    }
    tg_arena_fini(&arena);
}

void store_forget_results(struct sql *db, uint64_t job, uint32_t task, uint32_t count)
{
    struct store_result tasks = {.job = job, .task = task, .count = count};
    split_at(db, job, task);
    split_at(db, job, task + count);
    sql_write(db,
              "DELETE FROM results WHERE job = :job AND task >= :task AND task < :task + :count",
              fields, &tasks);
    sql_write(db,
              "DELETE FROM retries WHERE job = :job AND task >= :task AND task < :task + :count",
              fields, &tasks);
}

struct sql_rows *store_results(struct sql *db, uint64_t job, uint32_t task)
{
    return sql_query(db,
                     "SELECT * FROM results WHERE job = :job AND task + count > :task"
                     " AND task >= coalesce("
                     "  (SELECT max(task) FROM results WHERE job = :job AND task <= :task), 0)"
                     " ORDER BY task",
                     fields, &(struct store_result){.job = job, .task = task});
}

bool store_find_result(struct sql *db, uint64_t job, uint32_t task, struct store_result *result,
                       struct tg_arena *arena)
{
    return sql_first(store_results(db, job, task), result, arena) && result->task <= task;
}

#undef FIELD
#define FIELD(member) SQL_FIELD(struct store_retry, member)
static const struct sql_field retry_fields[] = {
    FIELD(job),        FIELD(task),    FIELD(failures),   FIELD(losses),
    FIELD(avoid_node), FIELD(attempt), FIELD(not_before), FIELD(evictions),
    FIELD(ran_s),      FIELD(work_s),  FIELD(work_on),    {0},
};

void store_put_retry(struct sql *db, const struct store_retry *retry)
{
    sql_write(db,
              "REPLACE INTO retries (job, task, failures, losses, avoid_node, attempt, not_before,"
              "  evictions, ran_s, work_s, work_on)"
              " VALUES (:job, :task, :failures, :losses, :avoid_node, :attempt, :not_before,"
              "  :evictions, :ran_s, :work_s, :work_on)",
              retry_fields, retry);
}

struct sql_rows *store_retries(struct sql *db, uint64_t job)
{
    return sql_query(db, "SELECT * FROM retries WHERE job = :job ORDER BY task", retry_fields,
                     &(struct store_retry){.job = job});
}
