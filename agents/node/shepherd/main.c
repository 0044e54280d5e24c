/* triga-shepherd - runs one attempt at a time for triga-agent, and outlives it if need be.
 *
 *     triga-shepherd ROOT MARK
 *
 * It starts in a session of its own, with a listening socket on descriptor 3 at which its agent
 * is already waiting. It exits when it has neither an attempt nor an agent. */
#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "agents/node/shepherd/range.h"
#include "agents/node/tree.h"
#include "common/log.h"
#include "common/units.h"

/* Ignored signals stay ignored across exec. The C library hides two of them from sigaction(),
 * and its own posix_spawn() leaves just those ignored, so this asks the kernel. */
static void reset_signals(void)
{
    static const unsigned long default_action[8];
    for (int number = 1; number < NSIG; number++)
        syscall(SYS_rt_sigaction, number, default_action, NULL, (size_t)NSIG / 8);
}

static int settle_in(uint32_t mark, struct tg_error *err)
{
    reset_signals();
    closefrom(SHEPHERD_LISTENER_FD + 1);
    tree_set_mark(mark);
    if (fcntl(SHEPHERD_LISTENER_FD, F_SETFD, FD_CLOEXEC) < 0 ||
        fcntl(SHEPHERD_LISTENER_FD, F_SETFL, O_NONBLOCK) < 0)
        return tg_fail_errno(err, "cannot use the agent's socket");
    /* qemu's user mode has no subreapers. */
    if (prctl(PR_SET_CHILD_SUBREAPER, 1) < 0)
        tg_log_warning("cannot become a subreaper, so a task's orphans may outlive it");
    return chdir("/") < 0 ? tg_fail_errno(err, "cannot enter /") : 0;
}

static int serve(const char *root, struct line *line, struct tg_error *err)
{
    struct worker worker;
    worker_init(&worker, line);
    int status = 0;
    while (status == 0 && (line->orders.name || line->fd >= 0)) {
        if (line->orders.name) {
            status = range_run(root, line, &worker, err);
        } else {
            line_wait(line, NULL, 0, INFINITY);
            worker_check(&worker);
        }
    }
    worker_dismiss(&worker);
    return status;
}

int main(int argc, char **argv)
{
    if (argc == 2 && strcmp(argv[1], "--version") == 0)
        return puts("triga-shepherd " TRIGA_VERSION) < 0;

    struct tg_error err;
    int64_t mark;
    if (argc != 3 || tg_parse_integer(argv[2], 1, TREE_MAX_MARK, &mark, &err) < 0) {
        tg_complain("triga-agent starts this program; it is not for running by hand");
        return 2;
    }

    struct line line;
    if (settle_in((uint32_t)mark, &err) < 0 || line_init(&line, &err) < 0) {
        tg_complain("%s", err.message);
        return 1;
    }
    int status = serve(argv[1], &line, &err);
    if (status < 0)
        tg_complain("%s", err.message);

    struct tg_arena arena = {0};
    unlink(layout_socket(argv[1], (uint32_t)mark, &arena));
    tg_arena_fini(&arena);
    line_fini(&line);
    return status < 0;
}
