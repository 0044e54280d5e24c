#include "db/holds.h"

static const struct sql_field fields[] = {
    SQL_FIELD(struct store_job, id),
    SQL_FIELD(struct store_job, uid),
    SQL_FIELD(struct store_job, held),
    {0},
};

void store_hold_job(struct sql *db, uint64_t id, bool held)
{
    sql_write(db, "UPDATE jobs SET held = :held WHERE id = :id", fields,
              &(struct store_job){.id = id, .held = held});
}

struct sql_rows *store_held_jobs(struct sql *db, uint64_t after)
{
    return sql_query(db,
                     "SELECT id, uid FROM jobs INDEXED BY jobs_held"
                     " WHERE held AND ended_at IS NULL AND id > :id ORDER BY id",
                     fields, &(struct store_job){.id = after});
}
