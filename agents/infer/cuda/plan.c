#include "agents/infer/cuda/plan.h"

#include "agents/infer/placement.h"
#include "agents/infer/reference/reference.h"
#include "common/macros.h"

enum {
    TENSOR_ALIGNMENT = 128,
    LARGEST_POOL = 1 << 22, /* elements, whose sum must fit 32 bits */
};

static struct cuda_place *place_of(const struct cuda_plan *plan, const struct infer_tensor *tensor)
{
    return &plan->places[tensor->id];
}

static void keep_on_host(struct cuda_plan *plan, const struct infer_tensor *tensor)
{
    struct cuda_place *place = place_of(plan, tensor);
    if (place->elements)
        return;
    place->elements = tg_arena_calloc(&plan->arena, infer_tensor_bytes(tensor), 1);
    if (place->home == CUDA_ON_GPU)
        TG_PUSH(&plan->downloads, tensor);
}

static void run_on_host(const struct cuda_plan *plan, const struct infer_node *node)
{
    const void **inputs = tg_calloc(node->input_count, sizeof *inputs);
    for (size_t i = 0; i < node->input_count; i++)
        inputs[i] = place_of(plan, node->inputs[i])->elements;
    reference_run_node(node, inputs, place_of(plan, node->output)->elements);
    free(inputs);
}

static void note_reader(struct cuda_plan *plan, const struct infer_tensor *tensor)
{
    struct cuda_place *place = place_of(plan, tensor);
    place->readers++;
    if (tensor->constant) {
        place->home = CUDA_CONSTANT;
        place->elements = (void *)tensor->constant;
    }
}

bool cuda_has_kernel(const struct infer_node *node)
{
    if (node->op == INFER_AVERAGE_POOL || node->op == INFER_MAX_POOL)
        return (int64_t)node->pool.rows.size * node->pool.columns.size <= LARGEST_POOL;
    return node->op != INFER_DETECT;
}

static enum cuda_home home_of(const struct cuda_plan *plan, const struct infer_node *node)
{
    size_t counts[CUDA_ON_CPU + 1] = {0};
    for (size_t i = 0; i < node->input_count; i++)
        counts[place_of(plan, node->inputs[i])->home]++;
    if (counts[CUDA_CONSTANT] == node->input_count)
        return CUDA_CONSTANT;
    return counts[CUDA_ON_CPU] == 0 && cuda_has_kernel(node) ? CUDA_ON_GPU : CUDA_ON_CPU;
}

static void leave_to_cpu(struct cuda_plan *plan, const struct infer_node *node)
{
    for (size_t i = 0; i < node->input_count; i++)
        keep_on_host(plan, node->inputs[i]);
    TG_PUSH(&plan->cpu_nodes, node);
    const char *name = infer_op_name(node->op);
    if (!strstr(tg_buffer_text(&plan->on_cpu), name))
        tg_buffer_printf(&plan->on_cpu, "%s%s", plan->on_cpu.size ? ", " : "", name);
}

static void choose_homes(struct cuda_plan *plan)
{
    const struct infer_graph *graph = plan->graph;
    for (const struct infer_node *node = graph->nodes; node < graph->nodes + graph->node_count;
         node++) {
        for (size_t i = 0; i < node->input_count; i++)
            note_reader(plan, node->inputs[i]);
        enum cuda_home home = home_of(plan, node);
        place_of(plan, node->output)->home = home;
        if (home != CUDA_ON_GPU)
            keep_on_host(plan, node->output);
        if (home == CUDA_CONSTANT)
            run_on_host(plan, node);
        else if (home == CUDA_ON_CPU)
            leave_to_cpu(plan, node);
    }
    for (size_t i = 0; i < graph->output_count; i++) {
        note_reader(plan, graph->outputs[i]);
        keep_on_host(plan, graph->outputs[i]);
    }
}

/* Steps */

/* Returns whether the tensor is a constant, which it puts among the GPU's. */
static bool share_if_constant(struct cuda_plan *plan, const struct infer_tensor *tensor)
{
    struct cuda_place *place = place_of(plan, tensor);
    if (place->home == CUDA_CONSTANT && place->size == 0) {
        place->size = infer_tensor_bytes(tensor);
        infer_convert(tensor, cuda_add_table(&plan->constants, place->size, &place->offset),
                      place->elements);
    }
    return place->home == CUDA_CONSTANT;
}

/* Into the last step, if that is a convolution whose results only this node reads. */
static bool absorb_add(struct cuda_plan *plan, const struct infer_node *add)
{
    struct cuda_step *last = plan->steps.count ? &plan->steps.items[plan->steps.count - 1] : NULL;
    return last && last->kernel <= CUDA_LAST_CONV && !last->other &&
           (last->output == add->inputs[0] || last->output == add->inputs[1]) &&
           place_of(plan, last->output)->readers == 1 && cuda_absorb_add(last, add);
}

static void add_pair(struct cuda_plan *plan, const struct infer_node *node)
{
    bool is_constant[2];
    for (size_t i = 0; i < 2; i++)
        is_constant[i] = share_if_constant(plan, node->inputs[i]);
    if (node->op != INFER_ADD || is_constant[0] || is_constant[1] || !absorb_add(plan, node))
        TG_PUSH(&plan->steps, cuda_pair_step(node, is_constant, &plan->constants));
}

static void add_concatenation(struct cuda_plan *plan, const struct infer_node *node)
{
    uint32_t start = 0;
    for (size_t i = 0; i < node->input_count; i++) {
        bool is_constant = share_if_constant(plan, node->inputs[i]);
        TG_PUSH(&plan->steps, cuda_concatenate_step(node, i, start, is_constant));
        start += (uint32_t)(infer_tensor_bytes(node->inputs[i]) / (size_t)node->blocks);
    }
}

static void add_steps(struct cuda_plan *plan, const struct infer_node *node)
{
    switch (node->op) {
    case INFER_CONV:
    case INFER_FULLY_CONNECTED:
        TG_PUSH(&plan->steps, cuda_conv_step(node, &plan->constants));
        break;
    case INFER_DEPTHWISE:
        TG_PUSH(&plan->steps, cuda_depthwise_step(node, &plan->constants));
        break;
    case INFER_ADD:
    case INFER_MULTIPLY:
    case INFER_LOOKUP_PAIR:
        add_pair(plan, node);
        break;
    case INFER_AVERAGE_POOL:
    case INFER_MAX_POOL:
    case INFER_MEAN:
    case INFER_SOFTMAX:
    case INFER_ARG_MAX:
        TG_PUSH(&plan->steps, cuda_reduction_step(node, &plan->constants));
        break;
    case INFER_CONCATENATE:
        add_concatenation(plan, node);
        break;
    case INFER_REQUANTIZE:
    case INFER_RESHAPE:
    case INFER_LOOKUP:
    case INFER_GATHER:
    case INFER_INTERPOLATE:
    case INFER_QUANTIZE:
        if (infer_keeps_bytes(node))
            place_of(plan, node->output)->owner = place_of(plan, node->inputs[0])->owner;
        else
            TG_PUSH(&plan->steps, cuda_unary_step(node, &plan->constants));
        break;
    case INFER_DETECT:
        break;
    }
}

/* Memory */

/* Several steps may write one tensor, as in a concatenation. */
static void occupy(struct cuda_plan *plan, struct infer_placement *frame,
                   const struct infer_tensor *tensor, size_t step)
{
    struct cuda_place *place = place_of(plan, tensor);
    if (place->size > 0)
        return;
    place->size = infer_tensor_bytes(tensor);
    place->size += -place->size % TENSOR_ALIGNMENT;
    place->offset = infer_place(frame, place->size, step, place->last_step);
}

/* The input keeps its place to the end, so that a batch can be run again. */
static void lay_out(struct cuda_plan *plan)
{
    for (size_t i = 0; i < plan->steps.count; i++) {
        const struct cuda_step *step = &plan->steps.items[i];
        place_of(plan, step->input)->owner->last_step = i;
        place_of(plan, step->output)->last_step = i;
        if (step->other)
            place_of(plan, step->other)->owner->last_step = i;
    }
    TG_FOREACH (tensor, &plan->downloads)
        place_of(plan, *tensor)->owner->last_step = SIZE_MAX;
    place_of(plan, plan->graph->input)->last_step = SIZE_MAX;

    struct infer_placement frame = {0};
    occupy(plan, &frame, plan->graph->input, 0);
    for (size_t i = 0; i < plan->steps.count; i++)
        occupy(plan, &frame, plan->steps.items[i].output, i);
    plan->frame_bytes = infer_placement_end(&frame);
}

void cuda_plan_init(struct cuda_plan *plan, const struct infer_graph *graph)
{
    *plan = (struct cuda_plan){.graph = graph};
    plan->places = tg_arena_calloc(&plan->arena, graph->tensor_count, sizeof *plan->places);
    for (size_t id = 0; id < graph->tensor_count; id++)
        plan->places[id].owner = &plan->places[id];
    choose_homes(plan);
    for (size_t i = 0; i < graph->node_count; i++)
        if (place_of(plan, graph->nodes[i].output)->home == CUDA_ON_GPU)
            add_steps(plan, &graph->nodes[i]);
    lay_out(plan);
}

void cuda_plan_fini(struct cuda_plan *plan)
{
    TG_ARRAY_FREE(&plan->steps);
    TG_ARRAY_FREE(&plan->downloads);
    TG_ARRAY_FREE(&plan->cpu_nodes);
    tg_buffer_fini(&plan->constants);
    tg_buffer_fini(&plan->on_cpu);
    tg_arena_fini(&plan->arena);
}

void cuda_plan_finish(const struct cuda_plan *plan, void *const *outputs)
{
    TG_FOREACH (node, &plan->cpu_nodes)
        run_on_host(plan, *node);
    for (size_t i = 0; i < plan->graph->output_count; i++) {
        const struct infer_tensor *output = plan->graph->outputs[i];
        memcpy(outputs[i], place_of(plan, output)->elements, infer_tensor_bytes(output));
    }
}
