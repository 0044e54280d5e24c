/* From nodes to a program: fuse them into stages, give their tensors memory, plan and schedule the
 * stages, and lay out the image. */
#include "agents/infer/peakshift/compiler.h"

#include <errno.h>

#include "agents/infer/peakshift/tiling.h"
#include "agents/infer/placement.h"
#include "common/macros.h"

#define MEMORY_LIMIT (UINT64_C(1) << 31)

/* A tensor, with the reshaped ones that share its memory. */
struct value {
    const struct infer_tensor *tensor;
    struct place place;
    uint64_t offset; /* from the end of the image */
    uint64_t bytes;
    size_t born; /* the stage that writes it; 0 for an input */
    size_t dies; /* the last that reads it; SIZE_MAX for an output */
    bool is_input;
    const struct infer_node *gathered_for;
};

struct compilation {
    const struct infer_graph *graph;
    const struct infer_node *nodes;
    size_t node_count;

    /* By tensor. */
    struct value **value_of;
    size_t *readers;
    bool *leaves; /* it is needed after these nodes */

    struct value *values; /* by birth */
    size_t value_count;
    struct stage *stages;
    size_t stage_count;
    uint64_t weight_bytes;
    uint64_t tensor_bytes;
};

static uint64_t aligned(uint64_t bytes)
{
    return (bytes + PEAKSHIFT_ALIGNMENT - 1) / PEAKSHIFT_ALIGNMENT * PEAKSHIFT_ALIGNMENT;
}

static bool takes_ports(uint8_t ports, int most)
{
    return ports > 0 && ports < 1 << CORE_PORTS && __builtin_popcount(ports) <= most;
}

static int check_options(const struct peakshift_options *options, struct tg_error *err)
{
    const struct peakshift_ports *ports = &options->ports;
    if (options->burst_beats < 1 || options->burst_beats > CORE_BURST_BEATS)
        return tg_fail(err, EINVAL, "a burst has 1 to %d beats, not %d", CORE_BURST_BEATS,
                       options->burst_beats);
    if ((ports->features | ports->weights | ports->residuals | ports->outputs) != 0 &&
        !(takes_ports(ports->features, 2) && takes_ports(ports->weights, 2) &&
          takes_ports(ports->residuals, 1) && takes_ports(ports->outputs, CORE_PORTS)))
        return tg_fail(err, EINVAL,
                       "of the four ports, features and weights take one or two each, residuals "
                       "one, and outputs at least one");
    return 0;
}

static void find_readers(struct compilation *unit)
{
    const struct infer_graph *graph = unit->graph;
    for (const struct infer_node *node = graph->nodes; node < graph->nodes + graph->node_count;
         node++) {
        for (size_t k = 0; k < node->input_count; k++) {
            unit->readers[node->inputs[k]->id]++;
            unit->leaves[node->inputs[k]->id] |= node >= unit->nodes + unit->node_count;
        }
    }
    for (size_t i = 0; i < graph->output_count; i++)
        unit->leaves[graph->outputs[i]->id] = true;
}

static void lay_out(struct value *value, struct layout layout)
{
    value->place.plane_words = layout.plane_words;
    value->bytes = layout_bytes(&layout);
}

static struct value *add_value(struct compilation *unit, const struct infer_tensor *tensor,
                               size_t stage)
{
    struct value *value = &unit->values[unit->value_count++];
    *value = (struct value){.tensor = tensor, .born = stage, .dies = stage};
    lay_out(value, layout_of(tensor));
    unit->value_of[tensor->id] = value;
    return value;
}

/* Inputs come first, so that the values are in order of birth. */
static void add_inputs(struct compilation *unit)
{
    bool *is_made = tg_calloc(unit->graph->tensor_count, sizeof *is_made);
    for (const struct infer_node *node = unit->nodes; node < unit->nodes + unit->node_count;
         node++) {
        for (size_t k = 0; k < node->input_count; k++)
            if (!is_made[node->inputs[k]->id] && !unit->value_of[node->inputs[k]->id])
                add_value(unit, node->inputs[k], 0)->is_input = true;
        is_made[node->output->id] = true;
    }
    free(is_made);
}

static struct place *read_value(struct compilation *unit, const struct infer_tensor *tensor)
{
    struct value *value = unit->value_of[tensor->id];
    value->dies = unit->stage_count;
    return &value->place;
}

/* Returns how many nodes the stage took. */
static size_t add_stage(struct compilation *unit, size_t index)
{
    const struct infer_node *node = &unit->nodes[index];
    struct stage *stage = &unit->stages[unit->stage_count];
    struct kernel *kernel = &stage->kernel;
    kernel_init(kernel, node);

    struct value *input = unit->value_of[kernel->input->id];
    if (input->is_input && input->tensor == kernel->input &&
        unit->readers[kernel->input->id] == 1 && kernel_gather(kernel)) {
        input->gathered_for = node;
        lay_out(input, layout_of_windows(node));
    }
    bool fuses = index + 1 < unit->node_count && unit->readers[node->output->id] == 1 &&
                 !unit->leaves[node->output->id] && kernel_fuse(kernel, node + 1);

    stage->input = read_value(unit, kernel->input);
    stage->residual = kernel->add ? read_value(unit, kernel->residual) : NULL;
    stage->output = &add_value(unit, kernel->output, unit->stage_count)->place;
    stage->weights.offset = (uint32_t)(unit->weight_bytes / CORE_BEAT_BYTES);
    unit->weight_bytes += kernel_weight_bytes(kernel);
    unit->stage_count++;
    return fuses ? 2 : 1;
}

static void add_stages(struct compilation *unit)
{
    for (size_t i = 0; i < unit->node_count;) {
        const struct infer_node *node = &unit->nodes[i];
        if (node->op == INFER_RESHAPE) {
            unit->value_of[node->output->id] = unit->value_of[node->inputs[0]->id];
            i++;
        } else {
            i += add_stage(unit, i);
        }
    }
    for (size_t i = 0; i < unit->node_count; i++)
        if (unit->leaves[unit->nodes[i].output->id])
            unit->value_of[unit->nodes[i].output->id]->dies = SIZE_MAX;
}

static void allocate(struct compilation *unit)
{
    struct infer_placement tensors = {0};
    for (struct value *value = unit->values; value < unit->values + unit->value_count; value++) {
        value->offset = infer_place(&tensors, aligned(value->bytes), value->born, value->dies);
        value->place.offset = (uint32_t)(value->offset / CORE_BEAT_BYTES);
    }
    unit->tensor_bytes = infer_placement_end(&tensors);
}

static int check_size(uint64_t bytes, struct tg_error *err)
{
    if (bytes > MEMORY_LIMIT)
        return tg_fail(err, EINVAL, "the model needs more than 2 GiB of the board's memory");
    return 0;
}

static const char *method_of(const struct stage *stage)
{
    if (stage->kernel.depthwise)
        return "one pass";
    return stage->knobs[TILING_HOLD_WEIGHTS] ? "hold weights" : "hold features";
}

static uint64_t bytes_read(const struct schedule *schedule)
{
    const uint64_t *bytes = schedule->now.bytes;
    return bytes[CORE_FEATURES] + bytes[CORE_WEIGHTS] + bytes[CORE_RESIDUALS] +
           schedule->descriptors.count * sizeof(union core_descriptor);
}

static void schedule_stages(const struct compilation *unit, struct schedule *schedule,
                            struct peakshift_program *program)
{
    program->layers = tg_calloc(unit->node_count, sizeof *program->layers);
    program->layer_count = unit->node_count;
    for (size_t i = 0; i < unit->node_count; i++) {
        program->layers[i].node = &unit->nodes[i];
        program->layers[i].method = unit->nodes[i].op == INFER_RESHAPE ? "in place" : "fused";
    }

    for (const struct stage *stage = unit->stages; stage < unit->stages + unit->stage_count;
         stage++) {
        program->refetched_bytes += tiling_schedule(stage, schedule);

        struct peakshift_layer *layer = &program->layers[stage->kernel.node - unit->nodes];
        layer->method = method_of(stage);
        layer->tiles = stage->output->end_store - stage->output->first_store;
        layer->ports = stage->ports;
        layer->cycles = schedule_end(schedule) - program->cycles;
        layer->read_bytes = bytes_read(schedule) - program->read_bytes;
        layer->written_bytes = schedule->now.bytes[CORE_STORE] - program->written_bytes;

        program->cycles += layer->cycles;
        program->read_bytes += layer->read_bytes;
        program->written_bytes += layer->written_bytes;
    }
}

/* The tensors follow the image, whose size was not known while they were being scheduled. */
static void write_image(const struct compilation *unit, const struct schedule *schedule,
                        struct peakshift_program *program)
{
    program->image = tg_calloc(program->image_bytes + 1, 1);
    for (const struct stage *stage = unit->stages; stage < unit->stages + unit->stage_count;
         stage++)
        kernel_pack_weights(&stage->kernel,
                            program->image + (size_t)stage->weights.offset * CORE_BEAT_BYTES);

    uint8_t *at = program->image + program->descriptor_offset;
    TG_FOREACH (descriptor, &schedule->descriptors) {
        union core_descriptor moved = *descriptor;
        uint8_t op = moved.header.op;
        if (op == CORE_OP_FEATURES || op == CORE_OP_RESIDUALS || op == CORE_OP_STORE)
            moved.transfer.offset += (uint32_t)(aligned(program->image_bytes) / CORE_BEAT_BYTES);
        memcpy(at, &moved, sizeof moved);
        at += sizeof moved;
    }
}

static struct peakshift_buffer buffer_of(const struct compilation *unit,
                                         const struct peakshift_program *program,
                                         const struct infer_tensor *tensor)
{
    const struct value *value = unit->value_of[tensor->id];
    return (struct peakshift_buffer){tensor,
                                     (size_t)(aligned(program->image_bytes) + value->offset),
                                     (size_t)value->bytes, value->gathered_for};
}

static void list_buffers(const struct compilation *unit, struct peakshift_program *program)
{
    program->inputs = tg_calloc(unit->value_count, sizeof *program->inputs);
    for (size_t i = 0; i < unit->value_count && unit->values[i].is_input; i++)
        program->inputs[program->input_count++] = buffer_of(unit, program, unit->values[i].tensor);

    program->outputs = tg_calloc(unit->node_count, sizeof *program->outputs);
    for (size_t i = 0; i < unit->node_count; i++) {
        const struct infer_tensor *output = unit->nodes[i].output;
        if (unit->leaves[output->id])
            program->outputs[program->output_count++] = buffer_of(unit, program, output);
    }
}

static int compile(struct compilation *unit, const struct peakshift_options *options,
                   struct peakshift_program *program, struct tg_error *err)
{
    find_readers(unit);
    add_inputs(unit);
    add_stages(unit);
    allocate(unit);
    if (check_size(unit->weight_bytes + unit->tensor_bytes, err) < 0)
        return -1;

    tiling_plan(unit->stages, unit->stage_count, options);
    struct schedule schedule = {.burst_beats = options->burst_beats};
    schedule_stages(unit, &schedule, program);

    program->descriptor_offset = (size_t)unit->weight_bytes;
    program->descriptor_bytes = schedule.descriptors.count * sizeof(union core_descriptor);
    program->image_bytes = program->descriptor_offset + program->descriptor_bytes;
    uint64_t memory_bytes = aligned(program->image_bytes) + unit->tensor_bytes;
    int status = check_size(memory_bytes, err);
    if (status == 0) {
        program->memory_bytes = (size_t)memory_bytes;
        if (!options->sketch)
            write_image(unit, &schedule, program);
        list_buffers(unit, program);
    }
    schedule_fini(&schedule);
    return status;
}

struct peakshift_program *peakshift_compile(const struct infer_graph *graph, size_t first,
                                            size_t count, const struct peakshift_options *options,
                                            struct tg_error *err)
{
    struct peakshift_options resolved = *options;
    if (resolved.burst_beats == 0)
        resolved.burst_beats = CORE_BURST_BEATS;
    if (check_options(&resolved, err) < 0)
        return NULL;
    for (size_t i = first; i < first + count; i++)
        assert(!peakshift_refusal(&graph->nodes[i]));

    struct compilation unit = {
        .graph = graph,
        .nodes = graph->nodes + first,
        .node_count = count,
        .value_of = tg_calloc(graph->tensor_count, sizeof(struct value *)),
        .readers = tg_calloc(graph->tensor_count, sizeof *unit.readers),
        .leaves = tg_calloc(graph->tensor_count, sizeof *unit.leaves),
        .values = tg_calloc(graph->tensor_count, sizeof *unit.values),
        .stages = tg_calloc(count, sizeof *unit.stages),
    };
    struct peakshift_program *program = TG_NEW(struct peakshift_program);
    if (compile(&unit, &resolved, program, err) < 0) {
        peakshift_program_destroy(program);
        program = NULL;
    }
    free(unit.value_of);
    free(unit.readers);
    free(unit.leaves);
    free(unit.values);
    free(unit.stages);
    return program;
}

void peakshift_program_destroy(struct peakshift_program *program)
{
    if (!program)
        return;
    free(program->image);
    free(program->inputs);
    free(program->outputs);
    free(program->layers);
    free(program);
}
