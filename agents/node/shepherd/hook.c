#include "agents/node/shepherd/hook.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <signal.h>
#include <sys/wait.h>

#include "agents/node/shepherd/child.h"
#include "agents/node/shepherd/variables.h"
#include "common/clock.h"
#include "common/exit_code.h"
#include "common/log.h"
#include "common/macros.h"
#include "common/units.h"
#include "proto/tasks.h"

enum {
    KEPT_OUTPUT_BYTES = 300
};

static struct variables describe_task(struct task *task)
{
    const Triga__Start *start = task->assignment->start;
    struct variables variables = variables_create(&task->arena);
    variables_set(&variables, "PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin");
    variables_set(&variables, "TRIGA_JOB_ID=%" PRIu64, start->job);
    variables_set(&variables, "TRIGA_INDEX=%" PRId64, tasks_index(task->spec, task->number));
    variables_set(&variables, "TRIGA_JOB_NAME=%s", bytes_text(task->spec->name));
    variables_set(&variables, "TRIGA_USER=%s", start->user);
    variables_set(&variables, "TRIGA_ACCOUNT=%s", bytes_text(task->assignment->user));
    variables_set(&variables, "TRIGA_CPUS=%g", start->cpu_milli / 1000.0);
    variables_set(&variables, "TRIGA_MEMORY_BYTES=%" PRIu64, start->memory_bytes);
    variables_set(&variables, "TRIGA_DEVICE=%s", start->device_type);
    variables_set(&variables, "TRIGA_DEVICES=%s", task_device_names(start, &task->arena));
    variables_set(&variables, "CUDA_VISIBLE_DEVICES=%s", task->assignment->gpus);
    variables_set(&variables, "CUDA_DEVICE_ORDER=PCI_BUS_ID");
    return variables;
}

static void keep_start(void *context, Triga__LogRecord__Stream stream, const void *data,
                       size_t size)
{
    struct tg_buffer *output = context;
    (void)stream;
    tg_buffer_append(output, data, TG_MIN(size, KEPT_OUTPUT_BYTES - output->size));
}

/* Leaves it uncollected, so that the id of its process group is not reused. */
static bool has_exited(pid_t pid)
{
    siginfo_t info = {0};
    return waitid(P_PID, (id_t)pid, &info, WEXITED | WNOHANG | WNOWAIT) < 0 || info.si_pid != 0;
}

static bool exits_within(struct line *line, struct child *child, double seconds,
                         struct tg_buffer *output)
{
    double until_s = tg_monotonic_s() + seconds;
    for (;;) {
        bool exited = has_exited(child->pid);
        child_drain(child, keep_start, output);
        if (exited || tg_monotonic_s() >= until_s)
            return exited;
        struct pollfd fds[] = {{child->pipes[0][0], POLLIN, 0}, {child->pipes[1][0], POLLIN, 0}};
        line_wait(line, fds, TG_COUNT(fds), until_s);
    }
}

/* A warm worker may be alive meanwhile, so this collects its own child and no other. */
static int await(struct task *task, struct child *child, struct tg_error *err)
{
    double timeout_s = task->assignment->hooks->timeout_s;
    struct tg_buffer output = {0};
    bool exited = exits_within(task->line, child, timeout_s, &output);
    kill(-child->pid, SIGKILL);
    int status = -1;
    if (exited)
        waitpid(child->pid, &status, 0);

    const char *said = tg_buffer_text(&output);
    int said_bytes = (int)strcspn(said, "\n");
    if (!exited)
        tg_error_set(err, ETIMEDOUT, "it was killed after %s", tg_duration_text(timeout_s).text);
    else if (status != 0)
        tg_error_set(err, EIO, "it exited with status %d%s%.*s", tg_exit_code(status),
                     said_bytes > 0 ? ": " : "", said_bytes, said);
    tg_buffer_fini(&output);
    return status == 0 ? 0 : -1;
}

static int run(struct task *task, char *program, char **environment, struct tg_error *err)
{
    struct launch launch = {
        .program = program,
        .arguments = (char *[]){program, NULL},
        .environment = environment,
        .umask = 022,
        .folder_fd = -1,
        .input_fd = -1,
        .extra_fd = -1,
    };
    struct child child;
    int status = child_start(&child, &launch, err);
    if (status == 0) {
        status = await(task, &child, err);
        child_fini(&child);
    }
    if (status < 0)
        tg_log_warning("the hook %s failed for job %" PRIu64 ": %s", program,
                       task->assignment->start->job, err->message);
    return status;
}

int hook_before(struct task *task)
{
    const Triga__Hooks *hooks = task->assignment->hooks;
    if (!hooks || !hooks->before[0])
        return 0;
    struct tg_error err;
    struct variables variables = describe_task(task);
    if (run(task, hooks->before, variables.list, &err) < 0)
        return task_fail(task, TRIGA__TASK_END__OUTCOME__NODE_FAULT, "hook_failed",
                         "the node's --before-job hook failed: %s", err.message);
    if (!line_stops_task(task->line, task->number))
        return 0;
    task_mark_stopped(task);
    return -1;
}

void hook_after(struct task *task)
{
    const Triga__Hooks *hooks = task->assignment->hooks;
    if (!hooks || !hooks->after[0])
        return;
    struct tg_error logged;
    struct variables variables = describe_task(task);
    variables_set(&variables, "TRIGA_REASON=%s", task->end.reason);
    variables_set(&variables, "TRIGA_EXIT_CODE=%" PRId32, task->end.exit_code);
    variables_set(&variables, "TRIGA_RUNTIME_S=%.3f", task->end.runtime_s);
    run(task, hooks->after, variables.list, &logged);
}
