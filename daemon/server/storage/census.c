#include "daemon/server/storage/census.h"

#include <errno.h>
#include <math.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/macros.h"
#include "daemon/server/handlers/target.h"
#include "daemon/server/spec.h"
#include "daemon/server/storage/backup.h"
#include "daemon/server/storage/digest_set.h"
#include "daemon/server/storage/file_store.h"
#include "daemon/server/storage/log_store.h"
#include "daemon/server/storage/manifest.h"
#include "db/checkpoints.h"
#include "db/results.h"
#include "proto/pack.h"

enum {
    FETCHING_S = 600 /* A job that ended this lately may still be followed or fetched. */
};

/* A job whose files stay, unless the store as a whole is too full. */
struct keeper {
    uint64_t job;
    uint64_t user_bytes; /* with those of its user's newer jobs */
};

/* Jobs are met from the newest, so once a total is past its limit, all the rest are. */
struct tally {
    struct census *census;
    struct sql *db;
    double now;
    bool trusts_ages;
    uint64_t ended_jobs;
    uint64_t log_bytes;
    uint64_t file_bytes; /* that the job in hand adds */
    struct allotment allotment;
    TG_ARRAY(struct keeper) keepers;
    struct digest_set held_files;
    bool job_has_files;
};

static void hold_file(struct tally *tally, const char *digest, uint64_t size_bytes)
{
    tally->job_has_files = true;
    if (digest_set_add(&tally->held_files, digest))
        tally->file_bytes += size_bytes;
}

static void hold_files(struct tally *tally, Triga__File *const *files, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (files[i]->type == TRIGA__FILE__TYPE__REGULAR)
            hold_file(tally, files[i]->digest, pack_stored_bytes(files[i]));
}

static int hold_part(void *tally, const struct manifest_part *part, struct tg_error *err TG_UNUSED)
{
    hold_file(tally, part->digest, part->size_bytes);
    hold_files(tally, part->manifest->files, part->manifest->n_files);
    return 0;
}

static int hold_manifest(struct tally *tally, uint32_t uid, const char *digest,
                         struct tg_error *err)
{
    if (!digest[0] || manifest_walk(tally->census->files, uid, digest, hold_part, tally, err) == 0)
        return 0;
    return err->code == ENOENT ? 0 : -1;
}

static void hold_outputs(struct tally *tally, uint64_t job)
{
    struct store_result result;
    struct sql_rows *rows = store_results(tally->db, job, 0);
    while (SQL_NEXT(rows, &result)) {
        struct tg_arena arena = {0};
        const Triga__TaskEnd *end = target_report(result.report, &arena);
        if (end)
            hold_files(tally, end->outputs, end->n_outputs);
        tg_arena_fini(&arena);
    }
}

static int hold_checkpoints(struct tally *tally, const struct store_kept_job *job,
                            struct tg_error *err)
{
    int status = 0;
    struct store_checkpoint checkpoint;
    struct sql_rows *rows = store_checkpoints(tally->db, job->id);
    while (status == 0 && SQL_NEXT(rows, &checkpoint))
        status = hold_manifest(tally, job->uid, checkpoint.manifest, err);
    sql_stop(rows);
    return status;
}

static int hold_files_of(struct tally *tally, const struct store_kept_job *job,
                         struct tg_error *err)
{
    struct tg_arena arena = {0};
    const Triga__JobSpec *spec = spec_load(tally->db, job->id, &arena);
    int status = hold_manifest(tally, job->uid, spec->inputs, err);
    if (status == 0)
        status = hold_manifest(tally, job->uid, spec->task_inputs, err);
    if (status == 0 && spec->grace_s > 0)
        status = hold_checkpoints(tally, job, err);
    if (status == 0)
        status = hold_manifest(tally, job->uid, spec->design, err);
    tg_arena_fini(&arena);
    hold_outputs(tally, job->id);
    return status;
}

static uint32_t past_its_time(const struct tally *tally, const struct store_kept_job *job)
{
    const struct retention_limits *limits = &tally->census->limits;
    double age_s = tally->trusts_ages ? tally->now - job->ended_at : -INFINITY;
    return (age_s > limits->logs_s ? EXPIRED_LOG : 0) |
           (age_s > limits->files_s ? EXPIRED_FILES : 0) |
           (age_s > limits->jobs_s ? EXPIRED_ALL : 0);
}

static bool is_fresh(const struct tally *tally, const struct store_kept_job *job)
{
    return tally->census->now - job->ended_at < fmin(FETCHING_S, tally->census->limits.uploads_s);
}

static uint32_t out_of_room(const struct tally *tally, const struct store_kept_job *job,
                            struct holding holding)
{
    const struct retention_limits *limits = &tally->census->limits;
    if (is_fresh(tally, job))
        return 0;
    return (tally->log_bytes > limits->log_bytes ? EXPIRED_LOG : 0) |
           (holding.is_past_quota ? EXPIRED_FILES : 0) |
           (tally->ended_jobs > limits->jobs ? EXPIRED_ALL : 0);
}

static int judge(struct tally *tally, const struct store_kept_job *job, struct tg_error *err)
{
    struct census *census = tally->census;
    uint64_t log_bytes = job->expired & EXPIRED_LOG ? 0 : log_store_size(census->logs, job->id);
    tally->log_bytes += log_bytes;
    tally->job_has_files = false;
    tally->file_bytes = 0;
    if (!(job->expired & EXPIRED_FILES) && hold_files_of(tally, job, err) < 0)
        return -1;
    struct holding holding = allotment_add(&tally->allotment, job->uid, tally->file_bytes);
    if (job->needed)
        return 0;

    tally->ended_jobs++;
    uint32_t has = EXPIRED_JOB | (log_bytes > 0 ? EXPIRED_LOG : 0) |
                   (tally->job_has_files ? EXPIRED_FILES : 0);
    uint32_t expire = has & (past_its_time(tally, job) | out_of_room(tally, job, holding));
    if (expire)
        TG_PUSH(&census->verdicts, (struct census_verdict){job->id, expire, false});
    if (has & ~expire & EXPIRED_FILES && !is_fresh(tally, job))
        TG_PUSH(&tally->keepers, (struct keeper){job->id, holding.bytes});
    return 0;
}

/* Room is taken from those who hold the most, so one user's files cannot push out another's. */
static void share_file_space(struct tally *tally)
{
    struct census *census = tally->census;
    uint64_t level = allotment_level(&tally->allotment, census->limits.file_bytes);
    TG_FOREACH (keeper, &tally->keepers)
        if (keeper->user_bytes > level)
            TG_PUSH(&census->verdicts, (struct census_verdict){keeper->job, EXPIRED_FILES, false});
}

static int judge_all(struct tally *tally, struct tg_error *err)
{
    /* Read out first: an open query would keep the write-ahead log from being reused. */
    TG_ARRAY(struct store_kept_job) jobs = {0};
    struct store_kept_job row;
    struct sql_rows *rows = store_kept_jobs(tally->db);
    while (SQL_NEXT(rows, &row))
        TG_PUSH(&jobs, row);

    int status = 0;
    for (size_t i = 0; i < jobs.count && status == 0; i++)
        status = tally->census->abandoned ? tg_fail(err, EINTR, "the daemon is stopping")
                                          : judge(tally, &jobs.items[i], err);
    share_file_space(tally);
    TG_ARRAY_FREE(&jobs);
    TG_ARRAY_FREE(&tally->keepers);
    allotment_fini(&tally->allotment);
    return status;
}

static void list_purges(struct tally *tally)
{
    struct store_kept_job row;
    struct sql_rows *rows = store_jobs_to_purge(tally->db, store_history_start(tally->db));
    while (SQL_NEXT(rows, &row))
        TG_PUSH(&tally->census->verdicts, (struct census_verdict){row.id, 0, !row.needed});
}

/* A log is written only once its job is committed, so one without a job has outlived it. */
static bool keeps_log(void *context, uint64_t id)
{
    struct tally *tally = context;
    struct tg_arena arena = {0};
    struct tg_error unused;
    struct store_job job;
    bool kept = store_find_job(tally->db, id, &job, &arena) && !(job.expired & EXPIRED_LOG);
    tg_arena_fini(&arena);
    return kept || sql_commit(tally->db, &unused) < 0;
}

static bool keeps_file(void *context, const char *digest)
{
    const struct tally *tally = context;
    return digest_set_has(&tally->held_files, digest);
}

static void sweep(struct tally *tally, double started_at)
{
    const struct census *census = tally->census;
    int lock_fd = backup_keep_out();
    if (lock_fd < 0)
        return;
    log_store_sweep(census->logs, keeps_log, tally, started_at - census->limits.logs_s);
    file_store_sweep(census->files, keeps_file, tally, started_at - census->limits.uploads_s);
    close(lock_fd);
}

static void fill_in_sizes(struct retention_limits *limits)
{
    struct statvfs disk;
    uint64_t disk_bytes = UINT64_MAX;
    if (statvfs(".", &disk) == 0 && disk.f_blocks > 0)
        disk_bytes = (uint64_t)disk.f_blocks * disk.f_frsize;
    if (limits->log_bytes == SHARE_OF_DISK)
        limits->log_bytes = disk_bytes / 10;
    if (limits->file_bytes == SHARE_OF_DISK)
        limits->file_bytes = disk_bytes / 4;
}

int census_run(struct census *census, struct tg_error *err)
{
    /* A wrong wall clock leaves the cluster clock ahead for good, and must not age every job. */
    double started_at = tg_wall_s();
    struct tally tally = {.census = census, .now = fmin(census->now, started_at)};
    tally.db = store_open_to_read(STORE_FILE_NAME, err);
    if (!tally.db)
        return -1;
    fill_in_sizes(&census->limits);
    tally.allotment.quotas = census->quotas;
    tally.trusts_ages = store_trusts_ages(tally.db, census->now);

    list_purges(&tally);
    int status = judge_all(&tally, err) < 0 ? -1 : sql_commit(tally.db, err);
    if (status == 0)
        sweep(&tally, started_at);
    digest_set_fini(&tally.held_files);
    sql_close(tally.db);
    return status;
}
