#include "agents/infer/cuda/lane.h"

#include "common/macros.h"

enum {
    LOOPING_THREADS = 1024, /* for each multiprocessor: twice what it holds of such a kernel */
    SIZE_STEP = 8,
};

uint64_t cuda_lane_pinned_bytes(const struct cuda_plan *plan)
{
    uint64_t bytes = infer_tensor_bytes(plan->graph->input);
    TG_FOREACH (tensor, &plan->downloads)
        bytes += infer_tensor_bytes(*tensor);
    return bytes;
}

static int equip(struct cuda_lane *lane, const struct cuda_program *program, struct tg_error *err)
{
    const struct cuda *cuda = &program->gpu->cuda;
    size_t pinned_bytes = program->capacity * cuda_lane_pinned_bytes(&program->plan);
    if (!lane->stream &&
        CUDA_CALL(cuda, err, create_stream, &lane->stream, CUDA_STREAM_NON_BLOCKING) < 0)
        return -1;
    if (!lane->memory && CUDA_CALL(cuda, err, allocate, &lane->memory,
                                   program->capacity * program->plan.frame_bytes) < 0)
        return -1;
    return lane->pinned ? 0 : CUDA_CALL(cuda, err, allocate_pinned, &lane->pinned, pinned_bytes, 0);
}

void cuda_lane_fini(struct cuda_lane *lane, const struct cuda_program *program)
{
    const struct cuda *cuda = &program->gpu->cuda;
    for (size_t i = 0; i < TG_COUNT(lane->graphs); i++)
        if (lane->graphs[i])
            cuda->destroy_exec(lane->graphs[i]);
    if (lane->stream)
        cuda->destroy_stream(lane->stream);
    if (lane->memory)
        cuda->release(lane->memory);
    if (lane->pinned)
        cuda->release_pinned(lane->pinned);
}

static cuda_address address_of(const struct cuda_lane *lane, const struct cuda_program *program,
                               const struct infer_tensor *tensor)
{
    const struct cuda_place *place = program->plan.places[tensor->id].owner;
    return place->home == CUDA_CONSTANT ? program->constants + place->offset
                                        : lane->memory + place->offset * program->capacity;
}

static int launch(const struct cuda_lane *lane, const struct cuda_program *program,
                  const struct cuda_step *step, size_t frames, struct tg_error *err)
{
    uint64_t count = (uint64_t)step->items * frames;
    uint64_t groups = (count + step->group_items - 1) / step->group_items;
    uint64_t room =
        (uint64_t)program->gpu->cuda.multiprocessors * LOOPING_THREADS / step->group_threads;
    if (step->loops)
        groups = TG_CLAMP(room, 1, groups);

    union cuda_arguments arguments = step->arguments;
    arguments.io = (struct cuda_io){
        .input = address_of(lane, program, step->input),
        .other = step->other ? address_of(lane, program, step->other) : 0,
        .output = address_of(lane, program, step->output),
        .constants = program->constants,
        .count = (uint32_t)count,
        .groups = (uint32_t)groups,
    };
    unsigned blocks = (unsigned)((groups * step->group_threads + CUDA_BLOCK - 1) / CUDA_BLOCK);
    return CUDA_CALL(&program->gpu->cuda, err, launch, program->gpu->functions[step->kernel],
                     blocks, 1, 1, CUDA_BLOCK, 1, 1, 0, lane->stream, (void *[]){&arguments}, NULL);
}

static int record_graph(struct cuda_lane *lane, const struct cuda_program *program, size_t frames,
                        struct tg_error *err)
{
    const struct cuda *cuda = &program->gpu->cuda;
    if (CUDA_CALL(cuda, err, begin_capture, lane->stream, CUDA_CAPTURE_THREAD_LOCAL) < 0)
        return -1;
    int status = 0;
    TG_FOREACH (step, &program->plan.steps)
        if (status == 0)
            status = launch(lane, program, step, frames, err);
    return cuda_finish_graph(cuda, lane->stream, status == 0, &lane->graphs[frames], err);
}

/* A graph serves one size of batch, so few sizes are used. The spare frames hold stale inputs. */
static size_t round_up(size_t count, size_t capacity)
{
    size_t size = 1;
    while (size < count)
        size += TG_MIN(size, (size_t)SIZE_STEP);
    return TG_MIN(size, capacity);
}

static int queue_downloads(const struct cuda_lane *lane, const struct cuda_program *program,
                           struct tg_error *err)
{
    uint8_t *to = lane->pinned;
    to += program->capacity * infer_tensor_bytes(program->plan.graph->input);
    TG_FOREACH (tensor, &program->plan.downloads) {
        size_t bytes = infer_tensor_bytes(*tensor);
        if (CUDA_CALL(&program->gpu->cuda, err, download, to, address_of(lane, program, *tensor),
                      lane->count * bytes, lane->stream) < 0)
            return -1;
        to += program->capacity * bytes;
    }
    return 0;
}

int cuda_lane_start(struct cuda_lane *lane, const struct cuda_program *program,
                    const struct infer_frame *frames, size_t count, struct tg_error *err)
{
    const struct cuda *cuda = &program->gpu->cuda;
    const struct infer_tensor *input = program->plan.graph->input;
    size_t bytes = infer_tensor_bytes(input);
    size_t size = round_up(count, program->capacity);
    if (equip(lane, program, err) < 0 ||
        (!lane->graphs[size] && record_graph(lane, program, size, err) < 0))
        return -1;

    lane->latest = lane->graphs[size];
    lane->frames = frames;
    lane->count = count;
    for (size_t i = 0; i < count; i++)
        infer_convert(input, (uint8_t *)lane->pinned + i * bytes, frames[i].input);
    if (CUDA_CALL(cuda, err, upload, address_of(lane, program, input), lane->pinned, size * bytes,
                  lane->stream) < 0 ||
        CUDA_CALL(cuda, err, launch_graph, lane->latest, lane->stream) < 0)
        return -1;
    return queue_downloads(lane, program, err);
}

static void deliver(const struct cuda_lane *lane, const struct cuda_program *program, size_t frame)
{
    const struct cuda_plan *plan = &program->plan;
    const uint8_t *from = lane->pinned;
    from += program->capacity * infer_tensor_bytes(plan->graph->input);
    TG_FOREACH (tensor, &plan->downloads) {
        size_t bytes = infer_tensor_bytes(*tensor);
        infer_convert(*tensor, plan->places[(*tensor)->id].elements, from + frame * bytes);
        from += program->capacity * bytes;
    }
    cuda_plan_finish(plan, lane->frames[frame].outputs);
}

int cuda_lane_finish(struct cuda_lane *lane, const struct cuda_program *program,
                     struct tg_error *err)
{
    size_t count = lane->count;
    lane->count = 0;
    if (count > 0 && CUDA_CALL(&program->gpu->cuda, err, await_stream, lane->stream) < 0)
        return -1;
    for (size_t frame = 0; frame < count; frame++)
        deliver(lane, program, frame);
    return 0;
}
