#include "db/soundness.h"

#include <errno.h>

#include "common/macros.h"

struct flaw {
    const char *flaw;
};

static const struct sql_field fields[] = {SQL_FIELD(struct flaw, flaw), {0}};

/* Each is one statement, so it sees one instant even while the daemon writes. */
static const char *const searches[] = {
    "SELECT integrity_check AS flaw FROM pragma_integrity_check WHERE flaw != 'ok'",

    "SELECT 'a row of ' || \"table\" || ' names a missing row of ' || parent AS flaw"
    " FROM pragma_foreign_key_check",

    "SELECT 'job ' || id || ' is above the last id issued' AS flaw"
    " FROM jobs WHERE id > (SELECT last_job FROM cluster)",

    "SELECT 'job ' || id || ' has no description' AS flaw"
    " FROM jobs WHERE NOT expired & 4 AND id NOT IN (SELECT job FROM specs)",

    "SELECT 'the results of job ' || id || ' disagree with its totals' AS flaw"
    " FROM jobs WHERE NOT expired & 4 AND ("
    "  done + failed + cancelled != (SELECT total(count) FROM results WHERE job = id)"
    "  OR (done + failed + cancelled = task_count) != (ended_at IS NOT NULL))",

    "SELECT 'task ' || task || ' of job ' || job || ' has two results' AS flaw"
    " FROM (SELECT job, task, lag(task + count) OVER (PARTITION BY job ORDER BY task) AS free"
    "  FROM results) WHERE task < free",
};

int store_check(struct sql *db, struct tg_error *err)
{
    struct tg_arena arena = {0};
    struct flaw found = {0};
    for (size_t i = 0; i < TG_COUNT(searches) && !found.flaw; i++)
        sql_first(sql_query(db, searches[i], fields, NULL), &found, &arena);
    int status = sql_commit(db, err);
    if (found.flaw)
        status = tg_fail(err, EIO, "the database is damaged: %s", found.flaw);
    tg_arena_fini(&arena);
    return status;
}
