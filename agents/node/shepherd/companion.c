#include "agents/node/shepherd/companion.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include "agents/node/shepherd/environment.h"
#include "agents/node/shepherd/program.h"
#include "common/clock.h"
#include "common/exit_code.h"
#include "common/macros.h"
#include "proto/frame.h"
#include "proto/visit.pb-c.h"

enum {
    VISITOR_FD = 3,
    READ_BYTES = 64 * 1024,
    GRACE_MS = 1000, /* between SIGHUP and SIGKILL; less than the task's own */
};

struct companion {
    struct task *task; /* this process's copy, which takes the command's outcome */
    struct feed feed;
    struct child child;
    int signal_fd;
    bool is_deserted;
    double kill_at_s; /* INFINITY until the command has been hung up on */
};

static void tell(const Triga__VisitNews *news)
{
    struct tg_error noticed_by_polling;
    frame_write(VISITOR_FD, news, &noticed_by_polling);
}

static void tell_output(void *context, Triga__LogRecord__Stream stream, const void *data,
                        size_t size)
{
    (void)context;
    Triga__VisitNews news = TRIGA__VISIT_NEWS__INIT;
    news.stream = stream;
    news.data = (ProtobufCBinaryData){size, (uint8_t *)data};
    tell(&news);
}

static void hang_up(struct companion *companion)
{
    if (isfinite(companion->kill_at_s))
        return;
    kill(-companion->child.pid, SIGHUP);
    kill(-companion->child.pid, SIGCONT);
    companion->kill_at_s = tg_monotonic_s() + GRACE_MS / 1000.0;
}

static void hear_visitor(struct companion *companion, short events)
{
    static char data[READ_BYTES];
    ssize_t got = events == POLLIN ? recv(VISITOR_FD, data, sizeof data, 0) : 0;
    if (got > 0) {
        feed_add(&companion->feed, data, (size_t)got);
    } else {
        companion->is_deserted = true;
        hang_up(companion);
    }
}

static void hear_signal(struct companion *companion)
{
    struct signalfd_siginfo signal;
    if (read(companion->signal_fd, &signal, sizeof signal) > 0 && signal.ssi_signo == SIGTERM) {
        companion->task->end.message = bytes_of("the task has ended, and the command with it");
        hang_up(companion);
    }
}

static void wait_once(struct companion *companion)
{
    struct feed *feed = &companion->feed;
    struct pollfd fds[] = {
        {companion->is_deserted ? -1 : VISITOR_FD,
         feed_wants_more(feed) ? POLLIN | POLLRDHUP : POLLRDHUP, 0},
        {companion->signal_fd, POLLIN, 0},
        {feed_waiting_fd(feed), POLLOUT, 0},
        {companion->child.pipes[0][0], POLLIN, 0},
        {companion->child.pipes[1][0], POLLIN, 0},
    };
    poll(fds, TG_COUNT(fds), isfinite(companion->kill_at_s) ? GRACE_MS / 10 : -1);
    if (fds[0].revents)
        hear_visitor(companion, fds[0].revents);
    if (fds[1].revents)
        hear_signal(companion);
    if (fds[2].revents)
        feed_write(feed);
    if (tg_monotonic_s() >= companion->kill_at_s)
        kill(-companion->child.pid, SIGKILL);
}

/* The shepherd keeps these signals blocked. */
static int open_signals(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    sigaddset(&signals, SIGTERM);
    return signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
}

static int start(struct companion *companion, const Triga__Visit *visit, const char *cgroup)
{
    struct task *task = companion->task;
    struct tg_error err;
    if (feed_open(&companion->feed, visit->terminal, &err) < 0)
        return task_fail(task, TRIGA__TASK_END__OUTCOME__FAILED, "", "%s", err.message);
    companion->feed.is_framed = true;

    const char *folder = bytes_text(task->end.folder);
    account_enter(task->account);
    int folder_fd = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    account_leave(task->account);
    if (folder_fd < 0)
        return task_fail(task, TRIGA__TASK_END__OUTCOME__FAILED, "",
                         "cannot enter the folder %s: %s", folder, strerror(errno));

    struct launch launch = program_launch(task, &companion->feed, visit->terminal);
    launch.folder_fd = folder_fd;
    launch.cgroup = cgroup;
    launch.arguments = tg_arena_calloc(&task->arena, visit->n_argv + 1, sizeof(char *));
    for (size_t i = 0; i < visit->n_argv; i++)
        launch.arguments[i] = (char *)bytes_text(visit->argv[i]);
    return program_start(task, &launch, &companion->child);
}

static _Noreturn void accompany(struct task *task, const struct visitor *visitor,
                                const char *cgroup)
{
    /* Holding the shepherd's sockets would hide its death from the agent. */
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) < 0 || dup3(visitor->fd, VISITOR_FD, O_CLOEXEC) < 0)
        _exit(1);
    closefrom(VISITOR_FD + 1);

    struct companion companion = {task, .signal_fd = open_signals(), .kill_at_s = INFINITY};
    if (start(&companion, visitor->visit, cgroup) == 0) {
        while (companion.child.pid) {
            wait_once(&companion);
            child_reap(&companion.child);
            child_drain(&companion.child, tell_output, NULL);
        }
        task->end.exit_code = tg_exit_code(companion.child.status);
    }

    Triga__VisitNews__End end = TRIGA__VISIT_NEWS__END__INIT;
    end.exit_code = task->end.exit_code;
    end.message = task->end.message;
    Triga__VisitNews news = TRIGA__VISIT_NEWS__INIT;
    news.end = &end;
    tell(&news);
    _exit(0);
}

void companion_receive_visitors(struct task *task, const char *cgroup)
{
    struct orders *orders = &task->line->orders;
    for (size_t i = orders->visitors.count; i-- > 0;) {
        const struct visitor *visitor = &orders->visitors.items[i];
        if (visitor->visit->one_task && visitor->visit->task != task->number)
            continue;
        if (fork() == 0)
            accompany(task, visitor, cgroup);
        orders->was_visited = true;
        visitors_remove(&orders->visitors, i);
    }
}
