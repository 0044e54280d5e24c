#include "db/metrics.h"

#include <math.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/embed.h"
#include "common/log.h"
#include "common/macros.h"
#include "common/units.h"
#include "db/metrics_history.h"

TG_EMBED_TEXT(metrics_schema_1, "db/schema/metrics-1.sql");
TG_EMBED_TEXT(metrics_work, "db/schema/metrics-work.sql");
TG_EMBED_TEXT(metrics_copy, "db/schema/metrics-copy.sql");
TG_EMBED_TEXT(metrics_count, "db/schema/metrics-count.sql");

static const char *const migrations[] = {metrics_schema_1};
static const struct sql_schema schema = {0x5452474d /* TRGM */, migrations, TG_COUNT(migrations)};

enum {
    FILE_MODE = 0640,
    SWEPT_JOBS = 500, /* in each update, and two more for each job that it changes */
    VALUE_CHECKS = 32 /* while as many points come as are kept */
};

/* A small cluster is sampled at every update, and a large one less often. */
static const double sampling_per_device_s = 0.01;
static const double longest_sampling_s = 5;
static const double longest_sample_s = 10; /* Nothing is known of a longer gap. */
static const double first_sample_s = 0.001;

const struct metrics_limits metrics_default_limits = {
    .wal_bytes = 64 * TG_MIB,
    .jobs = 2000000,
    .attempts = 3000000,
    .value_count = 2000000,
};

struct metrics {
    struct sql *db;
    const char *path;
    const char *wal_path;
    const char *store_path;
    struct metrics_limits limits;
    double sampled_at; /* NAN until the first update */
    uint64_t unchecked_values;
    struct metrics_snapshot written; /* the last one */
    struct tg_arena arena;
};

static int connect_file(struct metrics *metrics, struct tg_error *err)
{
    metrics->db = sql_open(metrics->path, &schema, FILE_MODE, err);
    if (!metrics->db)
        return -1;
    sql_script(metrics->db, "PRAGMA synchronous = NORMAL; PRAGMA temp_store = MEMORY");
    sql_keep_wal_files(metrics->db);
    sql_attach_source(metrics->db, metrics->store_path);
    /* An update reads the same rows several times, and they lie all over a long queue. */
    sql_script(metrics->db, "PRAGMA main.cache_size = -8192; PRAGMA source.cache_size = -8192");
    sql_script(metrics->db, metrics_work);
    return sql_commit(metrics->db, err);
}

struct metrics *metrics_open(const char *path, const char *store_path, struct metrics_limits limits,
                             struct tg_error *err)
{
    struct metrics *metrics = TG_NEW(struct metrics);
    metrics->path = tg_arena_strdup(&metrics->arena, path);
    metrics->wal_path = tg_arena_format(&metrics->arena, "%s-wal", path);
    metrics->store_path = tg_arena_strdup(&metrics->arena, store_path);
    metrics->limits = limits;
    metrics->sampled_at = NAN;
    if (connect_file(metrics, err) == 0)
        return metrics;
    metrics_close(metrics);
    return NULL;
}

void metrics_close(struct metrics *metrics)
{
    if (!metrics)
        return;
    sql_close(metrics->db);
    metrics_snapshot_fini(&metrics->written);
    tg_arena_fini(&metrics->arena);
    free(metrics);
}

void metrics_remove(const char *path)
{
    static const char *const suffixes[] = {"-wal", "-shm", ""};
    for (size_t i = 0; i < TG_COUNT(suffixes); i++) {
        char *file = tg_format("%s%s", path, suffixes[i]);
        unlink(file);
        free(file);
    }
}

/* The time since the last sample was spent in the state that the file still shows. */
static void sample_if_due(struct metrics *metrics, const struct metrics_snapshot *snapshot)
{
    double pause_s = sampling_per_device_s * (double)snapshot->devices.count;
    double seconds = snapshot->now - metrics->sampled_at;
    if (seconds > fmin(pause_s, longest_sampling_s)) {
        metrics_sample(metrics->db, fmin(seconds, longest_sample_s));
        metrics->sampled_at = snapshot->now;
    }
}

static void drop_old_rows(struct metrics *metrics, uint64_t new_jobs, uint64_t new_values)
{
    metrics_drop_old_samples(metrics->db);
    metrics_sweep_jobs(metrics->db, SWEPT_JOBS + 2 * new_jobs, metrics->limits.jobs);
    metrics_drop_old_attempts(metrics->db, metrics->limits.attempts);
    metrics->unchecked_values += new_values;
    if (metrics->unchecked_values > metrics->limits.value_count / VALUE_CHECKS) {
        metrics_drop_old_values(metrics->db, metrics->limits.value_count);
        metrics->unchecked_values = 0;
    }
}

static uint64_t count_changed_jobs(struct sql *db)
{
    struct tally {
        uint64_t jobs;
    } tally = {0};
    static const struct sql_field fields[] = {SQL_FIELD(struct tally, jobs), {0}};
    sql_first(sql_query(db, "SELECT count(*) AS jobs FROM changed_jobs", fields, NULL), &tally,
              NULL);
    return tally.jobs;
}

static bool wal_is_too_large(const struct metrics *metrics)
{
    struct stat info;
    return stat(metrics->wal_path, &info) == 0 &&
           (uint64_t)info.st_size > metrics->limits.wal_bytes;
}

/* SQLite cannot empty the log while a reader uses it, and has no way to turn one out. So the reader
 * keeps the old file, which has no name any more, and everybody else moves to a copy. */
static int leave_reader_behind(struct metrics *metrics, struct tg_error *err)
{
    char *copy = tg_format("%s.new", metrics->path);
    unlink(copy);
    sql_copy_to(metrics->db, copy);
    int status = sql_commit(metrics->db, err);
    if (status == 0) {
        sql_close(metrics->db);
        metrics->db = NULL;
        metrics_remove(metrics->path);
        if (chmod(copy, FILE_MODE) < 0 || rename(copy, metrics->path) < 0)
            status = tg_fail_errno(err, "cannot replace %s", metrics->path);
    }
    unlink(copy);
    free(copy);
    if (status < 0)
        return -1;
    tg_log_warning("a reader of %s did not finish, so the file was replaced by a copy; programs "
                   "that keep it open must open it again",
                   metrics->path);
    return connect_file(metrics, err);
}

static int bound_wal(struct metrics *metrics, struct tg_error *err)
{
    if (!wal_is_too_large(metrics))
        return 0;
    sql_script(metrics->db, "PRAGMA main.wal_checkpoint(TRUNCATE)"); /* It waits a while. */
    if (sql_commit(metrics->db, err) < 0)
        return -1;
    return wal_is_too_large(metrics) ? leave_reader_behind(metrics, err) : 0;
}

static int write_update(struct metrics *metrics, const struct metrics_snapshot *snapshot,
                        struct tg_error *err)
{
    struct sql *db = metrics->db;
    metrics_write_news(db, snapshot);
    sample_if_due(metrics, snapshot);
    sql_write_script(db, metrics_copy);
    sql_write_script(db, metrics_count);
    metrics_write_present(db, snapshot, &metrics->written);
    if (isnan(metrics->sampled_at)) {
        metrics_sample(db, first_sample_s);
        metrics->sampled_at = snapshot->now;
    } else {
        drop_old_rows(metrics, count_changed_jobs(db), snapshot->values.count);
    }
    return sql_commit(db, err);
}

int metrics_update(struct metrics *metrics, struct metrics_snapshot *snapshot, struct tg_error *err)
{
    int status = bound_wal(metrics, err) < 0 ? -1 : write_update(metrics, snapshot, err);
    metrics_snapshot_fini(&metrics->written);
    metrics->written = *snapshot;
    *snapshot = (struct metrics_snapshot){0};
    return status;
}
