#include "db/checkpoints.h"

#define FIELD(member) SQL_FIELD(struct store_checkpoint, member)
static const struct sql_field fields[] = {
    FIELD(job),      FIELD(task),    FIELD(manifest), FIELD(size_bytes),
    FIELD(saved_at), FIELD(attempt), FIELD(saved_s),  {0},
};

void store_put_checkpoint(struct sql *db, const struct store_checkpoint *checkpoint)
{
    sql_write(db,
              "REPLACE INTO checkpoints VALUES (:job, :task, :manifest, :size_bytes, :saved_at)",
              fields, checkpoint);
    sql_write(db, "UPDATE attempts SET saved_s = :saved_s WHERE id = :attempt", fields, checkpoint);
}

void store_drop_checkpoint(struct sql *db, uint64_t job, uint32_t task)
{
    sql_write(db, "DELETE FROM checkpoints WHERE job = :job AND task = :task", fields,
              &(struct store_checkpoint){.job = job, .task = task});
}

bool store_find_checkpoint(struct sql *db, uint64_t job, uint32_t task,
                           struct store_checkpoint *checkpoint, struct tg_arena *arena)
{
    *checkpoint = (struct store_checkpoint){.job = job, .task = task};
    return sql_first(sql_query(db, "SELECT * FROM checkpoints WHERE job = :job AND task = :task",
                               fields, checkpoint),
                     checkpoint, arena);
}

struct sql_rows *store_checkpoints(struct sql *db, uint64_t job)
{
    return sql_query(db, "SELECT * FROM checkpoints WHERE job = :job ORDER BY saved_at DESC",
                     fields, &(struct store_checkpoint){.job = job});
}
