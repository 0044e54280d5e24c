#include <criterion/criterion.h>
#include <math.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/digest.h"
#include "db/attempts.h"
#include "db/jobs.h"
#include "db/results.h"
#include "db/store.h"
#include "tests/unit/scratch.h"

static struct tg_arena arena;
static struct tg_error err;
static struct sql *db;

static int commit(void)
{
    return store_commit(db, &(struct store_marks){.clock = 1, .last_job = 1}, &err);
}

static void open_with_one_job(void)
{
    scratch_enter();
    db = store_open("triga.db", &err);
    cr_assert(db, "%s", err.message);
    struct store_job job = {.id = 1,
                            .user = "u",
                            .name = "'); DROP TABLE jobs; --\xff",
                            .kind = "command",
                            .command = "true",
                            .options = "cpu=1",
                            .signature = "",
                            .task_count = 100};
    store_add_job(db, &job, (struct sql_blob){"spec", 4});
    cr_assert_eq(commit(), 0, "%s", err.message);
}

static void close_and_remove(void)
{
    sql_close(db);
    tg_arena_fini(&arena);
    scratch_remove();
}

TestSuite(store, .init = open_with_one_job, .fini = close_and_remove, .timeout = 30);

static void end_tasks(uint32_t task, uint32_t count, const char *state)
{
    store_add_result(db,
                     &(struct store_result){
                         .job = 1, .task = task, .count = count, .state = state, .runtime_s = NAN});
}

static struct store_job read_job(void)
{
    struct store_job job;
    cr_assert(store_find_job(db, 1, &job, &arena));
    return job;
}

Test(store, text_and_unknowns_come_back_as_they_went_in)
{
    struct store_job job = read_job();
    cr_assert_str_eq(job.name, "'); DROP TABLE jobs; --\xff");
    cr_assert(isnan(job.started_at));
    cr_assert_null(job.state);
}

Test(store, a_second_result_undoes_the_whole_commit)
{
    end_tasks(7, 1, "done");
    cr_assert_eq(commit(), 0);
    end_tasks(8, 1, "done");
    end_tasks(7, 1, "failed");
    cr_assert_eq(commit(), -1);
    cr_assert_eq(read_job().done, 1);
    cr_assert_eq(read_job().failed, 0);
}

Test(store, a_late_report_splits_the_cancelled_range)
{
    end_tasks(0, 100, "cancelled");
    store_add_late_report(
        db, &(struct store_result){
                .job = 1, .task = 40, .attempt = 5, .runtime_s = 2, .report = {"r", 1}});
    cr_assert_eq(commit(), 0, "%s", err.message);

    struct store_result result;
    cr_assert(store_find_result(db, 1, 39, &result, &arena));
    cr_assert(result.task == 0 && result.count == 40 && result.attempt == 0);
    cr_assert(store_find_result(db, 1, 40, &result, &arena));
    cr_assert(result.count == 1 && result.attempt == 5);
    cr_assert_str_eq(result.state, "cancelled");
    cr_assert(store_find_result(db, 1, 99, &result, &arena));
    cr_assert(result.task == 41 && result.count == 59);
    cr_assert_eq(read_job().cancelled, 100);
    cr_assert_eq(read_job().runtime_s, 2);
}

Test(store, history_is_the_latest_attempts_by_their_ends)
{
    const double ends[] = {30, 10, 20, NAN};
    for (uint64_t i = 0; i < 4; i++) {
        struct store_attempt attempt = {.id = i + 1,
                                        .job = 1,
                                        .node_name = i ? "a" : "b",
                                        .devices = "",
                                        .device = "cpu",
                                        .model = "",
                                        .ended_at = ends[i]};
        store_open_attempt(db, &attempt);
        store_close_attempt(db, &attempt);
    }
    cr_assert_eq(commit(), 0, "%s", err.message);

    struct store_attempt row;
    struct sql_rows *rows = store_history(db, 2);
    cr_assert(SQL_NEXT(rows, &row) && row.id == 3 && row.job_task_count == 100);
    cr_assert(SQL_NEXT(rows, &row) && row.id == 1);
    cr_assert_not(SQL_NEXT(rows, &row));
    cr_assert_str_eq(read_job().node, "");
    cr_assert_str_eq(read_job().device, "cpu");
}

static struct tg_digest digest_of_database(void)
{
    struct tg_digest digest;
    uint64_t size;
    cr_assert_eq(tg_digest_file("triga.db", &digest, &size, &err), 0);
    return digest;
}

Test(store, a_newer_format_is_refused_untouched)
{
    sql_script(db, "PRAGMA user_version = 999");
    sql_close(db);
    struct tg_digest before = digest_of_database();
    db = store_open("triga.db", &err);
    cr_assert_null(db);
    cr_assert(strstr(err.message, "newer"));
    struct tg_digest after = digest_of_database();
    cr_assert_str_eq(after.hex, before.hex);
}

static off_t size_of_wal(void)
{
    struct stat info;
    cr_assert_eq(stat("triga.db-wal", &info), 0);
    return info.st_size;
}

Test(store, a_log_that_was_grown_keeps_its_commits_and_its_size)
{
    sql_grow_wal(db);
    off_t grown = size_of_wal();
    end_tasks(7, 1, "done");
    cr_assert_eq(commit(), 0);
    cr_assert_eq(size_of_wal(), grown);
    cr_assert_eq(read_job().done, 1);
}

Test(store, migrations_run_in_order_and_all_or_not_at_all)
{
    const char *const steps[] = {"CREATE TABLE t (a)", "ALTER TABLE t ADD b", "nonsense"};
    sql_close(sql_open("other.db", &(struct sql_schema){1, steps, 1}, 0600, &err));
    cr_assert_null(sql_open("other.db", &(struct sql_schema){1, steps, 3}, 0600, &err));

    struct sql *other = sql_open("other.db", &(struct sql_schema){1, steps, 2}, 0600, &err);
    cr_assert(other, "%s", err.message);
    sql_script(other, "INSERT INTO t (a, b) VALUES (1, 2)");
    cr_assert_eq(sql_commit(other, &err), 0);
    sql_close(other);
    cr_assert_null(store_open("other.db", &err));
}
