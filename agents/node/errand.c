#include "agents/node/errand.h"

#include <assert.h>
#include <math.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>
#include <utlist.h>

#include "common/clock.h"
#include "common/log.h"

enum {
    IDLE_S = 20,
    STACK_BYTES = 1 << 20,
};

struct runner {
    struct errands *errands;
    uv_thread_t thread;
    uv_sem_t go;
    uv_async_t finished;
    _Atomic(struct errand *) errand; /* NULL tells the thread to end */
    struct client *client;
    int interrupt_fd;
    double idle_since_s;
    struct runner *prev, *next;
};

struct errands {
    uv_loop_t *loop;
    const char *server;
    struct runner *idle; /* the most recently used first */
};

struct errands *errands_create(uv_loop_t *loop, const char *server)
{
    struct errands *errands = TG_NEW(struct errands);
    *errands = (struct errands){.loop = loop, .server = server};
    return errands;
}

static void run_errands(void *argument)
{
    struct runner *runner = argument;
    for (;;) {
        uv_sem_wait(&runner->go);
        struct errand *errand = runner->errand;
        if (!errand)
            return;
        client_set_attempt(runner->client, errand->attempt);
        errand->run(errand);
        uv_async_send(&runner->finished);
    }
}

static void finish(uv_async_t *handle)
{
    struct runner *runner = handle->data;
    struct errand *errand = atomic_exchange(&runner->errand, NULL);
    eventfd_t interrupts;
    if (errand->cancelled)
        eventfd_read(runner->interrupt_fd, &interrupts);
    runner->idle_since_s = tg_monotonic_s();
    DL_PREPEND(runner->errands->idle, runner);
    errand->runner = NULL;
    errand->done(errand);
}

static struct runner *runner_create(struct errands *errands)
{
    struct runner *runner = TG_NEW(struct runner);
    runner->errands = errands;
    runner->interrupt_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    runner->client = client_create(errands->server);
    client_set_patience(runner->client, INFINITY);
    client_set_interrupt(runner->client, runner->interrupt_fd);
    uv_sem_init(&runner->go, 0);
    uv_async_init(errands->loop, &runner->finished, finish);
    runner->finished.data = runner;

    /* As when memory runs out: the jobs run on, and the next agent adopts them. */
    uv_thread_options_t options = {UV_THREAD_HAS_STACK_SIZE, STACK_BYTES};
    if (runner->interrupt_fd < 0 ||
        uv_thread_create_ex(&runner->thread, &options, run_errands, runner) < 0) {
        tg_log_warning("cannot start a thread; raise the limits on processes and open files");
        abort();
    }
    return runner;
}

static void free_runner(uv_handle_t *handle)
{
    free(handle->data);
}

static void runner_destroy(struct runner *runner)
{
    uv_sem_post(&runner->go);
    uv_thread_join(&runner->thread);
    uv_sem_destroy(&runner->go);
    client_destroy(runner->client);
    close(runner->interrupt_fd);
    uv_close((uv_handle_t *)&runner->finished, free_runner);
}

void errands_tend(struct errands *errands)
{
    struct runner *runner, *next;
    DL_FOREACH_SAFE (errands->idle, runner, next) {
        if (tg_monotonic_s() - runner->idle_since_s > IDLE_S) {
            DL_DELETE(errands->idle, runner);
            runner_destroy(runner);
        }
    }
}

void errand_start(struct errands *errands, struct errand *errand)
{
    assert(!errand->runner);
    struct runner *runner = errands->idle;
    if (runner)
        DL_DELETE(errands->idle, runner);
    else
        runner = runner_create(errands);
    errand->runner = runner;
    errand->cancelled = false;
    runner->errand = errand;
    uv_sem_post(&runner->go);
}

void errand_cancel(struct errand *errand)
{
    if (errand->runner && !atomic_exchange(&errand->cancelled, true))
        eventfd_write(errand->runner->interrupt_fd, 1);
}

struct client *errand_client(const struct errand *errand)
{
    return errand->runner->client;
}

bool errand_pause(const struct errand *errand, int milliseconds)
{
    struct pollfd interrupt = {errand->runner->interrupt_fd, POLLIN, 0};
    poll(&interrupt, 1, milliseconds);
    return !errand->cancelled;
}
