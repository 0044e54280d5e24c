#include "agents/node/shepherd/worker.h"

#include <errno.h>
#include <math.h>
#include <signal.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

#include "agents/node/shepherd/environment.h"
#include "agents/node/shepherd/watch.h"
#include "agents/node/shepherd/workspace.h"
#include "agents/node/tree.h"
#include "common/clock.h"
#include "common/fs.h"
#include "common/macros.h"
#include "proto/frame.h"
#include "proto/worker.pb-c.h"

static const double progress_every_s = 0.25;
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

bool worker_suits(const struct worker *worker, const Triga__Assignment *assignment)
{
    const Triga__Start *start = assignment->start;
    if (worker->fd < 0 || start->spec->kind == TRIGA__JOB_SPEC__KIND__COMMAND)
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

static Triga__WorkOrder *write_order(struct task *task, const char *outputs)
{
    const Triga__Assignment *assignment = task->assignment;
    Triga__WorkOrder *order = message_new(&task->arena, &triga__work_order__descriptor);
    order->kind = task->spec->kind;
    for (size_t i = 0; i < task->spec->n_argv; i++)
        MESSAGE_ADD(&task->arena, order, arguments,
                    bytes_of(task_expand(task, task->spec->argv[i])));
    order->folder = bytes_of(task->spec->inputs[0] ? task->paths->inputs : task->paths->work);
    order->warm_key = task->spec->program;
    order->output_folder = bytes_of(outputs);
    order->device_type = assignment->start->device_type;
    order->threads = task_threads(task);
    order->member = assignment->start->member;

    size_t place = task->number - assignment->start->first_task;
    if (place < assignment->n_task_inputs) {
        order->input_path = bytes_of(layout_task_input(task->paths, task->number, &task->arena));
        order->input_name = assignment->task_inputs[place]->path;
        order->output_name = assignment->task_inputs[place]->output_name;
    }
    return order;
}

/* Takes the whole updates that have come. Returns -1 if the worker talks nonsense. */
static int take_updates(struct worker *worker, struct task *task, struct tg_buffer *heard,
                        struct tg_arena *latest, const Triga__WorkResult **result)
{
    struct tg_error err;
    ssize_t length;
    while ((length = frame_length(heard->data, heard->size, &err)) > 0 &&
           (size_t)length <= heard->size) {
        worker->line->progress = NULL;
        tg_arena_fini(latest);
        size_t used = 0;
        void *message;
        if (frame_next(heard, &used, latest, &triga__work_update__descriptor, &message, &err) <= 0)
            return -1;
        tg_buffer_consume(heard, used);

        Triga__WorkUpdate *update = message;
        if (update->body_case == TRIGA__WORK_UPDATE__BODY_RESULT) {
            *result = message_copy(&task->arena, update->result);
        } else if (update->body_case == TRIGA__WORK_UPDATE__BODY_PROGRESS) {
            worker->line->progress = update->progress;
            line_ring(worker->line, progress_every_s);
        }
    }
    return length < 0 ? -1 : 0;
}

/* The result, in the task's arena; NULL if the worker died or has to. It reads only what is there,
 * so a worker that stalls in the middle of a message cannot escape its limits or a cancel. */
static const Triga__WorkResult *await_result(struct worker *worker, struct watch *watch)
{
    const Triga__WorkResult *result = NULL;
    struct tg_arena latest = {0};
    struct tg_buffer heard = {0};
    while (!result && watch_until_readable(watch, worker->fd)) {
        char bytes[4096];
        ssize_t got = TEMP_FAILURE_RETRY(read(worker->fd, bytes, sizeof bytes));
        if (got <= 0)
            break;
        tg_buffer_append(&heard, bytes, (size_t)got);
        if (take_updates(worker, watch->task, &heard, &latest, &result) < 0)
            break;
    }
    worker->line->progress = NULL;
    tg_buffer_fini(&heard);
    tg_arena_fini(&latest);
    return result;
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

static void take_result(struct worker *worker, struct watch *watch, const Triga__WorkResult *result)
{
    struct task *task = watch->task;
    child_drain(&worker->child, child_to_spool, task->spool);
    worker->warm.memory_bytes = meter_process_bytes(worker->child.pid);
    worker->line->warm = worker->warm.key[0] ? &worker->warm : NULL;

    task->load_s = result->load_s;
    task->end.outcome = result->outcome;
    task->end.reason = result->reason;
    task->end.message = result->message;
    task->end.summary = result->summary;
    task->end.exit_code = result->outcome == TRIGA__TASK_END__OUTCOME__SUCCEEDED ? 0 : 1;
    task->end.runtime_s = fmax(tg_monotonic_s() - watch->began_s - result->load_s, 0);
    task->end.peak_memory_bytes = TG_MAX(watch->meter.peak_bytes, worker->warm.memory_bytes);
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

static void put_to_work(struct worker *worker, struct task *task, const char *outputs)
{
    struct tg_error err;
    if (make_ready(worker, task, &err) < 0) {
        task_fail(task, TRIGA__TASK_END__OUTCOME__NODE_FAULT, "cannot_start", "%s", err.message);
        return;
    }

    struct watch watch;
    watch_begin(&watch, task, &worker->child, &worker->pen);
    double earlier_cpu_s = cpu_used_s(&worker->child);
    const Triga__WorkOrder *order = write_order(task, outputs);
    task->end.folder = order->folder;
    task->end.scratch = true;
    const Triga__WorkResult *result =
        frame_write(worker->fd, order, &err) == 0 ? await_result(worker, &watch) : NULL;
    if (result)
        take_result(worker, &watch, result);
    else
        take_death(&watch);
    task->end.cpu_s = cpu_used_s(&worker->child) - earlier_cpu_s;

    if (!result || result->outcome == TRIGA__TASK_END__OUTCOME__DEVICE_FAULT)
        worker_dismiss(worker);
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
    struct tg_error err;
    const char *outputs = layout_task_outputs(task->paths, task->number, &task->arena);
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
