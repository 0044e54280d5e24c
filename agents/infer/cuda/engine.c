/* The GPU back end: a call's frames are cut into batches, which take the lanes in turn. */
#include <errno.h>

#include "agents/infer/cuda/cuda.h"
#include "agents/infer/cuda/lane.h"
#include "common/macros.h"
#include "common/units.h"

/* A lane of several frames is no larger than this, which also keeps its indices below 2^31. */
#define LANE_BYTES (512 * TG_MIB)
#define LANE_PINNED_BYTES (32 * TG_MIB)

enum {
    MOST_LANES = 4
};

struct engine {
    struct cuda_program program;
    struct cuda_lane lanes[MOST_LANES];
    size_t lane_count;
    size_t latest_batches;
};

static int size_lanes(struct engine *engine, double share, struct tg_error *err)
{
    struct cuda_program *program = &engine->program;
    const struct cuda_plan *plan = &program->plan;
    size_t free_bytes;
    size_t total_bytes;
    if (CUDA_CALL(&program->gpu->cuda, err, memory, &free_bytes, &total_bytes) < 0)
        return -1;

    uint64_t granted = cuda_granted_bytes(total_bytes, share);
    uint64_t fixed = plan->constants.size;
    uint64_t needed = CUDA_DRIVER_BYTES + fixed + plan->frame_bytes;
    if (granted < needed)
        return tg_fail(err, ENOMEM,
                       "the model and the driver need %s of the GPU's memory, and the job has %s; "
                       "ask for more with gpumem=",
                       tg_size_text(needed).text, tg_size_text(granted).text);
    uint64_t room = TG_MIN(granted - CUDA_DRIVER_BYTES, free_bytes - free_bytes / 8);
    if (room < fixed + plan->frame_bytes)
        return tg_fail(err, ENODEV, "other programs have left only %s of the GPU's memory",
                       tg_size_text(free_bytes).text);

    uint64_t frames = (room - fixed) / plan->frame_bytes;
    engine->lane_count = (size_t)TG_MIN(frames, (uint64_t)MOST_LANES);
    uint64_t most =
        TG_MIN(LANE_BYTES / plan->frame_bytes, LANE_PINNED_BYTES / cuda_lane_pinned_bytes(plan));
    most = TG_CLAMP(most, 1, (uint64_t)LANE_MOST_FRAMES);
    program->capacity = (size_t)TG_MIN(frames / engine->lane_count, most);
    return 0;
}

static int upload_constants(struct cuda_program *program, struct tg_error *err)
{
    const struct cuda *cuda = &program->gpu->cuda;
    struct tg_buffer *constants = &program->plan.constants;
    if (constants->size == 0)
        return 0;
    cuda_stream stream;
    if (CUDA_CALL(cuda, err, allocate, &program->constants, constants->size) < 0 ||
        CUDA_CALL(cuda, err, create_stream, &stream, CUDA_STREAM_NON_BLOCKING) < 0)
        return -1;
    int status =
        CUDA_CALL(cuda, err, upload, program->constants, constants->data, constants->size, stream);
    if (status == 0)
        status = CUDA_CALL(cuda, err, await_stream, stream);
    cuda->destroy_stream(stream);
    tg_buffer_fini(constants);
    return status;
}

static void destroy(void *opaque)
{
    struct engine *engine = opaque;
    if (!engine)
        return;
    struct cuda_program *program = &engine->program;
    const struct cuda *cuda = &program->gpu->cuda;
    cuda->set_context(cuda->context);
    for (size_t i = 0; i < engine->lane_count; i++)
        cuda_lane_fini(&engine->lanes[i], program);
    if (program->constants)
        cuda->release(program->constants);
    cuda_gpu_drop(program->gpu);
    cuda_plan_fini(&program->plan);
    free(engine);
}

static void *create(const struct infer_graph *graph, const struct infer_grant *grant,
                    struct tg_error *err)
{
    const struct cuda_gpu *gpu = cuda_gpu_take(err);
    if (!gpu)
        return NULL;
    struct engine *engine = TG_NEW(struct engine);
    struct cuda_program *program = &engine->program;
    program->gpu = gpu;
    cuda_plan_init(&program->plan, graph);
    if (size_lanes(engine, grant->device_share, err) == 0 && upload_constants(program, err) == 0)
        return engine;
    destroy(engine);
    return NULL;
}

static int run(void *opaque, const struct infer_frame *frames, size_t count, struct tg_error *err)
{
    struct engine *engine = opaque;
    const struct cuda_program *program = &engine->program;
    int status = CUDA_CALL(&program->gpu->cuda, err, set_context, program->gpu->cuda.context);
    size_t batch = 0;
    for (size_t first = 0; status == 0 && first < count; first += program->capacity) {
        struct cuda_lane *lane = &engine->lanes[batch++ % engine->lane_count];
        status = cuda_lane_finish(lane, program, err);
        if (status == 0)
            status = cuda_lane_start(lane, program, frames + first,
                                     TG_MIN(count - first, program->capacity), err);
    }
    engine->latest_batches = batch;

    /* Also after a failure, since the lanes borrow the frames. */
    struct tg_error later;
    for (size_t i = 0; i < engine->lane_count; i++)
        status |= cuda_lane_finish(&engine->lanes[(batch + i) % engine->lane_count], program,
                                   status == 0 ? err : &later);
    return status;
}

int infer_cuda_replay(void *engine, struct tg_error *err)
{
    const struct engine *self = engine;
    const struct cuda *cuda = &self->program.gpu->cuda;
    if (self->latest_batches > self->lane_count)
        return tg_fail(err, ENOMEM, "the GPU holds only %zu frames at once",
                       self->lane_count * self->program.capacity);
    for (size_t i = 0; i < self->latest_batches; i++)
        if (CUDA_CALL(cuda, err, launch_graph, self->lanes[i].latest, self->lanes[i].stream) < 0)
            return -1;
    return cuda_check(cuda, cuda->await_context(), "await_context", err);
}

static struct infer_figures figures(const void *opaque)
{
    const struct engine *engine = opaque;
    return (struct infer_figures){.on_cpu = engine->program.plan.on_cpu.data};
}

const struct infer_backend infer_cuda_backend = {
    .name = "cuda",
    .device = "gpu",
    .shape = "gpu,label=" CUDA_LABEL,
    .batch = MOST_LANES * LANE_MOST_FRAMES,
    .computes = cuda_has_kernel,
    .create = create,
    .run = run,
    .figures = figures,
    .destroy = destroy,
};
