/* The back end itself. While there is a frame for every thread, each runs whole frames, and none
 * waits for another. The rest go one at a time, with each step shared out. */
#include "agents/infer/backend.h"
#include "agents/infer/cpu/crew.h"
#include "agents/infer/cpu/plan.h"

enum {
    MACS_PER_BYTE = 32, /* that take as long as writing one byte of output, roughly */
    TASK_BYTES = 16384, /* of such work, which is worth handing to another thread */
};

struct workspace {
    uint8_t **elements; /* NULL until the thread first runs a frame of its own */
    uint8_t *scratch;
};

struct engine {
    struct tg_arena arena;
    struct cpu_plan plan;
    struct cpu_crew *crew;
    size_t threads;
    struct workspace *workspaces; /* one for each thread */
};

struct shared_step {
    const struct engine *engine;
    const struct cpu_step *step;
    size_t tasks;
};

struct shared_frames {
    const struct engine *engine;
    const struct infer_frame *frames;
};

static void run_units(const struct cpu_step *step, struct workspace space, size_t first, size_t end)
{
    uint8_t *output = space.elements[step->node->output->id];
    step->run(step, &(struct cpu_call){space.elements, output, space.scratch, first, end});
}

static void run_part_of_step(void *context, size_t task, size_t member)
{
    const struct shared_step *shared = context;
    const struct workspace *spaces = shared->engine->workspaces;
    uint64_t units = shared->step->units;
    run_units(shared->step, (struct workspace){spaces[0].elements, spaces[member].scratch},
              (size_t)(units * task / shared->tasks), (size_t)(units * (task + 1) / shared->tasks));
}

static size_t count_tasks(const struct cpu_step *step, size_t threads)
{
    if (threads == 1)
        return 1;
    const struct infer_node *node = step->node;
    uint64_t work = infer_node_macs(node) / MACS_PER_BYTE + infer_tensor_bytes(node->output);
    return (size_t)TG_CLAMP(work / TASK_BYTES, 1, TG_MIN(threads, step->units));
}

static void run_frame(const struct engine *engine, const struct infer_frame *frame, size_t member,
                      size_t threads)
{
    const struct infer_graph *graph = engine->plan.graph;
    struct workspace space = engine->workspaces[member];
    infer_convert(graph->input, space.elements[graph->input->id], frame->input);
    for (size_t i = 0; i < graph->node_count; i++) {
        const struct cpu_step *step = &engine->plan.steps[i];
        if (!step->run)
            continue;
        struct shared_step shared = {engine, step, count_tasks(step, threads)};
        if (shared.tasks > 1)
            cpu_crew_run(engine->crew, shared.tasks, run_part_of_step, &shared);
        else
            run_units(step, space, 0, step->units);
    }
    for (size_t i = 0; i < graph->output_count; i++)
        infer_convert(graph->outputs[i], frame->outputs[i], space.elements[graph->outputs[i]->id]);
}

static void run_whole_frame(void *context, size_t task, size_t member)
{
    const struct shared_frames *shared = context;
    run_frame(shared->engine, &shared->frames[task], member, 1);
}

static int run(void *opaque, const struct infer_frame *frames, size_t count,
               struct tg_error *err TG_UNUSED)
{
    struct engine *engine = opaque;
    /* Threads that share out steps work at half their speed or better, so that pays only for a
     * rest that would leave half of them idle. */
    size_t rest = count % engine->threads;
    size_t whole = 2 * rest > engine->threads ? count : count - rest;
    if (whole > 0) {
        for (size_t i = 1; i < engine->threads; i++)
            if (!engine->workspaces[i].elements)
                engine->workspaces[i].elements = cpu_plan_frame(&engine->plan, &engine->arena);
        cpu_crew_run(engine->crew, whole, run_whole_frame, &(struct shared_frames){engine, frames});
    }
    for (size_t i = whole; i < count; i++)
        run_frame(engine, &frames[i], 0, engine->threads);
    return 0;
}

static void destroy(void *opaque)
{
    struct engine *engine = opaque;
    if (!engine)
        return;
    cpu_crew_destroy(engine->crew);
    tg_arena_fini(&engine->arena);
    free(engine);
}

static void *create(const struct infer_graph *graph, const struct infer_grant *grant,
                    struct tg_error *err)
{
    const struct cpu_kernels *kernels = cpu_kernels_choose(err);
    if (!kernels)
        return NULL;
    struct engine *engine = TG_NEW(struct engine);
    engine->threads = TG_MAX(grant->threads, 1);
    engine->crew = cpu_crew_create(engine->threads, err);
    if (!engine->crew) {
        destroy(engine);
        return NULL;
    }

    struct tg_arena *arena = &engine->arena;
    engine->plan = cpu_plan_of(graph, kernels, arena);
    engine->workspaces = tg_arena_calloc(arena, engine->threads, sizeof *engine->workspaces);
    engine->workspaces[0].elements = cpu_plan_frame(&engine->plan, arena);
    for (size_t i = 0; i < engine->threads; i++)
        engine->workspaces[i].scratch = cpu_allocate(arena, engine->plan.scratch_bytes);
    return engine;
}

const struct infer_backend infer_cpu_backend = {
    .name = "cpu",
    .device = "cpu",
    .batch = 2,
    .create = create,
    .run = run,
    .destroy = destroy,
};
