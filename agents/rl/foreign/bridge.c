#include "agents/rl/foreign/bridge.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/alloc.h"
#include "common/embed.h"
#include "common/fs.h"
#include "common/macros.h"

TG_EMBED_TEXT(bridge_script, "agents/rl/foreign/bridge.py");

enum {
    SOCKET_FD = 3,
    MEMORY_FD = 4,
    CLOSING_MS = 5000,
    DONE = 'K',
    REFUSED = 'N',
};

/* Comes before the data of a request or an answer. */
struct header {
    uint32_t verb;
    uint32_t size;
};

static char *find_python(void)
{
    const char *venv = getenv("VIRTUAL_ENV");
    return venv && *venv ? tg_format("%s/bin/python", venv) : tg_strdup("python3");
}

/* The child gets the descriptors in this order, so none may lie where an earlier one is put. */
static int spawn(pid_t *pid, char *python, int script_fd, int socket_fd, int memory_fd)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, script_fd, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, socket_fd, SOCKET_FD);
    if (memory_fd >= 0)
        posix_spawn_file_actions_adddup2(&actions, memory_fd, MEMORY_FD);

    /* An eviction signals every process of a task, and this one must live to be saved. */
    sigset_t blocked;
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGUSR1);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &blocked);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);

    char *argv[] = {python, "-B", "-", "triga-bridge", NULL};
    int code = posix_spawnp(pid, python, &actions, &attributes, argv, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return code;
}

static int start_python(struct bridge *bridge, int script_fd, int memory_fd, struct tg_error *err)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return tg_fail_errno(err, "cannot create a socket for Python");
    char *python = find_python();
    int high_fd = memory_fd < 0 ? -1 : fcntl(memory_fd, F_DUPFD_CLOEXEC, MEMORY_FD);
    int code = spawn(&bridge->pid, python, script_fd, ends[1], high_fd);
    if (high_fd >= 0)
        close(high_fd);
    close(ends[1]);
    bridge->fd = ends[0];
    if (code != 0) {
        close(ends[0]);
        bridge->pid = 0;
        tg_error_set(err, EINVAL, "cannot run %s for Gymnasium: %s", python, strerror(code));
    }
    free(python);
    return code == 0 ? 0 : -1;
}

int bridge_start(struct bridge *bridge, int memory_fd, struct tg_error *err)
{
    int script_fd = memfd_create("bridge.py", MFD_CLOEXEC);
    if (script_fd < 0)
        return tg_fail_errno(err, "cannot hand Python its script");
    size_t size = strlen(bridge_script);
    int status = pwrite(script_fd, bridge_script, size, 0) == (ssize_t)size
                     ? start_python(bridge, script_fd, memory_fd, err)
                     : tg_fail_errno(err, "cannot hand Python its script");
    close(script_fd);
    return status;
}

/* Returns its status as waitpid() gives it. Python closes the socket only by exiting. */
static int end_process(struct bridge *bridge)
{
    shutdown(bridge->fd, SHUT_WR);
    TEMP_FAILURE_RETRY(poll(&(struct pollfd){.fd = bridge->fd}, 1, CLOSING_MS));
    kill(bridge->pid, SIGKILL);
    int status = 0;
    TEMP_FAILURE_RETRY(waitpid(bridge->pid, &status, 0));
    close(bridge->fd);
    bridge->pid = 0;
    bridge->fd = -1;
    return status;
}

void bridge_stop(struct bridge *bridge)
{
    if (bridge->pid > 0)
        end_process(bridge);
    tg_buffer_fini(&bridge->answer);
}

static void send_all(int fd, const char *data, size_t size)
{
    while (size > 0) {
        ssize_t sent = TEMP_FAILURE_RETRY(send(fd, data, size, MSG_NOSIGNAL));
        if (sent <= 0)
            return;
        data += sent;
        size -= (size_t)sent;
    }
}

void bridge_ask(struct bridge *bridge, enum bridge_verb verb, const void *data, size_t size)
{
    struct header header = {verb, (uint32_t)size};
    send_all(bridge->fd, (const char *)&header, sizeof header);
    send_all(bridge->fd, data, size);
}

void bridge_ask_json(struct bridge *bridge, enum bridge_verb verb, json_t *released)
{
    char *text = json_dumps(released, JSON_COMPACT);
    bridge_ask(bridge, verb, text, strlen(text));
    free(text);
    json_decref(released);
}

static bool receive_all(int fd, char *data, size_t size)
{
    while (size > 0) {
        ssize_t got = TEMP_FAILURE_RETRY(read(fd, data, size));
        if (got <= 0)
            return false;
        data += got;
        size -= (size_t)got;
    }
    return true;
}

static int explain_death(struct bridge *bridge, struct tg_error *err)
{
    int status = bridge->pid > 0 ? end_process(bridge) : 0;
    if (WIFSIGNALED(status))
        return tg_fail(err, EIO, "its Python process was killed by signal %d (%s)",
                       WTERMSIG(status), strsignal(WTERMSIG(status)));
    return tg_fail(err, EIO, "its Python process exited with status %d", WEXITSTATUS(status));
}

int bridge_await(struct bridge *bridge, struct tg_error *err)
{
    struct header header;
    struct tg_buffer *answer = &bridge->answer;
    tg_buffer_truncate(answer, 0);
    if (!receive_all(bridge->fd, (char *)&header, sizeof header) ||
        !receive_all(bridge->fd, tg_buffer_extend(answer, header.size), header.size))
        return explain_death(bridge, err);
    if (header.verb == DONE)
        return 0;
    return tg_fail(err, header.verb == REFUSED ? EINVAL : EIO, "%s", tg_buffer_text(answer));
}
