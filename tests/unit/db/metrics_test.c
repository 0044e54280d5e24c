#include <criterion/criterion.h>
#include <math.h>
#include <sqlite3.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/units.h"
#include "db/attempts.h"
#include "db/jobs.h"
#include "db/metrics.h"
#include "db/nodes.h"
#include "db/store.h"
#include "tests/unit/scratch.h"

enum {
    DAY_S = 86400,
    START_S = 20000 * DAY_S,
};

static const struct metrics_limits limits = {
    .wal_bytes = TG_MIB, .jobs = 20, .attempts = 30, .value_count = 100};

static struct tg_error err;
static struct sql *store;
static struct metrics *metrics;
static struct metrics_snapshot next;
static struct store_marks marks = {.clock = START_S};
static uint64_t last_attempt;

static void open_both(void)
{
    scratch_enter();
    store = store_open("triga.db", &err);
    cr_assert(store, "%s", err.message);
    sql_script(store, "PRAGMA synchronous = OFF");
    store_put_node(store, &(struct store_node){.id = 1, .name = "n", .epoch = "", .info = {"", 0}});
    cr_assert_eq(store_commit(store, &marks, &err), 0, "%s", err.message);
    metrics = metrics_open(METRICS_FILE_NAME, "triga.db", limits, &err);
    cr_assert(metrics, "%s", err.message);
}

static void close_and_remove(void)
{
    metrics_close(metrics);
    sql_close(store);
    scratch_remove();
}

TestSuite(metrics, .init = open_both, .fini = close_and_remove, .timeout = 120);

static double read_from(sqlite3 *db, const char *query)
{
    sqlite3_stmt *rows;
    cr_assert_eq(sqlite3_prepare_v2(db, query, -1, &rows, NULL), SQLITE_OK, "%s",
                 sqlite3_errmsg(db));
    cr_assert_eq(sqlite3_step(rows), SQLITE_ROW, "%s", query);
    double value = sqlite3_column_double(rows, 0);
    sqlite3_finalize(rows);
    return value;
}

static void expect(const char *query, double expected)
{
    sqlite3 *db;
    sqlite3_open_v2(METRICS_FILE_NAME, &db, SQLITE_OPEN_READONLY, NULL);
    double value = read_from(db, query);
    sqlite3_close(db);
    cr_assert_float_eq(value, expected, 0.01, "%s gives %g, not %g", query, value, expected);
}

static void show_node(const char *name, double power_w)
{
    TG_PUSH(&next.nodes, (struct metrics_node){.name = name, .state = "up"});
    TG_PUSH(&next.devices,
            (struct metrics_device){
                .node = name, .name = "cpu", .type = "cpu", .capacity = 1, .power_w = power_w});
}

/* Commits, lets time pass, and then updates the file. */
static void update_after(double seconds)
{
    cr_assert_eq(store_commit(store, &marks, &err), 0, "%s", err.message);
    marks.clock += seconds;
    next.now = marks.clock;
    cr_assert_eq(metrics_update(metrics, &next, &err), 0, "%s", err.message);
}

static uint64_t submit(void)
{
    struct store_job job = {.id = ++marks.last_job,
                            .user = "u",
                            .name = "",
                            .kind = "command",
                            .command = "",
                            .options = "cpu=1",
                            .signature = "",
                            .task_count = 1,
                            .submitted_at = marks.clock};
    store_add_job(store, &job, (struct sql_blob){"", 0});
    return job.id;
}

static struct store_attempt start(uint64_t job)
{
    struct store_attempt attempt = {.id = ++last_attempt,
                                    .job = job,
                                    .node = 1,
                                    .node_name = "n",
                                    .cpu_milli = 1000,
                                    .devices = "",
                                    .device = "cpu",
                                    .model = "",
                                    .started_at = marks.clock};
    store_open_attempt(store, &attempt);
    return attempt;
}

static void finish(struct store_attempt attempt)
{
    attempt.ended_at = marks.clock;
    attempt.ending = "done";
    store_close_attempt(store, &attempt);
}

static void end_job(uint64_t job)
{
    store_end_job(store, job, "done", NULL, marks.clock);
}

Test(metrics, means_are_weighted_by_time_and_leave_out_what_is_unknown)
{
    const double readings[][2] = {{NAN, 0}, {100, 5}, {NAN, 3}, {300, 4}, {0, 1}};
    for (size_t i = 0; i < sizeof readings / sizeof *readings; i++) {
        show_node("n", readings[i][0]);
        update_after(readings[i][1]);
    }
    /* Unknown for 5 s, 100 W for 3 s, unknown for 4 s, and 300 W for 1 s. */
    expect("SELECT power_w FROM v_device_samples WHERE period_s = 60", 150);
    expect("SELECT power_w FROM v_type_samples WHERE period_s = 3600", 150);
}

Test(metrics, history_stops_growing_and_forgets_a_node_that_left)
{
    show_node("gone", 1);
    for (int step = 0; step < 120; step++) {
        uint64_t job = submit();
        finish(start(job));
        end_job(job);
        show_node("n", 1);
        update_after(10 * DAY_S);
        if (step == 1) {
            expect("SELECT count(*) FROM v_devices", 1);
            expect("SELECT count(DISTINCT node) FROM v_device_samples", 2);
        }
    }
    const char *const tables[] = {"queue_samples", "device_samples", "type_samples", "histograms",
                                  "usage"};
    for (size_t i = 0; i < sizeof tables / sizeof *tables; i++) {
        char *query = tg_format("SELECT min(at + period_s >= %f - kept_s)"
                                " FROM %s JOIN periods USING (period_s)",
                                marks.clock, tables[i]);
        expect(query, 1);
        free(query);
    }
    expect("SELECT count(*) FROM v_device_samples WHERE period_s = 86400", 81);
    expect("SELECT count(*) FROM devices", 1);
    expect("SELECT done FROM v_queue_samples WHERE period_s = 0", 120);
}

Test(metrics, old_rows_go_but_not_those_that_run_and_nothing_counts_twice)
{
    uint64_t oldest = submit();
    struct store_attempt longest = start(oldest);
    for (int round = 0; round < 50; round++) {
        uint64_t job = submit();
        for (int i = 0; i < 3; i++)
            finish(start(job));
        end_job(job);
        for (int step = 0; step < 10; step++)
            TG_PUSH(&next.values, (struct metrics_value){.job = job, .name = "a", .step = step});
        update_after(1);
    }
    expect("SELECT count(*) FROM v_jobs", 21);
    expect("SELECT count(*) FROM v_attempts", 30);
    expect("SELECT min(id) FROM v_attempts", 1);
    expect("SELECT count(*) FROM v_job_values", 100);
    expect("SELECT min(job) FROM v_job_values", 42);

    finish(longest);
    end_job(oldest);
    for (int i = 0; i < 3; i++)
        update_after(1);
    submit();
    update_after(1);
    expect("SELECT count(*) FROM v_jobs WHERE id = 1", 0);
    expect("SELECT attempt_count - (SELECT count(*) FROM attempts) FROM copied", 0);
    expect("SELECT submitted FROM v_queue_samples WHERE period_s = 0", 52);
    expect("SELECT done FROM v_queue_samples WHERE period_s = 0", 51);
    expect("SELECT used_s FROM v_usage WHERE period_s = 0", 50);
}

static struct stat look_at(const char *path)
{
    struct stat info;
    cr_assert_eq(stat(path, &info), 0);
    return info;
}

Test(metrics, a_reader_that_never_finishes_is_left_behind)
{
    update_after(1);
    sqlite3 *stuck;
    sqlite3_open(METRICS_FILE_NAME, &stuck); /* to write as well, as the sqlite3 command does */
    sqlite3_exec(stuck, "BEGIN", NULL, NULL, NULL);
    cr_assert_eq(read_from(stuck, "SELECT count(*) FROM v_jobs"), 0);

    ino_t first = look_at(METRICS_FILE_NAME).st_ino;
    while (look_at(METRICS_FILE_NAME).st_ino == first) {
        cr_assert_lt(look_at(METRICS_FILE_NAME "-wal").st_size, 2 * limits.wal_bytes);
        submit();
        show_node("n", marks.clock);
        update_after(1);
    }
    cr_assert_eq(look_at(METRICS_FILE_NAME).st_mode & 0777, 0640);
    cr_assert_lt(look_at(METRICS_FILE_NAME "-wal").st_size, limits.wal_bytes);
    cr_assert_eq(read_from(stuck, "SELECT count(*) FROM v_jobs"), 0);

    /* As it leaves, it must not take the new file's log with it. */
    sqlite3_close(stuck);
    submit();
    update_after(1);
    expect("SELECT count(*) FROM v_jobs", (double)marks.last_job);
    expect("SELECT queued_jobs FROM v_cluster", (double)marks.last_job);
}
