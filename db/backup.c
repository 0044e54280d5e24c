#include "db/backup.h"

#include <errno.h>
#include <math.h>

#include "common/macros.h"

/* More than one daemon can take, with each job a row in a synced commit. */
static const double max_jobs_per_s = 100000;

static const struct sql_field origin_fields[] = {
    SQL_FIELD(struct store_origin, name),
    SQL_FIELD(struct store_origin, created_at),
    SQL_FIELD(struct store_origin, backed_up_at),
    {0},
};

struct id_range {
    uint64_t first;
    uint64_t last;
};

static const struct sql_field range_fields[] = {
    SQL_FIELD(struct id_range, first),
    SQL_FIELD(struct id_range, last),
    {0},
};

struct store_origin store_read_origin(struct sql *db, struct tg_arena *arena)
{
    struct store_origin origin = {.name = "", .backed_up_at = NAN};
    sql_first(sql_query(db, "SELECT * FROM origin", origin_fields, NULL), &origin, arena);
    return origin;
}

int store_back_up(struct sql *db, const char *path, double wall_now, struct tg_error *err)
{
    sql_copy_to(db, path);
    if (sql_commit(db, err) < 0)
        return -1;
    struct sql *copy = store_open(path, err);
    if (!copy)
        return -1;
    sql_write(copy, "UPDATE origin SET backed_up_at = coalesce(backed_up_at, :backed_up_at)",
              origin_fields, &(struct store_origin){.backed_up_at = wall_now});
    int status = sql_commit(copy, err);
    if (status == 0) {
        /* Without a write-ahead log it is one file, and can be read on a read-only medium. */
        sql_script(copy, "PRAGMA journal_mode = DELETE");
        status = sql_commit(copy, err);
    }
    sql_close(copy);
    return status;
}

/* Counting from the cluster's creation bounds the ids of every database that descends from it,
 * whichever backups were restored in between. Counting from the backup covers a cluster that was
 * created under a clock that ran ahead. */
static uint64_t highest_possible_job(const struct store_origin *origin, uint64_t last_job,
                                     double wall_now)
{
    double since_creation = (wall_now - origin->created_at) * max_jobs_per_s;
    double since_backup = (double)last_job + (wall_now - origin->backed_up_at) * max_jobs_per_s;
    return (uint64_t)ceil(fmax(since_creation, since_backup));
}

/* An agent that has finished such an attempt since has forgotten it, and would run it again if it
 * stayed open. */
static void lose_open_attempts(struct sql *db, double at)
{
    sql_write(db,
              "UPDATE attempts SET ended_at = :backed_up_at, ending = 'lost', ended_tasks = 0,"
              "  run_s = 0, staging_s = 0, load_s = 0, speed = 1, stopping = 1, superseded = 1"
              " WHERE ended_at IS NULL",
              origin_fields, &(struct store_origin){.backed_up_at = at});
}

int store_revive(struct sql *db, const struct store_predecessor *predecessor, double wall_now,
                 struct tg_error *err)
{
    struct tg_arena arena = {0};
    struct store_origin origin = store_read_origin(db, &arena);
    tg_arena_fini(&arena);
    if (wall_now < origin.backed_up_at && !predecessor->is_same_cluster)
        return tg_fail(err, EINVAL,
                       "this machine's clock is earlier than the backup, so the ids issued since "
                       "cannot be bounded; set the clock");

    struct store_marks marks = store_read_marks(db);
    struct id_range skipped = {marks.last_job + 1,
                               TG_MAX(marks.last_job, predecessor->marks.last_job)};
    if (!predecessor->is_same_cluster) {
        uint64_t possible = highest_possible_job(&origin, marks.last_job, wall_now);
        skipped.last = TG_MAX(skipped.last, possible);
    }
    sql_write(db, "INSERT INTO skipped_ids SELECT :first, :last WHERE :first <= :last",
              range_fields, &skipped);
    lose_open_attempts(db, marks.clock);
    sql_script(db, "UPDATE jobs SET held = 1 WHERE ended_at IS NULL;"
                   "UPDATE origin SET backed_up_at = NULL");

    /* Attempt ids count on from the cluster clock, which may have been ahead of the wall. */
    marks.last_job = skipped.last;
    marks.clock =
        fmax(marks.clock + fmax(wall_now - origin.backed_up_at, 0), predecessor->marks.clock);
    return store_commit(db, &marks, err);
}

bool store_skipped_id(struct sql *db, uint64_t job)
{
    struct id_range range = {.first = job};
    return sql_first(sql_query(db, "SELECT * FROM skipped_ids WHERE :first BETWEEN first AND last",
                               range_fields, &range),
                     &range, NULL);
}
