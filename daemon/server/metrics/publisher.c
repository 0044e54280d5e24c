#include "daemon/server/metrics/publisher.h"

#include "common/log.h"
#include "daemon/server/metrics/survey.h"
#include "db/metrics.h"

enum {
    MOST_JOBS_TO_AWAIT = 10000,
    BUSY_PAUSE_MS = 400,
    IDLE_PAUSE_MS = 5000,
};

struct publisher {
    struct scheduler *scheduler;
    struct surveyor surveyor;
    uv_timer_t pause;
    uv_work_t work;
    bool is_due;
    bool is_working;
    bool is_closing;
    struct metrics_snapshot last_words; /* taken as it closes */

    /* These are the pool's while it works. */
    struct metrics_snapshot snapshot;
    struct metrics *metrics;
    bool is_failing;
};

static void publish(struct publisher *publisher, struct metrics_snapshot *snapshot)
{
    struct tg_error err;
    if (!publisher->metrics)
        publisher->metrics =
            metrics_open(METRICS_FILE_NAME, STORE_FILE_NAME, metrics_default_limits, &err);
    bool failed = !publisher->metrics || metrics_update(publisher->metrics, snapshot, &err) < 0;
    if (failed && !publisher->is_failing)
        tg_log_warning("%s; it is derived, so it can be deleted and will be rebuilt", err.message);
    publisher->is_failing = failed;
    if (failed) {
        metrics_close(publisher->metrics);
        publisher->metrics = NULL;
    }
    metrics_snapshot_fini(snapshot);
}

static void do_work(uv_work_t *work)
{
    struct publisher *publisher = work->data;
    publish(publisher, &publisher->snapshot);
}

static void free_publisher(uv_handle_t *pause)
{
    struct publisher *publisher = pause->data;
    publish(publisher, &publisher->last_words);
    metrics_close(publisher->metrics);
    free(publisher);
}

static void finish_work(uv_work_t *work, int cancelled)
{
    (void)cancelled;
    struct publisher *publisher = work->data;
    publisher->is_working = false;
    if (publisher->is_closing)
        uv_close((uv_handle_t *)&publisher->pause, free_publisher);
}

static void become_due(uv_timer_t *pause)
{
    struct publisher *publisher = pause->data;
    publisher->is_due = true;
}

void publisher_tend(struct publisher *publisher)
{
    struct scheduler *scheduler = publisher->scheduler;
    if (publisher->is_due && !publisher->is_working) {
        publisher->is_due = false;
        publisher->is_working = true;
        survey_take(&publisher->surveyor, scheduler, &publisher->snapshot);
        uv_queue_work(publisher->pause.loop, &publisher->work, do_work, finish_work);
    }
    if (publisher->is_due)
        return;

    /* Reasons, usage and the time left change as time passes. */
    bool is_busy = scheduler->news.is_fresh || core_job_count(scheduler->core) > 0;
    uint64_t pause_ms = is_busy ? BUSY_PAUSE_MS : IDLE_PAUSE_MS;
    if (!uv_is_active((uv_handle_t *)&publisher->pause) ||
        uv_timer_get_due_in(&publisher->pause) > pause_ms)
        uv_timer_start(&publisher->pause, become_due, pause_ms, 0);
}

struct publisher *publisher_create(uv_loop_t *loop, struct scheduler *scheduler)
{
    struct publisher *publisher = TG_NEW(struct publisher);
    publisher->scheduler = scheduler;
    uv_timer_init(loop, &publisher->pause);
    publisher->pause.data = publisher;
    publisher->work.data = publisher;

    /* The file is there, and current, before the daemon says ready, unless that could take long. */
    if (scheduler->marks.last_job > MOST_JOBS_TO_AWAIT) {
        publisher->is_due = true;
        return publisher;
    }
    survey_take(&publisher->surveyor, scheduler, &publisher->snapshot);
    publish(publisher, &publisher->snapshot);
    return publisher;
}

void publisher_close(struct publisher *publisher)
{
    publisher->is_closing = true;
    survey_take(&publisher->surveyor, publisher->scheduler, &publisher->last_words);
    if (!publisher->is_working)
        uv_close((uv_handle_t *)&publisher->pause, free_publisher);
}
