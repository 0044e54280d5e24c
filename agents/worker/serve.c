#include "agents/worker/serve.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "agents/worker/kinds.h"
#include "common/clock.h"
#include "common/fs.h"
#include "proto/frame.h"
#include "proto/worker.pb-c.h"

#define PROGRESS_INTERVAL_S 0.1

/* What is loaded. Zeroed, nothing is. */
struct warm {
    const struct worker_kind *kind;
    void *state;
    Triga__WorkOrder *order; /* the one that it was loaded for */
    struct tg_arena arena;   /* holds that order, and so the arguments that the state borrows */
};

struct progress_sender {
    int fd;
    double next_s;
};

static const struct worker_kind *kind_of(const Triga__WorkOrder *order)
{
    const ProtobufCEnumValue *kind =
        protobuf_c_enum_descriptor_get_value(&triga__job_spec__kind__descriptor, (int)order->kind);
    return kind ? worker_kind_named(kind->name) : NULL;
}

static void warm_fini(struct warm *warm)
{
    if (warm->kind)
        warm->kind->unload(warm->state);
    tg_arena_fini(&warm->arena);
    *warm = (struct warm){0};
}

/* Without a key nothing says that the files behind the arguments are the same. */
static bool is_warm_for(const struct warm *warm, const Triga__WorkOrder *order)
{
    const Triga__WorkOrder *loaded = warm->order;
    if (!warm->state || !*order->warm_key || loaded->kind != order->kind ||
        loaded->threads != order->threads || strcmp(loaded->device_type, order->device_type) != 0 ||
        strcmp(loaded->warm_key, order->warm_key) != 0 || loaded->n_arguments != order->n_arguments)
        return false;
    for (size_t i = 0; i < order->n_arguments; i++)
        if (strcmp(bytes_text(loaded->arguments[i]), bytes_text(order->arguments[i])) != 0)
            return false;
    return true;
}

static int warm_load(struct warm *warm, const Triga__WorkOrder *order, struct tg_error *err)
{
    warm_fini(warm);
    warm->kind = kind_of(order);
    warm->order = message_copy(&warm->arena, order);

    char **argv = tg_arena_calloc(&warm->arena, order->n_arguments + 1, sizeof *argv);
    for (size_t i = 0; i < order->n_arguments; i++)
        argv[i] = tg_arena_strdup(&warm->arena, bytes_text(order->arguments[i]));
    struct worker_grant grant = {*order->device_type ? warm->order->device_type : "cpu",
                                 order->threads};
    warm->state = warm->kind->load((int)order->n_arguments, argv, &grant, err);
    return warm->state ? 0 : -1;
}

static void send_progress(void *context, double done, double total)
{
    struct progress_sender *sender = context;
    double now_s = tg_monotonic_s();
    if (now_s < sender->next_s)
        return;
    sender->next_s = now_s + PROGRESS_INTERVAL_S;

    Triga__Progress progress = TRIGA__PROGRESS__INIT;
    Triga__WorkUpdate update = TRIGA__WORK_UPDATE__INIT;
    progress.done = done;
    progress.total = total;
    update.body_case = TRIGA__WORK_UPDATE__BODY_PROGRESS;
    update.progress = &progress;

    /* With the shepherd gone nobody would take the result, and the task might run for hours. */
    struct tg_error err;
    fflush(stdout);
    if (frame_write(sender->fd, &update, &err) < 0)
        _exit(EXIT_FAILURE);
}

/* Fails if the order cannot be run on this node, through no fault of the job. */
static int prepare_node(const Triga__WorkOrder *order, struct tg_error *err)
{
    const char *folder = bytes_text(order->folder);
    if (!kind_of(order))
        return tg_fail(err, ENOTSUP, "this node's triga-worker does not run jobs of kind %d",
                       (int)order->kind);
    if (*folder && chdir(folder) < 0)
        return tg_fail_errno(err, "cannot enter the job's folder %s", folder);
    return 0;
}

static json_t *run_task(struct warm *warm, const Triga__WorkOrder *order, int fd, double *load_s,
                        struct tg_error *err)
{
    struct progress_sender sender = {.fd = fd};
    struct worker_task task = {
        .input_path = bytes_text(order->input_path),
        .input_name = bytes_text(order->input_name),
        .output_folder = order->output_folder.len > 0 ? bytes_text(order->output_folder) : NULL,
        .output_stem = bytes_text(order->output_name),
        .progress = send_progress,
        .context = &sender,
    };
    if (*task.output_stem && !tg_path_stays_inside(task.output_stem)) {
        tg_error_set(err, EINVAL, "the output name %s leaves the output folder", task.output_stem);
        return NULL;
    }
    if (!is_warm_for(warm, order)) {
        double start_s = tg_monotonic_s();
        if (warm_load(warm, order, err) < 0)
            return NULL;
        *load_s = tg_monotonic_s() - start_s;
    }
    return warm->kind->run(warm->state, &task, err);
}

static int answer(struct warm *warm, const Triga__WorkOrder *order, int fd, struct tg_error *err)
{
    Triga__WorkResult result = TRIGA__WORK_RESULT__INIT;
    struct tg_error failure = {0};
    json_t *summary = NULL;
    if (prepare_node(order, &failure) < 0) {
        result.outcome = TRIGA__TASK_END__OUTCOME__NODE_FAULT;
        result.reason = "cannot_start";
    } else if (!(summary = run_task(warm, order, fd, &result.load_s, &failure))) {
        result.outcome = TRIGA__TASK_END__OUTCOME__FAILED;
        result.reason = failure.code == EINVAL ? "bad_input" : "error";
        if (failure.code == ENODEV) {
            result.outcome = TRIGA__TASK_END__OUTCOME__DEVICE_FAULT;
            result.reason = "device_fault";
        }
    }
    char *text = summary ? json_dumps(summary, JSON_COMPACT | JSON_REAL_PRECISION(15)) : NULL;
    if (text)
        result.summary = text;
    else
        result.message = bytes_of(failure.message);

    Triga__WorkUpdate update = TRIGA__WORK_UPDATE__INIT;
    update.body_case = TRIGA__WORK_UPDATE__BODY_RESULT;
    update.result = &result;
    fflush(stdout);
    int status = frame_write(fd, &update, err);
    free(text);
    json_decref(summary);
    return status;
}

int worker_serve(int fd, struct tg_error *err)
{
    struct warm warm = {0};
    int status = 0;
    signal(SIGPIPE, SIG_IGN);
    while (status == 0) {
        struct tg_arena arena = {0};
        Triga__WorkOrder *order = frame_read(fd, &arena, &triga__work_order__descriptor, err);
        status = order ? answer(&warm, order, fd, err) : -1;
        tg_arena_fini(&arena);
    }
    warm_fini(&warm);
    return err->code == EPIPE || err->code == ECONNRESET ? 0 : -1;
}
