#include "agents/node/shepherd/worker.h"

#include <errno.h>
#include <math.h>
#include <signal.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

#include "agents/node/shepherd/checkpoint.h"
#include "agents/node/shepherd/environment.h"
#include "agents/node/shepherd/watch.h"
#include "agents/node/shepherd/workspace.h"
#include "agents/node/tree.h"
#include "common/clock.h"
#include "common/fs.h"
#include "common/macros.h"

static const double kill_again_s = 0.02;

void worker_init(struct worker *worker, struct line *line)
{
    *worker = (struct worker){.line = line, .fd = -1, .warm = TRIGA__WARM_KEY__INIT};
}

void worker_dismiss(struct worker *worker)
{
    if (worker->fd < 0)
        return;
    close(worker->fd);
    dialogue_close(&worker->dialogue);
    pen_kill(&worker->pen);
    while (child_reap(&worker->child)) {
        tree_signal_descendants(SIGKILL);
        line_wait(worker->line, NULL, 0, tg_monotonic_s() + kill_again_s);
    }
    child_fini(&worker->child);
    pen_close(&worker->pen);
    worker->line->warm = NULL;
    free(worker->warm.key);
    free(worker->grants);
    worker_init(worker, worker->line);
}

void worker_check(struct worker *worker)
{
    if (worker->fd < 0)
        return;
    child_reap(&worker->child);
    if (worker->child.pid == 0) {
        worker_dismiss(worker);
        line_ring(worker->line, 0);
    }
}

bool worker_is_ahead(const struct worker *worker)
{
    return worker->dialogue.tasks_due > 0;
}

bool worker_suits(const struct worker *worker, const Triga__Assignment *assignment)
{
    const Triga__Start *start = assignment->start;
    if (worker->fd < 0 || worker_is_ahead(worker) ||
        start->spec->kind == TRIGA__JOB_SPEC__KIND__COMMAND)
        return false;
    struct tg_arena arena = {0};
    bool suits = worker->uid == start->uid && worker->warm.key[0] &&
                 strcmp(worker->warm.key, start->spec->program) == 0 &&
                 strcmp(worker->grants, task_device_names(start, &arena)) == 0;
    tg_arena_fini(&arena);
    return suits;
}

static int spawn(struct worker *worker, struct task *task, struct tg_error *err)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return tg_fail_errno(err, "cannot create a socket for the worker");
    char *program = tg_sibling_program("triga-worker");
    struct launch launch = {
        .program = program,
        .arguments = (char *[]){program, "serve", NULL},
        .environment = environment_build(task, NULL),
        .account = task->account,
        .cgroup = worker->pen.cgroup,
        .umask = 022,
        .folder_fd = -1,
        .input_fd = -1,
        .extra_fd = ends[1],
    };
    int status = child_start(&worker->child, &launch, err);
    free(program);
    close(ends[1]);
    if (status < 0) {
        close(ends[0]);
        return -1;
    }
    worker->fd = ends[0];
    worker->warm.key = tg_strdup(task->spec->program);
    worker->uid = task->assignment->start->uid;
    worker->grants = tg_strdup(task_device_names(task->assignment->start, &task->arena));
    return 0;
}

static int make_ready(struct worker *worker, struct task *task, struct tg_error *err)
{
    worker_check(worker);
    if (worker->fd >= 0)
        return pen_limit(&worker->pen, task->assignment, err);
    if (pen_open(&worker->pen, task->assignment, err) == 0 && spawn(worker, task, err) == 0)
        return 0;
    pen_close(&worker->pen);
    return -1;
}

static double cpu_used_s(const struct child *child)
{
    clockid_t clock;
    struct timespec used;
    if (child->pid == 0)
        return child->cpu_s;
    if (clock_getcpuclockid(child->pid, &clock) != 0 || clock_gettime(clock, &used) < 0)
        return NAN;
    return (double)used.tv_sec + (double)used.tv_nsec * 1e-9;
}

static void note_warmth(struct worker *worker, struct task *task)
{
    child_drain(&worker->child, child_to_spool, task->spool);
    worker->warm.memory_bytes = meter_process_bytes(worker->child.pid);
    worker->line->warm = worker->warm.key[0] ? &worker->warm : NULL;
}

static void take_result(struct worker *worker, struct watch *watch, const Triga__WorkResult *result)
{
    struct task *task = watch->task;
    Triga__TaskEnd *end = &task->end;
    if (!worker_is_ahead(worker))
        note_warmth(worker, task);
    if (end->outcome == TRIGA__TASK_END__OUTCOME__SUCCEEDED) { /* Its outputs were kept. */
        end->outcome = result->outcome;
        end->reason = result->reason;
        end->message = result->message;
        end->summary = result->summary;
    }
    task->load_s = result->load_s;
    end->exit_code = end->outcome == TRIGA__TASK_END__OUTCOME__SUCCEEDED ? 0 : 1;
    end->runtime_s = result->runtime_s > 0
                         ? result->runtime_s
                         : fmax(tg_monotonic_s() - watch->began_s - result->load_s, 0);
    end->cpu_s = result->cpu_s;
    end->peak_memory_bytes = TG_MAX(watch->meter.peak_bytes, worker->warm.memory_bytes);
}

static void take_death(struct watch *watch)
{
    struct task *task = watch->task;
    watch_finish(watch);
    if (watch->verdict != WATCH_NO_OBJECTION || strcmp(task->end.reason, "out_of_memory") == 0)
        return;
    task_fail(task, TRIGA__TASK_END__OUTCOME__FAILED, "worker_crashed",
              "triga-worker died during this task: %s",
              task->end.message.len > 0 ? bytes_text(task->end.message) : "it exited");
}

/* Hooks run between tasks, so nothing may go ahead of them. */
static bool must_go_alone(const struct worker *worker, const struct task *task)
{
    return task->assignment->hooks || worker->careful_attempt == task->end.attempt;
}

static bool was_interrupted(const struct watch *watch)
{
    return watch->verdict == WATCH_STOPPED || watch->verdict == WATCH_EVICTED;
}

/* With several inputs under way nobody knows which was to blame. */
static void start_again_carefully(struct worker *worker, struct task *task)
{
    worker_dismiss(worker);
    worker->careful_attempt = task->end.attempt;
}

/* Returns false if the task has no end yet, and must be ordered again. */
static bool put_to_work(struct worker *worker, struct task *task, const char *outputs)
{
    struct tg_error err;
    struct dialogue *dialogue = &worker->dialogue;
    bool was_ordered = worker_is_ahead(worker);
    if (!was_ordered && make_ready(worker, task, &err) < 0) {
        task_fail(task, TRIGA__TASK_END__OUTCOME__NODE_FAULT, "cannot_start", "%s", err.message);
        return true;
    }
    task->end.folder = bytes_of(task_worker_folder(task));
    task->end.scratch = true;

    struct watch watch;
    watch_begin(&watch, task, &worker->child, &worker->pen);
    if (was_ordered)
        watch.meter = worker->meter;
    double earlier_cpu_s = cpu_used_s(&worker->child);
    const Triga__WorkResult *result = NULL;
    if (was_ordered ||
        dialogue_open(dialogue, worker->fd, task, outputs, must_go_alone(worker, task)) == 0)
        result = dialogue_await(dialogue, worker->fd, &watch);
    worker->meter = watch.meter;

    if (result) {
        take_result(worker, &watch, result);
    } else if (!worker_is_ahead(worker)) {
        return false;
    } else if (dialogue->tasks_due > 1 && !was_interrupted(&watch)) {
        start_again_carefully(worker, task);
        return false;
    } else {
        take_death(&watch);
        task->end.cpu_s = cpu_used_s(&worker->child) - earlier_cpu_s;
    }
    checkpoint_close(task, result && result->outcome == TRIGA__TASK_END__OUTCOME__EVICTED);
    if (!result || result->outcome == TRIGA__TASK_END__OUTCOME__DEVICE_FAULT)
        worker_dismiss(worker);
    return true;
}

static void run_input(struct worker *worker, struct task *task)
{
    const Triga__TaskEnd untouched = task->end;
    while (!put_to_work(worker, task, NULL))
        task->end = untouched;
    if (task->end.outcome != TRIGA__TASK_END__OUTCOME__SUCCEEDED)
        task->end.n_outputs = 0;
    if (task->end.outcome == TRIGA__TASK_END__OUTCOME__FAILED)
        spool_notice(task->spool, "%s", bytes_text(task->end.message));
}

/* Another account cannot reach the outputs, so it leaves its files in a scratch folder. */
static void work_apart(struct worker *worker, struct task *task)
{
    struct workspace workspace;
    if (workspace_open_empty(&workspace, task) == 0) {
        put_to_work(worker, task, workspace.scratch);
        workspace_collect_all(&workspace, task);
    }
    workspace_close(&workspace, task);
}

void worker_run(struct worker *worker, struct task *task)
{
    if (task->spec->kind == TRIGA__JOB_SPEC__KIND__INFER) {
        run_input(worker, task);
        return;
    }
    struct tg_error err;
    const char *outputs = layout_task_outputs(task->paths, task->number, &task->arena);
    /* A job with no key runs the user's own code, which needs what a command would. */
    if (!task->spec->program[0] && environment_check(task, environment_build(task, NULL)) < 0)
        return;
    if (tg_make_folders(task->paths->work, 0700, &err) < 0 ||
        tg_make_folders(outputs, 0777, &err) < 0) {
        task_fail(task, TRIGA__TASK_END__OUTCOME__NODE_FAULT, "staging_failed", "%s", err.message);
        return;
    }
    if (task->account)
        work_apart(worker, task);
    else
        put_to_work(worker, task, outputs);
    task->has_outputs = rmdir(outputs) < 0 && errno != ENOENT;
}
