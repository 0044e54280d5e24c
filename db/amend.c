#include "db/amend.h"

#define FIELD(member) SQL_FIELD(struct store_job, member)
static const struct sql_field fields[] = {
    FIELD(id),           FIELD(uid),
    FIELD(held),         FIELD(held_by_admin),
    FIELD(priority),     FIELD(priority_is_global),
    FIELD(time_limit_s), {0},
};

void store_amend_job(struct sql *db, const struct store_job *job)
{
    sql_write(db,
              "UPDATE jobs SET held = :held, held_by_admin = :held_by_admin, priority = :priority,"
              "  priority_is_global = :priority_is_global, time_limit_s = :time_limit_s"
              " WHERE id = :id",
              fields, job);
}

struct sql_rows *store_held_jobs(struct sql *db, uint64_t after)
{
    return sql_query(db,
                     "SELECT id, uid FROM jobs INDEXED BY jobs_held"
                     " WHERE held AND ended_at IS NULL AND id > :id ORDER BY id",
                     fields, &(struct store_job){.id = after});
}

void store_reopen_job(struct sql *db, uint64_t id)
{
    /* If its log had expired, it is to have a new one. */
    sql_write(db,
              "UPDATE jobs SET state = NULL, reason = NULL, ended_at = NULL, expired = 0,"
              "  (done, failed, cancelled, first_failed) = (SELECT"
              "    coalesce(sum(count) FILTER (WHERE r.state = 'done'), 0),"
              "    coalesce(sum(count) FILTER (WHERE r.state = 'failed'), 0),"
              "    coalesce(sum(count) FILTER (WHERE r.state = 'cancelled'), 0),"
              "    min(task) FILTER (WHERE r.state = 'failed')"
              "   FROM results AS r WHERE job = :id)"
              " WHERE id = :id",
              fields, &(struct store_job){.id = id});
}
