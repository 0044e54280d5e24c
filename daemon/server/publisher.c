#include "daemon/server/publisher.h"

#include "common/log.h"
#include "db/metrics.h"
#include "db/store.h"

enum {
    DELAY_MS = 500
};

struct publisher {
    uv_timer_t delay;
    uv_work_t work;
    bool working;
    bool behind;
    bool closing;

    /* These are the pool's while it works. */
    struct sql *metrics;
    bool failing;
};

static void update(struct publisher *publisher)
{
    struct tg_error err;
    if (!publisher->metrics)
        publisher->metrics = metrics_open(METRICS_FILE_NAME, STORE_FILE_NAME, &err);
    bool failed = !publisher->metrics || metrics_update(publisher->metrics, &err) < 0;
    if (failed && !publisher->failing)
        tg_log_warning("%s; it is derived, so it can be deleted and will be rebuilt", err.message);
    publisher->failing = failed;
    if (failed) {
        sql_close(publisher->metrics);
        publisher->metrics = NULL;
    }
}

static void do_work(uv_work_t *work)
{
    update(work->data);
}

static void free_publisher(uv_handle_t *delay)
{
    struct publisher *publisher = delay->data;
    if (publisher->behind)
        update(publisher);
    sql_close(publisher->metrics);
    free(publisher);
}

static void finish_work(uv_work_t *work, int cancelled)
{
    (void)cancelled;
    struct publisher *publisher = work->data;
    publisher->working = false;
    if (publisher->closing)
        publisher_close(publisher);
    else if (publisher->behind)
        publisher_note_commit(publisher);
}

static void start_work(uv_timer_t *delay)
{
    struct publisher *publisher = delay->data;
    publisher->working = true;
    publisher->behind = false;
    uv_queue_work(delay->loop, &publisher->work, do_work, finish_work);
}

void publisher_note_commit(struct publisher *publisher)
{
    publisher->behind = true;
    if (!publisher->working && !uv_is_active((uv_handle_t *)&publisher->delay))
        uv_timer_start(&publisher->delay, start_work, DELAY_MS, 0);
}

struct publisher *publisher_create(uv_loop_t *loop)
{
    struct publisher *publisher = TG_NEW(struct publisher);
    uv_timer_init(loop, &publisher->delay);
    publisher->delay.data = publisher;
    publisher->work.data = publisher;
    update(publisher); /* so that the file is there, and current, before the daemon says ready */
    return publisher;
}

void publisher_close(struct publisher *publisher)
{
    publisher->closing = true;
    if (!publisher->working)
        uv_close((uv_handle_t *)&publisher->delay, free_publisher);
}
