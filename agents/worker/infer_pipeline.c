#include "agents/worker/infer_pipeline.h"

#include <errno.h>
#include <pthread.h>

#include "common/array.h"
#include "common/clock.h"
#include "common/macros.h"
#include "common/units.h"

#define BATCH_LIMIT_BYTES (128 * TG_MIB)

struct slot {
    void *input;
    void **outputs;
    bool is_filled; /* under the lock */
    bool has_failed;
    struct tg_error failure;
};

/* Input i uses slot i % slot_count. Invariant: ended <= claimed <= ended + slot_count. */
struct pipeline {
    struct infer_session *session;
    const struct worker_range *range;
    size_t batch;
    struct infer_frame *frames;
    struct slot *slots;
    size_t slot_count;
    TG_ARRAY(pthread_t) decoders;
    double lap_s; /* when the last batch had run */
    struct tg_arena arena;

    pthread_mutex_t lock; /* over the rest */
    pthread_cond_t slots_freed;
    pthread_cond_t slot_filled;
    size_t claimed;
    size_t ended;
    size_t count; /* the range's, until it is cut short */
};

static struct slot *slot_of(const struct pipeline *pipeline, size_t index)
{
    return &pipeline->slots[index % pipeline->slot_count];
}

static bool is_on_cpu(const struct infer_session *session)
{
    return strcmp(session->backend->device, "cpu") == 0;
}

static size_t batch_length(const struct infer_session *session)
{
    const struct infer_graph *graph = &session->model->graph;
    uint64_t frame_bytes = infer_tensor_bytes(graph->input);
    for (size_t i = 0; i < graph->output_count; i++)
        frame_bytes += infer_tensor_bytes(graph->outputs[i]);
    uint64_t wanted = session->backend->batch * (is_on_cpu(session) ? session->threads : 1);
    return (size_t)TG_MAX(TG_MIN(wanted, BATCH_LIMIT_BYTES / frame_bytes), 1U);
}

static void make_slots(struct pipeline *pipeline)
{
    const struct infer_graph *graph = &pipeline->session->model->graph;
    struct tg_arena *arena = &pipeline->arena;
    pipeline->frames = tg_arena_calloc(arena, pipeline->batch, sizeof *pipeline->frames);
    pipeline->slots = tg_arena_calloc(arena, pipeline->slot_count, sizeof *pipeline->slots);
    for (size_t i = 0; i < pipeline->slot_count; i++) {
        struct slot *slot = &pipeline->slots[i];
        slot->input = tg_arena_calloc(arena, infer_tensor_bytes(graph->input), 1);
        slot->outputs = infer_graph_allocate_outputs(graph, arena);
    }
}

/* Under the lock, which it lets go meanwhile. Returns false if there is no input or no slot. */
static bool decode_next(struct pipeline *pipeline)
{
    if (pipeline->claimed >= TG_MIN(pipeline->count, pipeline->ended + pipeline->slot_count))
        return false;
    size_t index = pipeline->claimed++;
    pthread_mutex_unlock(&pipeline->lock);

    struct slot *slot = slot_of(pipeline, index);
    struct worker_input input = pipeline->range->input(pipeline->range->context, index);
    slot->has_failed =
        infer_session_decode(pipeline->session, &input, slot->input, &slot->failure) < 0;

    pthread_mutex_lock(&pipeline->lock);
    slot->is_filled = true;
    pthread_cond_signal(&pipeline->slot_filled);
    return true;
}

static void *decode_all(void *context)
{
    struct pipeline *pipeline = context;
    pthread_mutex_lock(&pipeline->lock);
    while (pipeline->claimed < pipeline->count)
        if (!decode_next(pipeline))
            pthread_cond_wait(&pipeline->slots_freed, &pipeline->lock);
    pthread_mutex_unlock(&pipeline->lock);
    return NULL;
}

/* A thread that cannot be had only costs speed. */
static void start_decoders(struct pipeline *pipeline, size_t count)
{
    pthread_t thread;
    while (pipeline->decoders.count < count &&
           pthread_create(&thread, NULL, decode_all, pipeline) == 0)
        TG_PUSH(&pipeline->decoders, thread);
}

static void await_inputs(struct pipeline *pipeline, size_t first, size_t end)
{
    pthread_mutex_lock(&pipeline->lock);
    for (size_t i = first; i < end; i++)
        while (!slot_of(pipeline, i)->is_filled)
            if (!decode_next(pipeline))
                pthread_cond_wait(&pipeline->slot_filled, &pipeline->lock);
    pthread_mutex_unlock(&pipeline->lock);
}

static void free_slots(struct pipeline *pipeline, size_t end, bool are_last)
{
    pthread_mutex_lock(&pipeline->lock);
    for (; pipeline->ended < end; pipeline->ended++)
        slot_of(pipeline, pipeline->ended)->is_filled = false;
    if (are_last)
        pipeline->count = end;
    pthread_cond_broadcast(&pipeline->slots_freed);
    pthread_mutex_unlock(&pipeline->lock);
}

/* Returns where the range must end if the device is at fault: after the first input that it had.
 * Otherwise returns 0. */
static size_t run_frames(struct pipeline *pipeline, size_t first, size_t end)
{
    size_t count = 0;
    for (size_t i = first; i < end; i++) {
        const struct slot *slot = slot_of(pipeline, i);
        if (!slot->has_failed)
            pipeline->frames[count++] = (struct infer_frame){slot->input, slot->outputs};
    }
    struct tg_error failure;
    if (count == 0 || infer_session_run(pipeline->session, pipeline->frames, count, &failure) == 0)
        return 0;

    for (size_t i = first; i < end; i++) {
        struct slot *slot = slot_of(pipeline, i);
        if (slot->has_failed)
            continue;
        slot->has_failed = true;
        slot->failure = failure;
        if (failure.code == ENODEV)
            return i + 1;
    }
    return 0;
}

static void end_task(const struct pipeline *pipeline, struct worker_end end)
{
    const struct worker_range *range = pipeline->range;
    struct worker_input input = range->input(range->context, end.index);
    struct slot *slot = slot_of(pipeline, end.index);
    if (!slot->has_failed)
        end.summary = infer_session_conclude(pipeline->session, slot->outputs, input.stem, range,
                                             &slot->failure);
    if (!end.summary) {
        tg_error_prefix(&slot->failure, "%s", input.name);
        end.failure = &slot->failure;
    }
    range->end(range->context, &end);
    json_decref(end.summary);
}

static void run_batch(struct pipeline *pipeline)
{
    size_t first = pipeline->ended;
    size_t end = TG_MIN(first + pipeline->batch, pipeline->count);
    await_inputs(pipeline, first, end);
    size_t fault_end = run_frames(pipeline, first, end);

    double now_s = tg_monotonic_s();
    double each_s = (now_s - pipeline->lap_s) / (double)(end - first);
    pipeline->lap_s = now_s;
    bool is_last = fault_end || end == pipeline->count || now_s >= pipeline->range->hand_back_at_s;
    if (fault_end)
        end = fault_end;
    for (size_t i = first; i < end; i++)
        end_task(pipeline, (struct worker_end){
                               .index = i, .runtime_s = each_s, .more = !is_last || i + 1 < end});
    free_slots(pipeline, end, is_last);
}

void infer_pipeline_run(struct infer_session *session, const struct worker_range *range)
{
    struct pipeline pipeline = {
        .session = session,
        .range = range,
        .batch = TG_MIN(batch_length(session), range->count),
        .lap_s = tg_monotonic_s(),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .slots_freed = PTHREAD_COND_INITIALIZER,
        .slot_filled = PTHREAD_COND_INITIALIZER,
        .count = range->count,
    };

    /* Only a device of its own leaves this thread's core free while it works. */
    size_t decoders = TG_MIN(session->threads - is_on_cpu(session), range->count - 1);
    size_t ahead = decoders > 0 ? pipeline.batch + decoders : 0;
    pipeline.slot_count = TG_MIN(pipeline.batch + ahead, range->count);
    make_slots(&pipeline);
    start_decoders(&pipeline, decoders);

    while (pipeline.ended < pipeline.count)
        run_batch(&pipeline);

    TG_FOREACH (decoder, &pipeline.decoders)
        pthread_join(*decoder, NULL);
    TG_ARRAY_FREE(&pipeline.decoders);
    tg_arena_fini(&pipeline.arena);
}
