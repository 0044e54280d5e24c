#include "agents/worker/serve.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "agents/worker/eviction.h"
#include "agents/worker/kinds.h"
#include "agents/worker/serve_replies.h"
#include "common/clock.h"
#include "common/fs.h"
#include "proto/frame.h"
#include "proto/worker.pb-c.h"

/* What is loaded. Zeroed, nothing is. */
struct warm {
    const struct worker_kind *kind;
    void *state;
    Triga__WorkOrder *order; /* the one that it was loaded for */
    struct tg_arena arena;   /* holds that order, and so the arguments that the state borrows */
};

/* One order on its way to being answered. */
struct errand {
    const Triga__WorkOrder *order;
    const char **paths; /* of its inputs */
    struct replies replies;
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
        loaded->device_milli != order->device_milli || loaded->threads != order->threads ||
        strcmp(loaded->device_type, order->device_type) != 0 ||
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
    Triga__WorkOrder terms = *order;
    terms.n_inputs = 0;
    warm->order = message_copy(&warm->arena, &terms);

    char **argv = tg_arena_calloc(&warm->arena, 1 + order->n_arguments + 1, sizeof *argv);
    argv[0] = tg_arena_strdup(&warm->arena, warm->kind->name);
    for (size_t i = 0; i < order->n_arguments; i++)
        argv[1 + i] = tg_arena_strdup(&warm->arena, bytes_text(order->arguments[i]));
    struct worker_grant grant = {*order->device_type ? warm->order->device_type : "cpu",
                                 order->threads, order->device_milli / 1000.0};
    warm->state = warm->kind->load(1 + (int)order->n_arguments, argv, &grant, err);
    return warm->state ? 0 : -1;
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

static void send_progress(void *context, const struct worker_progress *progress)
{
    struct errand *errand = context;
    replies_add_progress(&errand->replies, progress);
}

static struct worker_member place_of(const Triga__Member *member)
{
    return (struct worker_member){
        .rank = member->rank,
        .max_size = member->max_size,
        .host = member->host,
        .port = (uint16_t)member->port,
        .listener = -1,
        .secret = member->secret,
    };
}

static void run_task(const struct warm *warm, struct errand *errand)
{
    const Triga__WorkOrder *order = errand->order;
    struct worker_task task = {
        .output_folder = order->output_folder.len > 0 ? bytes_text(order->output_folder) : NULL,
        .checkpoint_folder =
            order->checkpoint_folder.len > 0 ? bytes_text(order->checkpoint_folder) : NULL,
        .progress = send_progress,
        .context = errand,
    };
    struct worker_member member;
    if (order->member) {
        member = place_of(order->member);
        task.member = &member;
    }
    struct tg_error failure;
    struct worker_end end = {.failure = &failure};
    end.summary = warm->kind->run(warm->state, &task, &failure);
    replies_add_result(&errand->replies, &end);
    json_decref(end.summary);
}

static struct worker_input ordered_input(void *context, size_t index)
{
    const struct errand *errand = context;
    const Triga__WorkOrder__Input *input = errand->order->inputs[index];
    return (struct worker_input){errand->paths[index], input->offset, input->size_bytes,
                                 bytes_text(input->name), bytes_text(input->output_name)};
}

static int send_output(void *context, const char *name, const void *data, size_t size,
                       struct tg_error *err)
{
    struct errand *errand = context;
    if (!tg_path_stays_inside(name))
        return tg_fail(err, EINVAL, "the output name %s leaves the output folder", name);
    replies_add_output(&errand->replies, name, data, size);
    return 0;
}

static void send_end(void *context, const struct worker_end *end)
{
    struct errand *errand = context;
    replies_add_result(&errand->replies, end);
}

static void run_range(const struct warm *warm, struct errand *errand, struct tg_arena *arena)
{
    const Triga__WorkOrder *order = errand->order;
    errand->paths = tg_arena_calloc(arena, order->n_inputs, sizeof *errand->paths);
    for (size_t i = 0; i < order->n_inputs; i++)
        errand->paths[i] = tg_arena_format(arena, "%s/%s", bytes_text(order->inputs_folder),
                                           bytes_text(order->inputs[i]->file));
    struct worker_range range = {
        .count = order->n_inputs,
        .hand_back_at_s = tg_monotonic_s() + order->hand_back_s,
        .input = ordered_input,
        .save = send_output,
        .end = send_end,
        .context = errand,
    };
    warm->kind->run_range(warm->state, &range);
}

static int prepare_job(struct warm *warm, struct errand *errand, struct tg_error *err)
{
    const Triga__WorkOrder *order = errand->order;
    const struct worker_kind *kind = kind_of(order);
    if (kind->run_range && order->n_inputs == 0)
        return tg_fail(err, EINVAL, "each task of %s needs an input", kind->name);
    if (is_warm_for(warm, order))
        return 0;
    double start_s = tg_monotonic_s();
    int status = warm_load(warm, order, err);
    errand->replies.load_s = tg_monotonic_s() - start_s;
    return status;
}

static void answer(struct warm *warm, const Triga__WorkOrder *order, int fd, struct tg_arena *arena)
{
    struct errand errand = {.order = order, .replies = {.fd = fd, .counted_cpu_s = tg_cpu_s()}};
    struct tg_error failure;
    if (prepare_node(order, &failure) < 0)
        replies_add_node_fault(&errand.replies, &failure);
    else if (prepare_job(warm, &errand, &failure) < 0)
        replies_add_result(&errand.replies, &(struct worker_end){.failure = &failure});
    else if (warm->kind->run_range)
        run_range(warm, &errand, arena);
    else
        run_task(warm, &errand);
}

int worker_serve(int fd, struct tg_error *err)
{
    struct warm warm = {0};
    signal(SIGPIPE, SIG_IGN);
    for (bool is_open = true; is_open;) {
        struct tg_arena arena = {0};
        Triga__WorkOrder *order = frame_read(fd, &arena, &triga__work_order__descriptor, err);
        is_open = order != NULL;
        eviction_listen();
        if (order)
            answer(&warm, order, fd, &arena);
        tg_arena_fini(&arena);
    }
    warm_fini(&warm);
    return err->code == EPIPE || err->code == ECONNRESET ? 0 : -1;
}
