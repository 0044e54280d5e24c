#include "db/jobs.h"

#define FIELD(member) SQL_FIELD(struct store_job, member)
static const struct sql_field job_fields[] = {
    FIELD(id),
    FIELD(uid),
    FIELD(user),
    FIELD(name),
    FIELD(kind),
    FIELD(command),
    FIELD(options),
    FIELD(signature),
    FIELD(size),
    FIELD(warm_key),
    FIELD(task_count),
    FIELD(priority),
    FIELD(priority_is_global),
    FIELD(most_running),
    FIELD(retries),
    FIELD(no_rerun),
    FIELD(checkpoints),
    FIELD(time_limit_s),
    FIELD(deadline_at),
    FIELD(range_s),
    FIELD(submitted_at),
    FIELD(roles),
    FIELD(cpus_per_sm),
    FIELD(started_at),
    FIELD(node),
    FIELD(device),
    FIELD(model),
    FIELD(attempts),
    FIELD(simulated_attempts),
    FIELD(done),
    FIELD(failed),
    FIELD(cancelled),
    FIELD(first_failed),
    FIELD(predicted_s),
    FIELD(runtime_s),
    FIELD(energy_j),
    FIELD(ended_at),
    FIELD(state),
    FIELD(reason),
    FIELD(held),
    FIELD(held_by_admin),
    FIELD(expired),
    {0},
};

struct spec_row {
    uint64_t job;
    struct sql_blob spec;
};

static const struct sql_field spec_fields[] = {
    SQL_FIELD(struct spec_row, job),
    SQL_FIELD(struct spec_row, spec),
    {0},
};

static const struct sql_field parent_fields[] = {
    SQL_FIELD(struct store_parent, job),
    SQL_FIELD(struct store_parent, parent),
    {0},
};

void store_add_job(struct sql *db, const struct store_job *job, struct sql_blob spec)
{
    sql_write(db,
              "INSERT INTO jobs (id, uid, user, name, kind, command, options, signature, size,"
              "  warm_key, task_count, priority, priority_is_global, retries, no_rerun,"
              "  checkpoints, time_limit_s, deadline_at, range_s, submitted_at, most_running,"
              "  roles, cpus_per_sm)"
              " VALUES (:id, :uid, :user, :name, :kind, :command, :options, :signature, :size,"
              "  :warm_key, :task_count, :priority, :priority_is_global, :retries, :no_rerun,"
              "  :checkpoints, :time_limit_s, :deadline_at, :range_s, :submitted_at,"
              "  :most_running, :roles, :cpus_per_sm)",
              job_fields, job);
    sql_write(db, "INSERT INTO specs VALUES (:job, :spec)", spec_fields,
              &(struct spec_row){job->id, spec});
}

void store_end_job(struct sql *db, uint64_t id, const char *state, const char *reason, double at)
{
    struct store_job job = {.id = id, .state = state, .reason = reason, .ended_at = at};
    sql_write(db,
              "UPDATE jobs SET state = :state, reason = nullif(:reason, ''), ended_at = :ended_at"
              " WHERE id = :id",
              job_fields, &job);
    sql_write(db, "DELETE FROM retries WHERE job = :id", job_fields, &job);
    sql_write(db, "DELETE FROM checkpoints WHERE job = :id", job_fields, &job);
}

bool store_find_job(struct sql *db, uint64_t id, struct store_job *job, struct tg_arena *arena)
{
    *job = (struct store_job){.id = id};
    return sql_first(
        sql_query(db, "SELECT * FROM jobs WHERE id = :id AND NOT expired & 4", job_fields, job),
        job, arena);
}

struct sql_blob store_find_spec(struct sql *db, uint64_t job, struct tg_arena *arena)
{
    struct spec_row row = {.job = job};
    sql_first(sql_query(db, "SELECT spec FROM specs WHERE job = :job", spec_fields, &row), &row,
              arena);
    return row.spec;
}

struct sql_rows *store_jobs(struct sql *db, uint64_t after)
{
    return sql_query(db, "SELECT * FROM jobs WHERE id > :id AND NOT expired & 4 ORDER BY id",
                     job_fields, &(struct store_job){.id = after});
}

struct sql_rows *store_unfinished_jobs(struct sql *db, uint64_t after)
{
    return sql_query(db,
                     "SELECT * FROM jobs INDEXED BY jobs_by_end"
                     " WHERE ended_at IS NULL AND id > :id ORDER BY id",
                     job_fields, &(struct store_job){.id = after});
}

struct sql_rows *store_unfinished_ids(struct sql *db, uint64_t after)
{
    return sql_query(db,
                     "SELECT id FROM jobs INDEXED BY jobs_by_end"
                     " WHERE ended_at IS NULL AND id > :id ORDER BY id",
                     job_fields, &(struct store_job){.id = after});
}

/* A restart reads these of every queued job, and each column adds to its time. */
#define FOR_THE_CORE                                                                               \
    "id, uid, kind, options, signature, size, warm_key, task_count, priority, priority_is_global," \
    " most_running, retries, no_rerun, checkpoints, time_limit_s, deadline_at, range_s,"           \
    " submitted_at, roles, cpus_per_sm, held, attempts, cancelled"

struct sql_rows *store_live_jobs(struct sql *db)
{
    return sql_query(db,
                     "SELECT " FOR_THE_CORE
                     " FROM jobs INDEXED BY jobs_by_end WHERE ended_at IS NULL"
                     " UNION ALL"
                     " SELECT " FOR_THE_CORE " FROM jobs WHERE +ended_at IS NOT NULL"
                     "  AND id IN (SELECT job FROM attempts WHERE ended_at IS NULL)"
                     " ORDER BY id",
                     job_fields, NULL);
}

void store_add_parent(struct sql *db, uint64_t job, uint64_t parent)
{
    sql_write(db, "INSERT OR IGNORE INTO parents VALUES (:job, :parent)", parent_fields,
              &(struct store_parent){job, parent});
}

uint64_t store_next_dependant(struct sql *db, uint64_t from)
{
    struct store_parent link = {.job = from};
    struct sql_rows *rows = sql_query(db, "SELECT job FROM parents WHERE job >= :job ORDER BY job",
                                      parent_fields, &link);
    return sql_first(rows, &link, NULL) ? link.job : UINT64_MAX;
}

struct sql_rows *store_parents(struct sql *db, uint64_t job)
{
    return sql_query(db, "SELECT * FROM parents WHERE job = :job", parent_fields,
                     &(struct store_parent){.job = job});
}
