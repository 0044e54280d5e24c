/* Not uv_spawn(): it forks, which stalls the loop for 40 ms for each gigabyte of the daemon. */
#include "daemon/server/child.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/array.h"
#include "common/exit_code.h"
#include "common/fs.h"
#include "common/units.h"

enum {
    STREAMS = 3,
    STREAM_BYTES = 1 << 20,
    BACKGROUND_NICENESS = 10,
};

struct child {
    struct child_plan plan;
    char *name;
    pid_t pid;
    int pid_fd;
    int streams[STREAMS]; /* files in memory, so that nothing needs pumping */
    bool timed_out;
    uv_poll_t exit;
    uv_timer_t deadline;
};

static void free_child(struct child *child)
{
    for (int i = 0; i < STREAMS; i++)
        close(child->streams[i]);
    close(child->pid_fd);
    free(child->name);
    free(child);
}

static void on_deadline_closed(uv_handle_t *deadline)
{
    free_child(deadline->data);
}

static void on_exit_closed(uv_handle_t *exit)
{
    struct child *child = exit->data;
    uv_close((uv_handle_t *)&child->deadline, on_deadline_closed);
}

static void release(struct child *child)
{
    uv_timer_stop(&child->deadline);
    uv_close((uv_handle_t *)&child->exit, on_exit_closed);
}

/* Returns its status. The group goes too, while the unreaped leader still keeps the id taken. */
static int reap(const struct child *child)
{
    int status = 0;
    kill(-child->pid, SIGKILL);
    TEMP_FAILURE_RETRY(waitpid(child->pid, &status, 0));
    return tg_exit_code(status);
}

/* The child shared the file's offset, which therefore says how much it wrote. */
static char *read_stream(int fd)
{
    off_t size = lseek(fd, 0, SEEK_CUR);
    size_t kept = size > 0 && size <= STREAM_BYTES ? (size_t)size : 0;
    char *text = tg_calloc(kept + 1, 1);
    if (pread(fd, text, kept, 0) < 0)
        text[0] = '\0';
    return text;
}

static char *describe_trouble(const struct child *child, int status, const char *errors)
{
    if (child->timed_out)
        return tg_format("%s did not finish within %s", child->name,
                         tg_duration_text(child->plan.timeout_s).text);
    if (status == 0)
        return NULL;

    size_t end = strlen(errors);
    while (end > 0 && errors[end - 1] == '\n')
        end--;
    const char *newline = memrchr(errors, '\n', end);
    const char *last_line = newline ? newline + 1 : errors;
    return tg_format("%s ended with status %d%s%.*s", child->name, status, end ? ": " : "",
                     (int)(errors + end - last_line), last_line);
}

static void on_exited(uv_poll_t *exit, int result, int events)
{
    (void)result;
    (void)events;
    struct child *child = exit->data;
    int status = reap(child);
    char *output = read_stream(child->streams[STDOUT_FILENO]);
    char *errors = read_stream(child->streams[STDERR_FILENO]);
    char *trouble = describe_trouble(child, status, errors);
    release(child);
    child->plan.finished(child->plan.context,
                         &(struct child_outcome){status, output, errors, trouble});
    free(output);
    free(errors);
    free(trouble);
}

static void on_deadline(uv_timer_t *deadline)
{
    struct child *child = deadline->data;
    child->timed_out = true;
    kill(-child->pid, SIGKILL);
}

void child_abort(struct child *child)
{
    if (!child)
        return;
    reap(child);
    release(child);
}

static int open_streams(struct child *child, const char *input)
{
    for (int i = 0; i < STREAMS; i++)
        child->streams[i] = memfd_create("triga-child", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    for (int i = STDOUT_FILENO; i < STREAMS; i++)
        if (ftruncate(child->streams[i], STREAM_BYTES) < 0 ||
            fcntl(child->streams[i], F_ADD_SEALS, F_SEAL_GROW) < 0)
            return -1;
    if (input && tg_write_all(child->streams[STDIN_FILENO], input, strlen(input)) < 0)
        return -1;
    return (int)lseek(child->streams[STDIN_FILENO], 0, SEEK_SET);
}

static bool is_overridden(const char *variable, const char *const *variables)
{
    size_t length = strcspn(variable, "=") + 1;
    for (; variables && *variables; variables++)
        if (strncmp(variable, *variables, length) == 0)
            return true;
    return false;
}

static char **make_environment(const char *const *variables)
{
    TG_ARRAY(char *) all = {0};
    for (char **inherited = environ; *inherited; inherited++)
        if (!is_overridden(*inherited, variables))
            TG_PUSH(&all, *inherited);
    for (; variables && *variables; variables++)
        TG_PUSH(&all, (char *)*variables);
    TG_PUSH(&all, NULL);
    return all.items;
}

static int spawn(struct child *child, const struct child_plan *plan)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int i = 0; i < STREAMS; i++)
        posix_spawn_file_actions_adddup2(&actions, child->streams[i], i);
    posix_spawn_file_actions_addclosefrom_np(&actions, STREAMS);

    sigset_t all;
    sigfillset(&all);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF);

    char **environment = make_environment(plan->variables);
    int failure = posix_spawnp(&child->pid, plan->argv[0], &actions, &attributes,
                               (char *const *)plan->argv, environment);
    free(environment);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    errno = failure;
    return failure ? -1 : 0;
}

struct child *child_start(uv_loop_t *loop, const struct child_plan *plan, struct tg_error *err)
{
    struct child *child = TG_NEW(struct child);
    child->plan = *plan;
    child->name = tg_strdup(basename(plan->argv[0]));
    child->pid_fd = -1;
    if (open_streams(child, plan->input) == 0 && spawn(child, plan) == 0)
        child->pid_fd = (int)syscall(SYS_pidfd_open, child->pid, 0);
    if (child->pid_fd < 0) {
        tg_error_set_errno(err, "cannot run %s", plan->argv[0]);
        if (child->pid > 0)
            reap(child);
        free_child(child);
        return NULL;
    }
    if (plan->is_background)
        setpriority(PRIO_PGRP, (id_t)child->pid, BACKGROUND_NICENESS);

    uv_poll_init(loop, &child->exit, child->pid_fd);
    child->exit.data = child;
    uv_poll_start(&child->exit, UV_READABLE, on_exited);
    uv_timer_init(loop, &child->deadline);
    child->deadline.data = child;
    uv_timer_start(&child->deadline, on_deadline, (uint64_t)(plan->timeout_s * 1000), 0);
    return child;
}
