#include "db/attempts.h"

#define FIELD(member) SQL_FIELD(struct store_attempt, member)
static const struct sql_field fields[] = {
    FIELD(id),
    FIELD(job),
    FIELD(first_task),
    FIELD(task_count),
    FIELD(option),
    FIELD(node),
    FIELD(node_name),
    FIELD(cpu_milli),
    FIELD(memory_bytes),
    FIELD(devices),
    FIELD(device_milli),
    FIELD(device),
    FIELD(model),
    FIELD(simulated),
    FIELD(started_at),
    FIELD(predicted_s),
    FIELD(hand_back_s),
    FIELD(grounds),
    FIELD(stopping),
    FIELD(superseded),
    FIELD(ready),
    FIELD(evicted),
    FIELD(evicted_for),
    FIELD(evicted_at),
    FIELD(saved_s),
    FIELD(ended_at),
    FIELD(ending),
    FIELD(ended_tasks),
    FIELD(run_s),
    FIELD(staging_s),
    FIELD(load_s),
    FIELD(energy_j),
    FIELD(stop_s),
    FIELD(lost_s),
    FIELD(resume_s),
    FIELD(speed),
    FIELD(uid),
    FIELD(job_task_count),
    FIELD(signature),
    FIELD(size),
    FIELD(time_limit_s),
    FIELD(submitted_at),
    {0},
};

void store_open_attempt(struct sql *db, const struct store_attempt *attempt)
{
    sql_write(db,
              "INSERT INTO attempts (id, job, first_task, task_count, option, node, cpu_milli,"
              "  memory_bytes, devices, device_milli, device, model, simulated, started_at,"
              "  predicted_s, hand_back_s, grounds)"
              " VALUES (:id, :job, :first_task, :task_count, :option, :node, :cpu_milli,"
              "  :memory_bytes, :devices, :device_milli, :device, :model, :simulated, :started_at,"
              "  :predicted_s, :hand_back_s, :grounds)",
              fields, attempt);

    /* A job of one task shows where it ran last. */
    sql_write(db,
              "UPDATE jobs SET"
              "  started_at = coalesce(started_at, :started_at),"
              "  node = iif(task_count > 1 AND node != :node_name, '', :node_name),"
              "  device = iif(task_count > 1 AND device != :device, '', :device),"
              "  model = iif(task_count > 1 AND model != :model, '', :model),"
              "  attempts = attempts + 1,"
              "  simulated_attempts = simulated_attempts + :simulated,"
              "  predicted_s = coalesce(predicted_s, :predicted_s * task_count)"
              " WHERE id = :job",
              fields, attempt);
}

void store_stop_attempt(struct sql *db, uint64_t id, bool superseded)
{
    sql_write(db,
              "UPDATE attempts SET stopping = 1, superseded = superseded OR :superseded"
              " WHERE id = :id",
              fields, &(struct store_attempt){.id = id, .superseded = superseded});
}

void store_evict_attempt(struct sql *db, const struct store_attempt *attempt)
{
    sql_write(db,
              "UPDATE attempts SET evicted = :evicted, evicted_for = :evicted_for,"
              "  evicted_at = :evicted_at WHERE id = :id",
              fields, attempt);
}

void store_close_attempt(struct sql *db, const struct store_attempt *attempt)
{
    sql_write(db,
              "UPDATE attempts SET ended_at = :ended_at, ending = :ending,"
              "  ended_tasks = :ended_tasks, run_s = :run_s, staging_s = :staging_s,"
              "  load_s = :load_s, energy_j = :energy_j, speed = :speed,"
              "  stop_s = :stop_s, lost_s = :lost_s, resume_s = :resume_s"
              " WHERE id = :id",
              fields, attempt);
    sql_write(db, "UPDATE jobs SET energy_j = energy_j + :energy_j WHERE id = :job", fields,
              attempt);
}

bool store_find_attempt(struct sql *db, uint64_t id, struct store_attempt *attempt,
                        struct tg_arena *arena)
{
    *attempt = (struct store_attempt){.id = id};
    return sql_first(sql_query(db, "SELECT * FROM attempts WHERE id = :id", fields, attempt),
                     attempt, arena);
}

struct sql_rows *store_open_attempts(struct sql *db)
{
    /* Of two columns with one name, the later fills the field. */
    return sql_query(db,
                     "SELECT a.*, count(r.task) AS ended_tasks, total(r.runtime_s) AS run_s"
                     " FROM attempts AS a INDEXED BY attempts_by_end"
                     " LEFT JOIN results AS r ON r.job = a.job"
                     "  AND r.task BETWEEN a.first_task AND a.first_task + a.task_count - 1"
                     "  AND r.attempt = a.id AND r.state = 'done'"
                     " WHERE a.ended_at IS NULL GROUP BY a.id ORDER BY a.id",
                     fields, NULL);
}

struct sql_rows *store_attempts_of_job(struct sql *db, uint64_t job)
{
    return sql_query(db, "SELECT * FROM attempts WHERE job = :job ORDER BY id DESC", fields,
                     &(struct store_attempt){.job = job});
}

bool store_find_latest_attempt(struct sql *db, uint64_t job, const uint32_t *task,
                               struct store_attempt *attempt, struct tg_arena *arena)
{
    *attempt =
        (struct store_attempt){.job = job, .first_task = task ? *task : 0, .task_count = !!task};
    return sql_first(
        sql_query(db,
                  "SELECT * FROM attempts WHERE job = :job AND (:task_count = 0"
                  "  OR :first_task BETWEEN first_task AND first_task + task_count - 1)"
                  " ORDER BY id DESC LIMIT 1",
                  fields, attempt),
        attempt, arena);
}

struct sql_rows *store_history(struct sql *db, uint32_t latest)
{
    return sql_query(
        db,
        "SELECT a.*, uid, jobs.task_count AS job_task_count, signature, size,"
        "  time_limit_s, submitted_at"
        " FROM attempts AS a CROSS JOIN jobs ON jobs.id = a.job"
        " WHERE a.ended_at >= coalesce(("
        "  SELECT ended_at FROM attempts WHERE ended_at IS NOT NULL AND :task_count > 0"
        "  ORDER BY ended_at DESC LIMIT 1 OFFSET :task_count - 1), 0)"
        " ORDER BY a.ended_at, a.id",
        fields, &(struct store_attempt){.task_count = latest});
}
