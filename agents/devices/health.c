#include "agents/devices/health.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/exit_code.h"
#include "common/macros.h"
#include "common/text.h"
#include "common/units.h"

enum {
    LOOK_EVERY_MS = 10,
    DYING_S = 1, /* A process that is stuck in a driver may never die. */
};

struct probe {
    pid_t pid;
    int output_fd;
    char said[200];
    size_t said_bytes;
};

static int spawn(char *const *arguments, int output_fd, pid_t *pid)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, output_fd, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, output_fd, STDERR_FILENO);

    sigset_t signals;
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK);
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    sigfillset(&signals);
    posix_spawnattr_setsigdefault(&attributes, &signals);

    int code = posix_spawn(pid, arguments[0], &actions, &attributes, arguments, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return code;
}

static void listen_to(struct probe *probe, int timeout_ms)
{
    char data[4096];
    struct pollfd output = {probe->output_fd, POLLIN, 0};
    ssize_t got = poll(&output, 1, timeout_ms) > 0 ? read(output.fd, data, sizeof data) : 0;
    size_t kept = TG_MIN((size_t)TG_MAX(got, 0), sizeof probe->said - 1 - probe->said_bytes);
    memcpy(probe->said + probe->said_bytes, data, kept);
    probe->said_bytes += kept;
}

/* Leaves it unreaped, so that its process group's id cannot pass to another. */
static bool exits_within(struct probe *probe, double seconds)
{
    double until_s = tg_monotonic_s() + seconds;
    siginfo_t info = {0};
    while (info.si_pid == 0 && tg_monotonic_s() < until_s) {
        listen_to(probe, LOOK_EVERY_MS);
        waitid(P_PID, (id_t)probe->pid, &info, WEXITED | WNOHANG | WNOWAIT);
    }
    listen_to(probe, 0);
    return info.si_pid != 0;
}

static int judge(struct probe *probe, double timeout_s, struct tg_error *err)
{
    bool in_time = exits_within(probe, timeout_s);
    kill(-probe->pid, SIGKILL);
    if (!in_time)
        exits_within(probe, DYING_S);
    int status = 0;
    waitpid(probe->pid, &status, WNOHANG);
    if (!in_time)
        return tg_fail(err, ETIMEDOUT, "its health check did not finish within %s",
                       tg_duration_text(timeout_s).text);
    if (status == 0)
        return 0;

    char *line = probe->said + strspn(probe->said, " \t\r\n");
    line[strcspn(line, "\r\n")] = '\0';
    char *reason = tg_text_printable(line);
    if (reason[0])
        tg_error_set(err, EIO, "%s", reason);
    else
        tg_error_set(err, EIO, "its health check ended with status %d", tg_exit_code(status));
    free(reason);
    return -1;
}

int health_run(char *const *arguments, double timeout_s, struct tg_error *err)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return tg_fail_errno(err, "cannot run its health check");
    struct probe probe = {.output_fd = ends[0]};
    errno = spawn(arguments, ends[1], &probe.pid);
    int status = errno ? tg_fail_errno(err, "cannot run its health check %s", arguments[0])
                       : judge(&probe, timeout_s, err);
    close(ends[0]);
    close(ends[1]);
    return status;
}

int health_probe(const struct device *device, struct tg_error *err)
{
    char index[16];
    snprintf(index, sizeof index, "%" PRIu32, device->index);
    char *arguments[] = {device->check, (char *)device->name, index, NULL};
    return device->check ? health_run(arguments, device->check_timeout_s, err) : 0;
}
