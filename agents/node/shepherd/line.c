#include "agents/node/shepherd/line.h"

#include <assert.h>
#include <errno.h>
#include <math.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "agents/node/layout.h"
#include "agents/node/tree.h"
#include "common/clock.h"
#include "common/log.h"
#include "common/macros.h"
#include "proto/frame.h"

enum {
    READ_BYTES = 4096,
    CHECK_EVERY_S = 1,
    KILL_PAUSE_US = 10 * 1000,
};

enum {
    AGENT,
    SIGNALS,
    FEED,
    OWN_FDS
};

static const double progress_every_s = 0.25;

static void answer(struct line *line)
{
    line->fd = accept4(SHEPHERD_LISTENER_FD, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
}

int line_init(struct line *line, struct tg_error *err)
{
    *line = (struct line){.feed = FEED_CLOSED, .journal_fd = -1, .ring_at_s = INFINITY};
    static const int handled[] = {SIGCHLD, SIGTERM, SIGINT, SIGHUP, SIGPIPE, SIGXFSZ};
    sigset_t signals;
    sigemptyset(&signals);
    for (size_t i = 0; i < TG_COUNT(handled); i++)
        sigaddset(&signals, handled[i]);
    sigprocmask(SIG_SETMASK, &signals, NULL);

    line->signal_fd = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
    if (line->signal_fd < 0)
        return tg_fail_errno(err, "cannot watch for signals");
    answer(line);
    return line->fd < 0 ? tg_fail_errno(err, "cannot hear the agent") : 0;
}

static void hang_up(struct line *line)
{
    if (line->fd >= 0)
        close(line->fd);
    line->fd = -1;
    tg_buffer_fini(&line->in);
    tg_buffer_fini(&line->out);
}

void line_fini(struct line *line)
{
    hang_up(line);
    close(line->signal_fd);
}

static void send_more(struct line *line)
{
    ssize_t sent = send(line->fd, line->out.data, line->out.size, MSG_NOSIGNAL);
    if (sent > 0)
        tg_buffer_consume(&line->out, (size_t)sent);
}

static bool can_ring(const struct line *line)
{
    return line->fd >= 0 && line->out.size == 0;
}

static void ring_if_due(struct line *line)
{
    if (!can_ring(line) || tg_monotonic_s() < line->ring_at_s)
        return;
    struct tg_arena arena = {0};
    Triga__ShepherdStatus status = TRIGA__SHEPHERD_STATUS__INIT;
    status.attempt = line->orders.attempt;
    status.log_bytes = line->log_bytes;
    status.progress = gauges_take_news(&line->gauges, &arena);
    status.wants_input = feed_wants_more(&line->feed);
    status.input_offset = line->feed.offset;
    status.warm = line->warm;
    frame_append(&line->out, &status);
    tg_arena_fini(&arena);
    send_more(line);
    line->ring_at_s = INFINITY;
}

void line_ring(struct line *line, double delay_s)
{
    line->ring_at_s = fmin(line->ring_at_s, tg_monotonic_s() + delay_s);
    ring_if_due(line);
}

void line_ring_for_progress(struct line *line)
{
    if (line->gauges.has_news)
        line_ring(line, progress_every_s);
}

/* A piece that only resizes the terminal leaves nothing to write. */
static void take_input(struct line *line, const Triga__ShepherdOrder__Piece *piece)
{
    feed_take(&line->feed, piece);
    if (feed_wants_more(&line->feed))
        line_ring(line, 0);
}

static void obey(struct line *line, const Triga__ShepherdOrder *order)
{
    struct orders *orders = &line->orders;
    if (!orders->name && order->body_case == TRIGA__SHEPHERD_ORDER__BODY_TAKE) {
        orders->attempt = order->attempt;
        orders->name = tg_strdup(order->take);
    }
    bool is_current = orders->name && order->attempt == orders->attempt;
    if (order->body_case == TRIGA__SHEPHERD_ORDER__BODY_VISITOR) {
        visitor_list too_late = {0};
        visitors_add(is_current ? &orders->visitors : &too_late, order->visitor);
        visitors_fini(&too_late);
    }
    if (!is_current)
        return;

    if (order->body_case == TRIGA__SHEPHERD_ORDER__BODY_INPUT)
        take_input(line, order->input);
    else if (order->body_case == TRIGA__SHEPHERD_ORDER__BODY_STOP && order->stop->time_limit_s > 0)
        orders->time_limit_s = order->stop->time_limit_s;
    else if (order->body_case == TRIGA__SHEPHERD_ORDER__BODY_STOP && order->stop->evict)
        orders->evict = true;
    else if (order->body_case == TRIGA__SHEPHERD_ORDER__BODY_STOP && order->stop->one_task)
        TG_PUSH(&orders->stopped_tasks, order->stop->task);
    else if (order->body_case == TRIGA__SHEPHERD_ORDER__BODY_STOP)
        orders->stop = true;
}

static void receive(struct line *line)
{
    size_t before = line->in.size;
    size_t room = TG_MAX(before, (size_t)READ_BYTES);
    ssize_t got = recv(line->fd, tg_buffer_extend(&line->in, room), room, 0);
    bool gone = got == 0 || (got < 0 && errno != EAGAIN);
    tg_buffer_truncate(&line->in, before + (got > 0 ? (size_t)got : 0));

    struct tg_arena arena = {0};
    struct tg_error err;
    size_t used = 0;
    void *order;
    int found;
    while ((found = frame_next(&line->in, &used, &arena, &triga__shepherd_order__descriptor, &order,
                               &err)) > 0)
        obey(line, order);
    tg_arena_fini(&arena);
    tg_buffer_consume(&line->in, used);
    if (gone || found < 0)
        hang_up(line);
}

static void serve_agent(struct line *line, short events)
{
    if (line->fd < 0) {
        answer(line);
        line->gauges.has_news = true;
        line_ring(line, 0);
    } else if (events == POLLOUT) {
        send_more(line);
    } else {
        receive(line);
    }
}

static _Noreturn void give_up(const char *why)
{
    tg_log_warning("shepherd %d gives up: %s", (int)getpid(), why);
    for (pid_t reaped; (reaped = waitpid(-1, NULL, WNOHANG)) >= 0;) {
        if (reaped == 0) {
            tree_signal_descendants(SIGKILL);
            usleep(KILL_PAUSE_US);
        }
    }
    exit(1);
}

static void serve_signals(struct line *line)
{
    struct signalfd_siginfo signals[4];
    ssize_t got = read(line->signal_fd, signals, sizeof signals);
    for (ssize_t i = 0; i < got / (ssize_t)sizeof *signals; i++) {
        int number = (int)signals[i].ssi_signo;
        if (number == SIGTERM || number == SIGINT || number == SIGHUP)
            give_up(strsignal(number));
    }
}

static void check_journal(struct line *line, double now_s)
{
    if (line->journal_fd < 0 || now_s < line->check_at_s)
        return;
    line->check_at_s = now_s + CHECK_EVERY_S;
    struct stat info;
    if (fstat(line->journal_fd, &info) == 0 && info.st_nlink == 0)
        give_up("the node's folder was deleted");
}

static int timeout_ms(const struct line *line, double now_s, double until_s)
{
    if (can_ring(line))
        until_s = fmin(until_s, line->ring_at_s);
    if (line->journal_fd >= 0)
        until_s = fmin(until_s, line->check_at_s);
    return isinf(until_s) ? -1 : (int)ceil(fmax(until_s - now_s, 0) * 1000);
}

void line_wait(struct line *line, struct pollfd *fds, size_t count, double until_s)
{
    assert(count <= LINE_MAX_FDS);
    double now_s = tg_monotonic_s();
    check_journal(line, now_s);

    struct pollfd all[OWN_FDS + LINE_MAX_FDS] = {
        [AGENT] = {line->fd >= 0 ? line->fd : SHEPHERD_LISTENER_FD,
                   line->out.size > 0 ? POLLIN | POLLOUT : POLLIN, 0},
        [SIGNALS] = {line->signal_fd, POLLIN, 0},
        [FEED] = {feed_waiting_fd(&line->feed), POLLOUT, 0},
    };
    for (size_t i = 0; i < count; i++)
        all[OWN_FDS + i] = fds[i];
    poll(all, OWN_FDS + count, timeout_ms(line, now_s, until_s));
    for (size_t i = 0; i < count; i++)
        fds[i] = all[OWN_FDS + i];

    if (all[SIGNALS].revents)
        serve_signals(line);
    if (all[FEED].revents)
        feed_write(&line->feed);
    if (all[FEED].revents && feed_wants_more(&line->feed))
        line_ring(line, 0);
    if (all[AGENT].revents)
        serve_agent(line, all[AGENT].revents);
    ring_if_due(line);
}

bool line_stops_task(const struct line *line, uint32_t task)
{
    TG_FOREACH (stopped, &line->orders.stopped_tasks)
        if (*stopped == task)
            return true;
    return line->orders.stop;
}

void line_end_attempt(struct line *line)
{
    line_ring(line, 0);
    feed_close(&line->feed);
    free(line->orders.name);
    TG_ARRAY_FREE(&line->orders.stopped_tasks);
    visitors_fini(&line->orders.visitors);
    line->orders = (struct orders){0};
    line->journal_fd = -1;
    line->log_bytes = 0;
}
