#include "db/expiry.h"

#include "common/macros.h"

#define FIELD(member) SQL_FIELD(struct store_kept_job, member)
static const struct sql_field job_fields[] = {
    FIELD(id), FIELD(ended_at), FIELD(uid), FIELD(expired), FIELD(needed), {0},
};

#define IS_NEEDED                                                                          \
    "(ended_at IS NULL OR id IN (SELECT job FROM attempts WHERE ended_at IS NULL)"         \
    " OR EXISTS (SELECT 1 FROM parents CROSS JOIN jobs AS child ON child.id = parents.job" \
    "  WHERE parent = jobs.id AND child.ended_at IS NULL))"

struct sql_rows *store_kept_jobs(struct sql *db)
{
    return sql_query(db,
                     "SELECT id, ended_at, uid, expired, " IS_NEEDED " AS needed FROM jobs"
                     " WHERE NOT expired & 4 ORDER BY needed DESC, ended_at DESC, id DESC",
                     job_fields, NULL);
}

void store_expire(struct sql *db, uint64_t job, uint32_t bits)
{
    sql_write(db,
              "UPDATE jobs SET expired = expired | :expired,"
              "  command = iif(:expired & 4, '', command)"
              " WHERE id = :id AND NOT " IS_NEEDED,
              job_fields, &(struct store_kept_job){.id = job, .expired = bits});
}

struct moment {
    double at;
    uint32_t later_attempts;
};

static const struct sql_field moment_fields[] = {
    SQL_FIELD(struct moment, at),
    SQL_FIELD(struct moment, later_attempts),
    {0},
};

bool store_trusts_ages(struct sql *db, double now)
{
    struct moment moment = {.at = now};
    return sql_first(sql_query(db,
                               "SELECT :at AS at FROM cluster"
                               " WHERE :at BETWEEN leapt_at + 86400 AND clock + 86400",
                               moment_fields, &moment),
                     &moment, NULL);
}

double store_history_start(struct sql *db)
{
    struct moment start = {.later_attempts = STORE_HISTORY_RECORDS - 1};
    sql_first(sql_query(db,
                        "SELECT ended_at AS at FROM attempts WHERE ended_at IS NOT NULL"
                        " ORDER BY ended_at DESC LIMIT 1 OFFSET :later_attempts",
                        moment_fields, &start),
              &start, NULL);
    return start.at;
}

struct sql_rows *store_jobs_to_purge(struct sql *db, double history_start)
{
    return sql_query(db,
                     "SELECT id, ended_at >= :ended_at OR EXISTS (SELECT 1 FROM attempts"
                     "   WHERE job = jobs.id AND +ended_at >= :ended_at) AS needed"
                     " FROM jobs INDEXED BY jobs_expired"
                     " WHERE expired & 4 AND (NOT needed OR id IN (SELECT job FROM specs))",
                     job_fields, &(struct store_kept_job){.ended_at = history_start});
}

struct purge {
    uint64_t job;
    uint64_t most;
};

static const struct sql_field purge_fields[] = {
    SQL_FIELD(struct purge, job),
    SQL_FIELD(struct purge, most),
    {0},
};

/* In order. The spec goes last, so a job that has one is known to have rows left. */
static const char *const detail_purges[] = {
    "DELETE FROM results WHERE job = :job"
    " AND task IN (SELECT task FROM results WHERE job = :job LIMIT :most)",
    "DELETE FROM parents WHERE job = :job"
    " AND parent IN (SELECT parent FROM parents WHERE job = :job LIMIT :most)",
    "DELETE FROM parents WHERE parent = :job"
    " AND job IN (SELECT job FROM parents WHERE parent = :job LIMIT :most)",
    "DELETE FROM meetings WHERE job = :job",
    "DELETE FROM specs WHERE job = :job",
};

static const char *const history_purges[] = {
    "DELETE FROM attempts WHERE id IN (SELECT id FROM attempts WHERE job = :job LIMIT :most)",
    "DELETE FROM jobs WHERE id = :job",
};

static bool run_purges(struct sql *db, const char *const *purges, size_t count, uint64_t job,
                       int64_t *rows_left)
{
    for (size_t i = 0; i < count; i++) {
        if (*rows_left <= 0)
            return false;
        sql_write(db, purges[i], purge_fields, &(struct purge){job, (uint64_t)*rows_left});
        *rows_left -= sql_rows_changed(db);
    }
    return true;
}

bool store_purge(struct sql *db, uint64_t job, bool with_history, int64_t *rows_left)
{
    struct store_kept_job row = {.id = job};
    if (!sql_first(
            sql_query(db, "SELECT id FROM jobs WHERE id = :id AND expired & 4", job_fields, &row),
            &row, NULL))
        return true;
    if (!run_purges(db, detail_purges, TG_COUNT(detail_purges), job, rows_left))
        return false;
    return !with_history ||
           run_purges(db, history_purges, TG_COUNT(history_purges), job, rows_left);
}
