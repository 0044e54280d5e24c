#include "db/meetings.h"

#define FIELD(member) SQL_FIELD(struct store_meeting, member)
static const struct sql_field meeting_fields[] = {
    FIELD(job), FIELD(host), FIELD(port), FIELD(is_open), FIELD(secret), {0},
};

static const struct sql_field member_fields[] = {
    SQL_FIELD(struct store_member, attempt),
    SQL_FIELD(struct store_member, job),
    SQL_FIELD(struct store_member, rank),
    {0},
};

struct store_meeting store_find_meeting(struct sql *db, uint64_t job, struct tg_arena *arena)
{
    struct store_meeting meeting = {.job = job};
    sql_first(sql_query(db, "SELECT * FROM meetings WHERE job = :job", meeting_fields, &meeting),
              &meeting, arena);
    return meeting;
}

void store_put_meeting(struct sql *db, const struct store_meeting *meeting)
{
    sql_write(db, "REPLACE INTO meetings VALUES (:job, :host, :port, :is_open, :secret)",
              meeting_fields, meeting);
}

void store_mark_ready(struct sql *db, uint64_t attempt)
{
    sql_write(db, "UPDATE attempts SET ready = 1 WHERE id = :attempt", member_fields,
              &(struct store_member){.attempt = attempt});
}

struct sql_rows *store_ready_members(struct sql *db, uint64_t job)
{
    return sql_query(db,
                     "SELECT id AS attempt, first_task AS rank FROM attempts"
                     " WHERE job = :job AND ready AND NOT stopping AND ended_at IS NULL",
                     member_fields, &(struct store_member){.job = job});
}
