#include "daemon/server/storage/survey.h"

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
struct census {
    struct survey *survey;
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

static void hold_file(struct census *census, const char *digest, uint64_t size_bytes)
{
    census->job_has_files = true;
    if (digest_set_add(&census->held_files, digest))
        census->file_bytes += size_bytes;
}

static void hold_files(struct census *census, Triga__File *const *files, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (files[i]->type == TRIGA__FILE__TYPE__REGULAR)
            hold_file(census, files[i]->digest, pack_stored_bytes(files[i]));
}

static int hold_part(void *census, const struct manifest_part *part, struct tg_error *err TG_UNUSED)
{
    hold_file(census, part->digest, part->size_bytes);
    hold_files(census, part->manifest->files, part->manifest->n_files);
    return 0;
}

static int hold_manifest(struct census *census, uint32_t uid, const char *digest,
                         struct tg_error *err)
{
    if (!digest[0] ||
        manifest_walk(census->survey->files, uid, digest, hold_part, census, err) == 0)
        return 0;
    return err->code == ENOENT ? 0 : -1;
}

static void hold_outputs(struct census *census, uint64_t job)
{
    struct store_result result;
    struct sql_rows *rows = store_results(census->db, job, 0);
    while (SQL_NEXT(rows, &result)) {
        struct tg_arena arena = {0};
        const Triga__TaskEnd *end = target_report(result.report, &arena);
        if (end)
            hold_files(census, end->outputs, end->n_outputs);
        tg_arena_fini(&arena);
    }
}

static int hold_checkpoints(struct census *census, const struct store_kept_job *job,
                            struct tg_error *err)
{
    int status = 0;
    struct store_checkpoint checkpoint;
    struct sql_rows *rows = store_checkpoints(census->db, job->id);
    while (status == 0 && SQL_NEXT(rows, &checkpoint))
        status = hold_manifest(census, job->uid, checkpoint.manifest, err);
    sql_stop(rows);
    return status;
}

static int hold_files_of(struct census *census, const struct store_kept_job *job,
                         struct tg_error *err)
{
    struct tg_arena arena = {0};
    const Triga__JobSpec *spec = spec_load(census->db, job->id, &arena);
    int status = hold_manifest(census, job->uid, spec->inputs, err);
    if (status == 0)
        status = hold_manifest(census, job->uid, spec->task_inputs, err);
    if (status == 0 && spec->grace_s > 0)
        status = hold_checkpoints(census, job, err);
    if (status == 0)
        status = hold_manifest(census, job->uid, spec->design, err);
    tg_arena_fini(&arena);
    hold_outputs(census, job->id);
    return status;
}

static uint32_t past_its_time(const struct census *census, const struct store_kept_job *job)
{
    const struct retention_limits *limits = &census->survey->limits;
    double age_s = census->trusts_ages ? census->now - job->ended_at : -INFINITY;
    return (age_s > limits->logs_s ? EXPIRED_LOG : 0) |
           (age_s > limits->files_s ? EXPIRED_FILES : 0) |
           (age_s > limits->jobs_s ? EXPIRED_ALL : 0);
}

static bool is_fresh(const struct census *census, const struct store_kept_job *job)
{
    return census->survey->now - job->ended_at < fmin(FETCHING_S, census->survey->limits.uploads_s);
}

static uint32_t out_of_room(const struct census *census, const struct store_kept_job *job,
                            struct holding holding)
{
    const struct retention_limits *limits = &census->survey->limits;
    if (is_fresh(census, job))
        return 0;
    return (census->log_bytes > limits->log_bytes ? EXPIRED_LOG : 0) |
           (holding.is_past_quota ? EXPIRED_FILES : 0) |
           (census->ended_jobs > limits->jobs ? EXPIRED_ALL : 0);
}

static int judge(struct census *census, const struct store_kept_job *job, struct tg_error *err)
{
    struct survey *survey = census->survey;
    uint64_t log_bytes = job->expired & EXPIRED_LOG ? 0 : log_store_size(survey->logs, job->id);
    census->log_bytes += log_bytes;
    census->job_has_files = false;
    census->file_bytes = 0;
    if (!(job->expired & EXPIRED_FILES) && hold_files_of(census, job, err) < 0)
        return -1;
    struct holding holding = allotment_add(&census->allotment, job->uid, census->file_bytes);
    if (job->needed)
        return 0;

    census->ended_jobs++;
    uint32_t has = EXPIRED_JOB | (log_bytes > 0 ? EXPIRED_LOG : 0) |
                   (census->job_has_files ? EXPIRED_FILES : 0);
    uint32_t expire = has & (past_its_time(census, job) | out_of_room(census, job, holding));
    if (expire)
        TG_PUSH(&survey->verdicts, (struct survey_verdict){job->id, expire, false});
    if (has & ~expire & EXPIRED_FILES && !is_fresh(census, job))
        TG_PUSH(&census->keepers, (struct keeper){job->id, holding.bytes});
    return 0;
}

/* Room is taken from those who hold the most, so one user's files cannot push out another's. */
static void share_file_space(struct census *census)
{
    struct survey *survey = census->survey;
    uint64_t level = allotment_level(&census->allotment, survey->limits.file_bytes);
    TG_FOREACH (keeper, &census->keepers)
        if (keeper->user_bytes > level)
            TG_PUSH(&survey->verdicts, (struct survey_verdict){keeper->job, EXPIRED_FILES, false});
}

static int judge_all(struct census *census, struct tg_error *err)
{
    /* Read out first: an open query would keep the write-ahead log from being reused. */
    TG_ARRAY(struct store_kept_job) jobs = {0};
    struct store_kept_job row;
    struct sql_rows *rows = store_kept_jobs(census->db);
    while (SQL_NEXT(rows, &row))
        TG_PUSH(&jobs, row);

    int status = 0;
    for (size_t i = 0; i < jobs.count && status == 0; i++)
        status = census->survey->abandoned ? tg_fail(err, EINTR, "the daemon is stopping")
                                           : judge(census, &jobs.items[i], err);
    share_file_space(census);
    TG_ARRAY_FREE(&jobs);
    TG_ARRAY_FREE(&census->keepers);
    allotment_fini(&census->allotment);
    return status;
}

static void list_purges(struct census *census)
{
    struct store_kept_job row;
    struct sql_rows *rows = store_jobs_to_purge(census->db, store_history_start(census->db));
    while (SQL_NEXT(rows, &row))
        TG_PUSH(&census->survey->verdicts, (struct survey_verdict){row.id, 0, !row.needed});
}

/* A log is written only once its job is committed, so one without a job has outlived it. */
static bool keeps_log(void *context, uint64_t id)
{
    struct census *census = context;
    struct tg_arena arena = {0};
    struct tg_error unused;
    struct store_job job;
    bool kept = store_find_job(census->db, id, &job, &arena) && !(job.expired & EXPIRED_LOG);
    tg_arena_fini(&arena);
    return kept || sql_commit(census->db, &unused) < 0;
}

static bool keeps_file(void *context, const char *digest)
{
    const struct census *census = context;
    return digest_set_has(&census->held_files, digest);
}

static void sweep(struct census *census, double started_at)
{
    const struct survey *survey = census->survey;
    int lock_fd = backup_keep_out();
    if (lock_fd < 0)
        return;
    log_store_sweep(survey->logs, keeps_log, census, started_at - survey->limits.logs_s);
    file_store_sweep(survey->files, keeps_file, census, started_at - survey->limits.uploads_s);
    close(lock_fd);
}

static void fill_in_sizes(struct retention_limits *limits)
{
    struct statvfs disk;
    uint64_t disk_bytes = UINT64_MAX;
    if (statvfs(".", &disk) == 0 && disk.f_blocks > 0)
        disk_bytes = (uint64_t)disk.f_blocks * disk.f_frsize;
    if (limits->log_bytes == 0)
        limits->log_bytes = disk_bytes / 10;
    if (limits->file_bytes == 0)
        limits->file_bytes = disk_bytes / 4;
}

int survey_run(struct survey *survey, struct tg_error *err)
{
    /* A wrong wall clock leaves the cluster clock ahead for good, and must not age every job. */
    double started_at = tg_wall_s();
    struct census census = {.survey = survey, .now = fmin(survey->now, started_at)};
    census.db = store_open_to_read(STORE_FILE_NAME, err);
    if (!census.db)
        return -1;
    fill_in_sizes(&survey->limits);
    census.allotment.quotas = survey->quotas;
    census.trusts_ages = store_trusts_ages(census.db, survey->now);

    list_purges(&census);
    int status = judge_all(&census, err) < 0 ? -1 : sql_commit(census.db, err);
    if (status == 0)
        sweep(&census, started_at);
    digest_set_fini(&census.held_files);
    sql_close(census.db);
    return status;
}
