#include "daemon/server/storage/retention.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>

#include "common/clock.h"
#include "common/log.h"
#include "daemon/server/storage/census.h"
#include "db/backup.h"

enum {
    ROWS_PER_STEP = 256,
    STEP_PAUSE_MS = 5,
    CLOCK_STEP_S = 300, /* A larger jump of the wall clock makes files look older than they are. */
    SHORT_OF_SPACE_S = 60, /* between rounds, at most, while new jobs are refused */
};

struct retention {
    struct scheduler *scheduler;
    uv_timer_t timer;
    uv_work_t work;
    bool working;
    bool is_outdated; /* The limits have been reloaded since the last round began. */

    struct census census;  /* the pool's while it works */
    struct tg_arena arena; /* holds its quotas */
    int status;
    struct tg_error err;
    size_t next_verdict;

    double first_round_s; /* These three are on the monotonic clock. */
    double next_round_s;
    double stepped_s;
    double wall_offset_s;
};

static void await_round(uv_timer_t *timer);

static void rest(struct retention *retention, double pause_s)
{
    retention->next_round_s = tg_monotonic_s() + pause_s;
    uv_timer_start(&retention->timer, await_round,
                   (uint64_t)ceil(fmin(pause_s, SHORT_OF_SPACE_S) * 1000), 0);
}

/* Returns true once the verdict has been carried out. */
static bool carry_out(struct sql *db, struct census_verdict *verdict, int64_t *rows_left)
{
    if (verdict->expire) {
        store_expire(db, verdict->job, verdict->expire);
        --*rows_left;
    }
    verdict->expire = 0;
    return store_purge(db, verdict->job, verdict->forget_history, rows_left);
}

static void take_step(uv_timer_t *timer)
{
    struct retention *retention = timer->data;
    struct census *census = &retention->census;
    int64_t rows_left = ROWS_PER_STEP;
    while (retention->next_verdict < census->verdicts.count && rows_left > 0 &&
           carry_out(retention->scheduler->db, &census->verdicts.items[retention->next_verdict],
                     &rows_left)) {
        retention->next_verdict++;
        rows_left--;
    }
    if (retention->next_verdict < census->verdicts.count) {
        uv_timer_start(timer, take_step, STEP_PAUSE_MS, 0);
        return;
    }

    /* What has just expired leaves the disk in the next round, so that comes soon. */
    double every_s = retention->is_outdated ? 0 : retention->scheduler->config->retention.every_s;
    rest(retention, census->verdicts.count > 0 ? fmin(every_s, 10) : every_s);
    TG_ARRAY_FREE(&census->verdicts);
}

static void do_census(uv_work_t *work)
{
    struct retention *retention = work->data;
    retention->status = census_run(&retention->census, &retention->err);
}

static void finish_census(uv_work_t *work, int cancelled)
{
    (void)cancelled;
    struct retention *retention = work->data;
    retention->working = false;
    tg_arena_fini(&retention->arena);
    if (retention->census.abandoned) {
        retention_close(retention);
        return;
    }
    if (retention->status < 0) {
        tg_log_warning("nothing expires in this round: %s", retention->err.message);
        TG_ARRAY_FREE(&retention->census.verdicts);
    }
    /* This commits the clock, so that an idle day is not taken for a leap. */
    if (!scheduler_is_short_of_space(retention->scheduler, SPACE_FOR_RESULTS))
        sql_begin(retention->scheduler->db);
    retention->next_verdict = 0;
    take_step(&retention->timer);
}

static bool clock_stepped_lately(struct retention *retention)
{
    double now_s = tg_monotonic_s();
    double offset_s = tg_wall_s() - now_s;
    if (fabs(offset_s - retention->wall_offset_s) > CLOCK_STEP_S)
        retention->stepped_s = now_s;
    retention->wall_offset_s = offset_s;
    return now_s - retention->stepped_s < retention->scheduler->config->retention.uploads_s;
}

static void await_round(uv_timer_t *timer)
{
    struct retention *retention = timer->data;
    struct scheduler *scheduler = retention->scheduler;
    double left_s = retention->next_round_s - tg_monotonic_s();
    if (left_s > 0 && !scheduler_is_short_of_space(scheduler, SPACE_FOR_JOBS)) {
        rest(retention, left_s);
    } else if (clock_stepped_lately(retention)) {
        rest(retention, scheduler->config->retention.every_s);
    } else {
        retention->census.limits = scheduler->config->retention;
        retention->census.quotas = sharing_quotas(scheduler, NULL, &retention->arena);
        retention->census.now = scheduler_now(scheduler);
        retention->working = true;
        retention->is_outdated = false;
        uv_queue_work(timer->loop, &retention->work, do_census, finish_census);
    }
}

struct retention *retention_create(uv_loop_t *loop, struct scheduler *scheduler)
{
    struct retention *retention = TG_NEW(struct retention);
    retention->scheduler = scheduler;
    retention->census.files = scheduler->files;
    retention->census.logs = scheduler->logs;
    retention->stepped_s = -INFINITY;
    retention->wall_offset_s = tg_wall_s() - tg_monotonic_s();
    retention->work.data = retention;
    uv_timer_init(loop, &retention->timer);
    retention->timer.data = retention;

    /* By then each node has reported the outputs that it sent before a restart, or is lost. */
    rest(retention, 2 * scheduler->config->node_timeout_s);
    retention->first_round_s = retention->next_round_s;
    return retention;
}

void retention_hurry(struct retention *retention)
{
    retention->is_outdated = true;
    if (!retention->working && retention->census.verdicts.count == 0)
        rest(retention, fmax(retention->first_round_s - tg_monotonic_s(), 0));
}

void retention_back_off(struct retention *retention)
{
    if (retention->working || retention->census.verdicts.count == 0)
        return;
    TG_ARRAY_FREE(&retention->census.verdicts);
    rest(retention, SHORT_OF_SPACE_S);
}

static void free_retention(uv_handle_t *timer)
{
    struct retention *retention = timer->data;
    TG_ARRAY_FREE(&retention->census.verdicts);
    free(retention);
}

void retention_close(struct retention *retention)
{
    retention->census.abandoned = true;
    if (!retention->working)
        uv_close((uv_handle_t *)&retention->timer, free_retention);
}

int retention_explain_absence(struct scheduler *scheduler, uint64_t job, struct tg_error *err)
{
    if (job == 0 || job > scheduler->marks.last_job)
        return tg_fail(err, ENOENT, "there is no job %" PRIu64 "; `triga jobs --all` lists them",
                       job);
    if (store_skipped_id(scheduler->db, job))
        return tg_fail(err, ENOENT,
                       "job %" PRIu64 " is not in the backup that the cluster was restored from; "
                       "submit it again if you need it",
                       job);
    return tg_fail(err, ENOENT,
                   "job %" PRIu64 " has expired; trigad's --keep-jobs and --max-jobs say how long "
                   "ended jobs are kept",
                   job);
}
