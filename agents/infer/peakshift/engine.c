/* The peak-shift back end: a split's steps, run in turn for each frame.
 *
 * While the core works on a frame's first stretch, the CPU prepares the next frame: it copies the
 * input and runs the step before that stretch, which usually is the input layer.
 *
 * The board is open only during run(). In between, a warm worker holds nothing, so the fabric can
 * pass to another model, user or design; the price is to copy the programs in for each batch. */
#include <errno.h>
#include <math.h>

#include "agents/devices/fpga/zynq.h"
#include "agents/infer/peakshift/core.h"
#include "agents/infer/peakshift/host_step.h"
#include "common/clock.h"

struct engine {
    struct board_spec spec;
    struct infer_grant grant;
    struct split *split;
    struct host_step **host_steps; /* for each step; NULL on the core */
    size_t first_core_step;
    struct tensor_table tables[2]; /* for even and odd frames */
    struct infer_figures figures;

    /* During run() */
    struct board *board;
    const struct infer_frame *frames;
    size_t frame_count;
    uint64_t cycles;
};

static int accepts(const struct infer_graph *graph, struct tg_error *err)
{
    const char *refusal = "it has no convolution or fully connected layer";
    for (size_t i = 0; refusal && i < graph->node_count; i++)
        if (infer_node_macs(&graph->nodes[i]) > 0)
            refusal = peakshift_refusal(&graph->nodes[i]);
    if (refusal)
        return tg_fail(err, EINVAL, "the FPGA's core would have nothing to do: %s", refusal);
    return 0;
}

static bool computes(const struct infer_node *node)
{
    return !peakshift_refusal(node);
}

/* Every submission waits for this, whether or not the cluster has a board. */
static double expect(const struct infer_graph *graph, const struct infer_grant *grant)
{
    return (double)split_sketch_cycles(graph, grant->input_layer) / PEAKSHIFT_CLOCK_HZ;
}

static void destroy_host_steps(struct host_step **host_steps, const struct split *split)
{
    for (size_t i = 0; split && i < split->steps.count; i++)
        host_step_destroy(host_steps[i]);
    free(host_steps);
}

static void destroy(void *opaque)
{
    struct engine *engine = opaque;
    if (!engine)
        return;
    destroy_host_steps(engine->host_steps, engine->split);
    tg_arena_fini(&engine->tables[0].arena);
    tg_arena_fini(&engine->tables[1].arena);
    split_destroy(engine->split);
    free(engine);
}

/* Takes the split, which replaces the engine's own. A failure leaves the engine as it was. */
static int adopt(struct engine *engine, struct split *split, struct tg_error *err)
{
    struct host_step **host_steps = tg_calloc(split->steps.count, sizeof *host_steps);
    for (size_t i = 0; i < split->steps.count; i++) {
        if (split->steps.items[i].program)
            continue;
        host_steps[i] = host_step_create(split->graph, &split->steps.items[i], &engine->grant, err);
        if (!host_steps[i]) {
            destroy_host_steps(host_steps, split);
            split_destroy(split);
            return -1;
        }
    }
    destroy_host_steps(engine->host_steps, engine->split);
    split_destroy(engine->split);
    engine->split = split;
    engine->host_steps = host_steps;
    engine->first_core_step = split->steps.count > 0 && host_steps[0] ? 1 : 0;
    return 0;
}

static void *create(const struct infer_graph *graph, const struct infer_grant *grant,
                    struct tg_error *err)
{
    struct engine *engine = TG_NEW(struct engine);
    engine->grant = *grant;
    tensor_table_init(&engine->tables[0], graph);
    tensor_table_init(&engine->tables[1], graph);

    if (board_spec_from_environment(&engine->spec, err) == 0 &&
        adopt(engine, split_create(graph, grant->input_layer), err) == 0)
        return engine;
    destroy(engine);
    return NULL;
}

static struct tensor_table *table_of(struct engine *engine, size_t frame)
{
    return &engine->tables[frame % 2];
}

static int prepare_frame(struct engine *engine, size_t frame, struct tg_error *err)
{
    if (frame == engine->frame_count)
        return 0;
    const struct infer_tensor *input = engine->split->graph->input;
    struct tensor_table *table = table_of(engine, frame);
    memcpy(tensor_table_at(table, input), engine->frames[frame].input, infer_tensor_bytes(input));
    return engine->first_core_step > 0 ? host_step_run(engine->host_steps[0], table, err) : 0;
}

static int start_core(struct engine *engine, const struct split_step *step, size_t frame,
                      struct tg_error *err)
{
    const struct peakshift_program *program = step->program;
    for (size_t i = 0; i < program->input_count; i++)
        peakshift_pack(&program->inputs[i],
                       tensor_table_at(table_of(engine, frame), program->inputs[i].tensor),
                       engine->board->memory + step->block);
    return peakshift_start(engine->board, step->block, program, err);
}

static int finish_core(struct engine *engine, const struct split_step *step, size_t frame,
                       struct tg_error *err)
{
    const struct peakshift_program *program = step->program;
    if (peakshift_finish(engine->board, step->block, program, err) < 0)
        return -1;
    engine->cycles += driver_read(engine->board, REG_CYCLES);
    for (size_t i = 0; i < program->output_count; i++)
        peakshift_unpack(&program->outputs[i], engine->board->memory + step->block,
                         tensor_table_at(table_of(engine, frame), program->outputs[i].tensor));
    return 0;
}

static int run_step(struct engine *engine, size_t index, size_t frame, struct tg_error *err)
{
    const struct split_step *step = &engine->split->steps.items[index];
    if (!step->program)
        return host_step_run(engine->host_steps[index], table_of(engine, frame), err);
    if (start_core(engine, step, frame, err) < 0)
        return -1;
    if (index == engine->first_core_step && prepare_frame(engine, frame + 1, err) < 0)
        return -1;
    return finish_core(engine, step, frame, err);
}

/* The frame has been prepared, and the next will have been. */
static int run_frame(struct engine *engine, size_t frame, struct tg_error *err)
{
    const struct split *split = engine->split;
    for (size_t i = engine->first_core_step; i < split->steps.count; i++)
        if (run_step(engine, i, frame, err) < 0)
            return -1;
    for (size_t i = 0; i < split->graph->output_count; i++) {
        const struct infer_tensor *output = split->graph->outputs[i];
        memcpy(engine->frames[frame].outputs[i], tensor_table_at(table_of(engine, frame), output),
               infer_tensor_bytes(output));
    }
    bool has_used_core = engine->first_core_step < split->steps.count;
    return has_used_core ? 0 : prepare_frame(engine, frame + 1, err);
}

/* A model that is too large is no fault of the board's, nor of the inputs, which may have been sent
 * here without being asked. */
static int fit_to_board(struct engine *engine, struct tg_error *err)
{
    size_t memory_bytes = engine->board->memory_bytes;
    if (engine->split->memory_bytes <= memory_bytes)
        return 0;
    return adopt(engine, split_create_for_cpu(engine->split, memory_bytes), err);
}

static int run_frames(struct engine *engine, struct tg_error *err)
{
    if (fit_to_board(engine, err) < 0)
        return -1;
    TG_FOREACH (step, &engine->split->steps)
        if (step->program && peakshift_load(engine->board, step->block, step->program, err) < 0)
            return -1;
    int status = prepare_frame(engine, 0, err);
    for (size_t frame = 0; status == 0 && frame < engine->frame_count; frame++)
        status = run_frame(engine, frame, err);
    return status;
}

static int run(void *opaque, const struct infer_frame *frames, size_t count, struct tg_error *err)
{
    struct engine *engine = opaque;
    engine->board = driver_open(&engine->spec, &peakshift_design, err);
    if (!engine->board)
        return -1;
    engine->frames = frames;
    engine->frame_count = count;
    engine->cycles = 0;

    double start_s = tg_monotonic_s();
    int status = run_frames(engine, err);
    double each_s = (tg_monotonic_s() - start_s) / (double)count;
    engine->figures = (struct infer_figures){
        .cycles = round((double)engine->cycles / (double)count),
        .core_share = engine->split->core_share,
        .on_cpu = engine->split->on_cpu,
        .energy_j = engine->spec.simulated ? 0 : zynq_watts(engine->spec.root) * each_s,
        .simulated = engine->spec.simulated,
    };
    driver_close(engine->board);
    return status;
}

static struct infer_figures figures(const void *opaque)
{
    const struct engine *engine = opaque;
    return engine->figures;
}

const struct infer_backend infer_peakshift_backend = {
    .name = "peakshift",
    .device = "fpga",
    .shape = "fpga,sim=no,label=" DESIGN_PEAKSHIFT,
    .batch = 16,
    .accepts = accepts,
    .computes = computes,
    .expect = expect,
    .create = create,
    .run = run,
    .figures = figures,
    .destroy = destroy,
};
