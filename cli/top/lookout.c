#include "cli/top/lookout.h"

#include <poll.h>
#include <pthread.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "cli/interrupt.h"

struct lookout {
    const struct cli *cli;
    int pause_ms;
    int stop_fd;
    int ready_fd;
    pthread_t thread;

    pthread_mutex_t lock; /* for the last look's outcome */
    struct overview *found;
    struct tg_error failure;
};

static void *keep_looking(void *context)
{
    struct lookout *lookout = context;
    while (poll(&(struct pollfd){lookout->stop_fd, POLLIN, 0}, 1, lookout->pause_ms) <= 0) {
        struct tg_error failure = {0};
        struct overview *found = overview_take(lookout->cli, &failure);
        pthread_mutex_lock(&lookout->lock);
        overview_destroy(lookout->found);
        lookout->found = found;
        lookout->failure = failure;
        eventfd_write(lookout->ready_fd, 1);
        pthread_mutex_unlock(&lookout->lock);
    }
    return NULL;
}

static void destroy(struct lookout *lookout)
{
    client_set_interrupt(lookout->cli->client, -1);
    close(lookout->stop_fd);
    close(lookout->ready_fd);
    overview_destroy(lookout->found);
    free(lookout);
}

struct lookout *lookout_start(const struct cli *cli, double pause_s, struct tg_error *err)
{
    struct lookout *lookout = TG_NEW(struct lookout);
    *lookout = (struct lookout){
        .cli = cli,
        .pause_ms = (int)(1000 * pause_s),
        .stop_fd = eventfd(0, EFD_CLOEXEC),
        .ready_fd = eventfd(0, EFD_CLOEXEC),
        .lock = PTHREAD_MUTEX_INITIALIZER,
    };
    if (lookout->stop_fd < 0 || lookout->ready_fd < 0) {
        tg_error_set_errno(err, "cannot keep watching the cluster");
        destroy(lookout);
        return NULL;
    }
    client_set_interrupt(cli->client, lookout->stop_fd);
    lookout->thread = interrupt_start_thread(keep_looking, lookout);
    return lookout;
}

void lookout_stop(struct lookout *lookout)
{
    eventfd_write(lookout->stop_fd, 1);
    pthread_join(lookout->thread, NULL);
    destroy(lookout);
}

int lookout_fd(const struct lookout *lookout)
{
    return lookout->ready_fd;
}

struct overview *lookout_collect(struct lookout *lookout, struct tg_error *err)
{
    eventfd_t looks;
    pthread_mutex_lock(&lookout->lock);
    eventfd_read(lookout->ready_fd, &looks);
    struct overview *found = lookout->found;
    lookout->found = NULL;
    *err = lookout->failure;
    pthread_mutex_unlock(&lookout->lock);
    return found;
}
