#include "cli/service.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/cli.h"
#include "common/array.h"
#include "common/clock.h"
#include "common/fs.h"
#include "common/macros.h"
#include "common/pidfile.h"
#include "common/units.h"

#define READY_FD 3
#define READY_FD_TEXT "3"

enum {
    START_PATIENCE_MS = 120 * 1000,
    STOP_PATIENCE_S = 10,
    LOOK_AGAIN_MS = 1,
    CAUSE_BYTES = 600,
    LONG_LOG_BYTES = 1 << 20,
};

static char *file_of(struct service service, const char *extension)
{
    return tg_format("%s/%s.%s", service.folder, service.program, extension);
}

static pid_t holder_of(struct service service)
{
    char *path = file_of(service, "pid");
    pid_t pid = tg_pidfile_holder(path);
    free(path);
    return pid;
}

enum health {
    ALIVE,
    DYING,
    DEAD,
};

/* Asks /proc, because kill(pid, 0) takes both the dying and the unreaped for alive. */
static enum health health_of(pid_t pid)
{
    struct tg_error unused;
    struct tg_buffer status = {0};
    char *path = tg_format("/proc/%d/status", (int)pid);
    bool exists = tg_read_file(path, TG_MIB, &status, &unused) == 0;
    free(path);

    const char *text = tg_buffer_text(&status);
    const char *pending = strstr(text, "\nShdPnd:");
    uint64_t signals = pending ? strtoull(pending + strlen("\nShdPnd:"), NULL, 16) : 0;
    enum health health = signals & (UINT64_C(1) << (SIGKILL - 1)) ? DYING : ALIVE;
    if (!exists || strstr(text, "\nState:\tZ"))
        health = DEAD;
    tg_buffer_fini(&status);
    return health;
}

static bool await_end(struct service service, pid_t pid)
{
    double deadline_s = tg_monotonic_s() + STOP_PATIENCE_S;
    while (holder_of(service) == pid || health_of(pid) != DEAD) {
        if (tg_monotonic_s() > deadline_s)
            return false;
        poll(NULL, 0, LOOK_AGAIN_MS);
    }
    return true;
}

pid_t service_pid(struct service service)
{
    pid_t pid = holder_of(service);
    return pid > 0 && health_of(pid) != ALIVE && await_end(service, pid) ? 0 : pid;
}

int service_stop(struct service service, struct tg_error *err)
{
    pid_t pid = service_pid(service);
    if (pid <= 0)
        return 0;

    /* SIGKILL loses nothing: both services are built to be killed at any instant. */
    static const int signals[] = {SIGTERM, SIGKILL};
    for (size_t i = 0; i < TG_COUNT(signals); i++) {
        if (kill(pid, signals[i]) < 0 && errno != ESRCH)
            return tg_fail_errno(err, "cannot stop %s, process %d", service.program, (int)pid);
        if (await_end(service, pid))
            return 1;
    }
    return tg_fail(err, ETIMEDOUT, "%s, process %d, does not end", service.program, (int)pid);
}

/* Returns an errno value. The service keeps no descriptor, folder or signal setting of ours. */
static int spawn_detached(char *const *argv, int log_fd, int ready_fd, pid_t *pid)
{
    sigset_t none;
    sigset_t all;
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, log_fd, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, log_fd, STDERR_FILENO);
    posix_spawn_file_actions_adddup2(&actions, ready_fd, READY_FD);
    posix_spawn_file_actions_addclosefrom_np(&actions, READY_FD + 1);
    posix_spawn_file_actions_addchdir_np(&actions, "/");

    int code = posix_spawn(pid, argv[0], &actions, &attributes, argv, environ);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return code;
}

static int launch(struct service service, const char *const *arguments, int log_fd, int ready_fd,
                  pid_t *pid, struct tg_error *err)
{
    char *program = tg_sibling_program(service.program);
    const char *common[] = {program, "--dir", service.folder, "--ready-fd", READY_FD_TEXT};
    TG_ARRAY(const char *) argv = {0};
    for (size_t i = 0; i < TG_COUNT(common); i++)
        TG_PUSH(&argv, common[i]);
    while (*arguments)
        TG_PUSH(&argv, *arguments++);
    TG_PUSH(&argv, NULL);

    int code = spawn_detached((char *const *)argv.items, log_fd, ready_fd, pid);
    if (code != 0)
        tg_error_set(err, EIO, "cannot start %s: %s", program, strerror(code));
    TG_ARRAY_FREE(&argv);
    free(program);
    return code != 0 ? -1 : 0;
}

/* The cause is the last line that the service added to its log. */
static int explain_end(struct service service, pid_t pid, int log_fd, off_t log_start,
                       struct tg_error *err)
{
    int status = 0;
    waitpid(pid, &status, 0);

    char tail[CAUSE_BYTES + 1] = "";
    off_t from = lseek(log_fd, 0, SEEK_END) - CAUSE_BYTES;
    ssize_t size = pread(log_fd, tail, CAUSE_BYTES, TG_MAX(from, log_start));
    while (size > 0 && tail[size - 1] == '\n')
        tail[--size] = '\0';
    const char *cause = strrchr(tail, '\n') ? strrchr(tail, '\n') + 1 : tail;
    if (WIFSIGNALED(status))
        cause = strsignal(WTERMSIG(status));

    bool refused = WIFEXITED(status) && WEXITSTATUS(status) == EXIT_REFUSED;
    return tg_fail(err, refused ? EINVAL : EIO, "%s did not start: %s (its log is %s/%s.log)",
                   service.program, cause, service.folder, service.program);
}

/* Returns 1 if the service is ready, or 0 if it has given up. */
static int await_ready(struct service service, int fd, struct tg_error *err)
{
    char byte;
    if (poll(&(struct pollfd){fd, POLLIN, 0}, 1, START_PATIENCE_MS) <= 0)
        return tg_fail(err, ETIMEDOUT, "%s is still not ready; see %s/%s.log", service.program,
                       service.folder, service.program);
    return read(fd, &byte, 1) == 1;
}

static int start_with_log(struct service service, const char *const *arguments, int log_fd,
                          struct tg_error *err)
{
    int ready[2];
    if (pipe2(ready, O_CLOEXEC) < 0)
        return tg_fail_errno(err, "cannot start %s", service.program);
    off_t log_start = lseek(log_fd, 0, SEEK_END);
    pid_t pid = 0;
    int status = launch(service, arguments, log_fd, ready[1], &pid, err);
    close(ready[1]);
    if (status == 0)
        status = await_ready(service, ready[0], err);
    close(ready[0]);
    if (status == 0)
        return explain_end(service, pid, log_fd, log_start, err);
    return status < 0 ? -1 : 0;
}

static void set_aside_if_long(struct service service, const char *log)
{
    struct stat info;
    char *older = file_of(service, "log.1");
    if (stat(log, &info) == 0 && info.st_size > LONG_LOG_BYTES)
        rename(log, older);
    free(older);
}

int service_start(struct service service, const char *const *arguments, struct tg_error *err)
{
    char *path = file_of(service, "log");
    set_aside_if_long(service, path);
    int log_fd = open(path, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    int status = log_fd < 0 ? tg_fail_errno(err, "cannot open %s", path)
                            : start_with_log(service, arguments, log_fd, err);
    if (log_fd >= 0)
        close(log_fd);
    free(path);
    return status;
}
