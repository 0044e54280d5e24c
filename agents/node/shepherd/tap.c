#include "agents/node/shepherd/tap.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <unistd.h>

#include "agents/node/shepherd/progress_line.h"
#include "common/clock.h"

enum {
    LONGEST_LINE_BYTES = 4096, /* Longer writes to a pipe may be mixed with other processes'. */
    READ_BYTES = 64 * 1024,
    LAST_READS = 16, /* A task may have made the pipe 1 MiB. */
};

static const double rest_s = 0.05;

void tap_open(struct tap *tap, const char *path, const struct account *account)
{
    if (tap->path)
        return;
    /* As a writer too, so that it never reads an end, and no writer waits to open it. */
    tap->fd = open(path, O_RDWR | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC);
    account_give(account, tap->fd);
    tap->path = tap->fd >= 0 ? path : "/dev/null";
}

void tap_close(struct tap *tap)
{
    if (tap->fd >= 0)
        close(tap->fd);
    tg_buffer_fini(&tap->unread);
    *tap = TAP_CLOSED;
}

int tap_waiting_fd(const struct tap *tap, double *until_s)
{
    if (tap->fd < 0 || tg_monotonic_s() >= tap->rest_until_s)
        return tap->fd;
    *until_s = fmin(*until_s, tap->rest_until_s);
    return -1;
}

static void complain(struct tap *tap, struct spool *spool, const struct tg_error *why)
{
    if (tap->has_complained)
        return;
    spool_notice(spool, "ignored in $TRIGA_PROGRESS: %s", why->message);
    tap->has_complained = true;
}

static void take_piece(struct tap *tap, struct line *line, struct spool *spool, const char *data,
                       size_t size)
{
    struct tg_error err;
    const char *newline = memchr(data, '\n', size);
    if (tap->unread.size + size > LONGEST_LINE_BYTES) {
        tg_error_set(&err, EINVAL, "a line of over %d bytes", LONGEST_LINE_BYTES);
        complain(tap, spool, &err);
        tap->is_skipping = true;
    }
    if (!tap->is_skipping)
        tg_buffer_append(&tap->unread, data, newline ? size - 1 : size);
    if (!newline)
        return;
    if (!tap->is_skipping && tap->unread.size > 0 &&
        progress_line_take(&line->gauges, tap->unread.data, &err) < 0)
        complain(tap, spool, &err);
    tg_buffer_fini(&tap->unread);
    tap->is_skipping = false;
}

static bool read_some(struct tap *tap, struct line *line, struct spool *spool)
{
    static char data[READ_BYTES];
    ssize_t got = read(tap->fd, data, sizeof data);
    for (ssize_t i = 0; i < got; i++)
        if (data[i] == '\r') /* as progress bars end their lines */
            data[i] = '\n';
    for (const char *at = data; got > 0 && at < data + got;) {
        const char *newline = memchr(at, '\n', (size_t)(data + got - at));
        const char *end = newline ? newline + 1 : data + got;
        take_piece(tap, line, spool, at, (size_t)(end - at));
        at = end;
    }
    return got > 0;
}

void tap_read(struct tap *tap, struct line *line, struct spool *spool)
{
    read_some(tap, line, spool);
    tap->rest_until_s = tg_monotonic_s() + rest_s;
    line_ring_for_progress(line);
}

void tap_finish_task(struct tap *tap, struct line *line, struct spool *spool)
{
    if (tap->fd < 0)
        return;
    int reads = 0;
    while (reads < LAST_READS && read_some(tap, line, spool))
        reads++;
    take_piece(tap, line, spool, "\n", 1);
    tap->has_complained = false;
    tap->rest_until_s = 0;
}
