#include "agents/node/shepherd/child.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "agents/node/cgroup.h"
#include "common/macros.h"
#include "common/units.h"

enum {
    EXTRA_FD = 3,
    READ_BYTES = 64 * 1024,
    TERMINAL_BYTES = 128 * 1024, /* more than the kernel holds for one */
};

static int attach_streams(const struct child *child, const struct launch *launch)
{
    if (launch->input_fd >= 0 && dup2(launch->input_fd, STDIN_FILENO) < 0)
        return -1;
    int output_fd = child->has_terminal ? STDIN_FILENO : child->pipes[0][1];
    int error_fd = child->has_terminal ? STDIN_FILENO : child->pipes[1][1];
    if (dup2(output_fd, STDOUT_FILENO) < 0 || dup2(error_fd, STDERR_FILENO) < 0)
        return -1;
    if (!child->has_terminal)
        return setpgid(0, 0);
    return setsid() < 0 ? -1 : ioctl(STDIN_FILENO, TIOCSCTTY, 0);
}

/* Runs between vfork() and exec, in the shepherd's memory: system calls only. The shepherd has no
 * signal handlers, its own input is /dev/null, and its other descriptors close on exec. */
static void become(const struct child *child, const struct launch *launch, int door_fd,
                   pid_t shepherd)
{
    sigset_t none;
    sigemptyset(&none);
    if (door_fd >= 0 && write(door_fd, "0", 1) < 0)
        return;
    if (account_become(launch->account) < 0) /* This would clear the death signal. */
        return;
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) < 0 || getppid() != shepherd)
        return;
    if (launch->folder_fd >= 0 && fchdir(launch->folder_fd) < 0)
        return;
    if (attach_streams(child, launch) < 0)
        return;
    if (launch->extra_fd >= 0 && dup2(launch->extra_fd, EXTRA_FD) < 0)
        return;
    umask(launch->umask);
    sigprocmask(SIG_SETMASK, &none, NULL);
    execve(launch->program, launch->arguments, launch->environment);
}

/* Not posix_spawn(), which cannot set a death signal, and resets 64 handlers on every call. */
static int spawn(struct child *child, const struct launch *launch, int door_fd)
{
    static volatile int failure;
    failure = 0;
    pid_t shepherd = getpid();
    /* NOLINTBEGIN(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork) */
    pid_t pid = vfork();
    if (pid == 0) {
        become(child, launch, door_fd, shepherd);
        failure = errno;
        _exit(127);
    }
    /* NOLINTEND(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork) */
    if (pid < 0)
        return -1;
    if (failure) {
        waitpid(pid, NULL, 0);
        errno = failure;
        return -1;
    }
    child->pid = pid;
    return 0;
}

static int open_pipes(struct child *child, const struct launch *launch)
{
    account_give(launch->account, launch->input_fd);
    if (child->has_terminal) {
        child->pipes[0][0] = fcntl(launch->screen_fd, F_DUPFD_CLOEXEC, 0);
        return child->pipes[0][0] < 0 ? -1 : 0;
    }
    if (pipe2(child->pipes[0], O_CLOEXEC) < 0 || pipe2(child->pipes[1], O_CLOEXEC) < 0)
        return -1;
    account_give(launch->account, child->pipes[0][1]);
    account_give(launch->account, child->pipes[1][1]);
    return 0;
}

int child_start(struct child *child, const struct launch *launch, struct tg_error *err)
{
    *child = (struct child){.pipes = {{-1, -1}, {-1, -1}}, .has_terminal = launch->screen_fd > 0};
    int door_fd = launch->cgroup ? cgroup_open_door(launch->cgroup, err) : -1;
    if (launch->cgroup && door_fd < 0)
        return -1;
    int status = open_pipes(child, launch) < 0 ? -1 : spawn(child, launch, door_fd);
    if (status < 0) {
        tg_error_set_errno(err, "cannot run %s", launch->program);
        child_fini(child);
    }
    if (door_fd >= 0)
        close(door_fd);
    return status;
}

void child_fini(struct child *child)
{
    for (int stream = 0; stream < 2; stream++)
        for (int end = 0; end < 2; end++)
            if (child->pipes[stream][end] >= 0)
                close(child->pipes[stream][end]);
}

static double seconds_of(struct timeval time)
{
    return (double)time.tv_sec + (double)time.tv_usec * 1e-6;
}

bool child_reap(struct child *child)
{
    for (;;) {
        int status;
        struct rusage usage;
        pid_t pid = wait4(-1, &status, WNOHANG, &usage);
        if (pid <= 0)
            return pid == 0;
        child->cpu_s += seconds_of(usage.ru_utime) + seconds_of(usage.ru_stime);
        child->peak_bytes = TG_MAX(child->peak_bytes, (uint64_t)usage.ru_maxrss * TG_KIB);
        child->last_status = status;
        if (pid == child->pid) {
            child->pid = 0;
            child->status = status;
        }
    }
}

/* Takes only what is there now, so that a flood cannot keep the shepherd from its orders. A
 * terminal does not count what is still on its way, but a read finds it. */
static void drain_pipe(const struct child *child, Triga__LogRecord__Stream stream, child_sink *sink,
                       void *context)
{
    static char data[READ_BYTES];
    int fd = child->pipes[stream == TRIGA__LOG_RECORD__STREAM__ERROR][0];
    int waiting_bytes = TERMINAL_BYTES;
    if (fd < 0 || (!child->has_terminal && ioctl(fd, FIONREAD, &waiting_bytes) < 0))
        return;
    while (waiting_bytes > 0) {
        ssize_t got = read(fd, data, sizeof data);
        if (got <= 0)
            return;
        sink(context, stream, data, (size_t)got);
        waiting_bytes -= (int)got;
    }
}

void child_drain(struct child *child, child_sink *sink, void *context)
{
    drain_pipe(child, TRIGA__LOG_RECORD__STREAM__OUTPUT, sink, context);
    drain_pipe(child, TRIGA__LOG_RECORD__STREAM__ERROR, sink, context);
}

void child_to_spool(void *context, Triga__LogRecord__Stream stream, const void *data, size_t size)
{
    spool_write(context, stream, data, size);
}
