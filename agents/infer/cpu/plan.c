#include "agents/infer/cpu/plan.h"

#include "agents/infer/placement.h"

struct cpu_place {
    struct cpu_place *owner; /* itself, or the earlier tensor that has the same bytes */
    uint8_t *constant;
    size_t last_step; /* that reads it */
    size_t offset;
};

static struct cpu_place *owner_of(const struct cpu_plan *plan, const struct infer_tensor *tensor)
{
    return plan->places[tensor->id].owner;
}

static void note_use(struct cpu_plan *plan, const struct infer_tensor *tensor, size_t step,
                     struct tg_arena *arena)
{
    struct cpu_place *place = owner_of(plan, tensor);
    place->last_step = step;
    if (tensor->constant && !place->constant) {
        place->constant = cpu_allocate(arena, infer_tensor_bytes(tensor));
        infer_convert(tensor, place->constant, tensor->constant);
    }
}

static void find_lifetimes(struct cpu_plan *plan, struct tg_arena *arena)
{
    const struct infer_graph *graph = plan->graph;
    for (size_t id = 0; id < graph->tensor_count; id++)
        plan->places[id].owner = &plan->places[id];
    for (size_t i = 0; i < graph->node_count; i++) {
        const struct infer_node *node = &graph->nodes[i];
        for (size_t k = 0; k < node->input_count; k++)
            note_use(plan, node->inputs[k], i, arena);
        if (!plan->steps[i].run)
            plan->places[node->output->id].owner = owner_of(plan, node->inputs[0]);
    }
    for (size_t i = 0; i < graph->output_count; i++)
        note_use(plan, graph->outputs[i], graph->node_count, arena);
}

static void occupy(struct cpu_plan *plan, struct infer_placement *frame,
                   const struct infer_tensor *tensor, size_t step)
{
    struct cpu_place *place = owner_of(plan, tensor);
    size_t size = cpu_room(infer_tensor_bytes(tensor));
    place->offset = (size_t)infer_place(frame, size, step, place->last_step);
}

struct cpu_plan cpu_plan_of(const struct infer_graph *graph, const struct cpu_kernels *kernels,
                            struct tg_arena *arena)
{
    struct cpu_plan plan = {
        .graph = graph,
        .steps = tg_arena_calloc(arena, graph->node_count, sizeof *plan.steps),
        .places = tg_arena_calloc(arena, graph->tensor_count, sizeof *plan.places),
    };
    for (size_t i = 0; i < graph->node_count; i++) {
        plan.steps[i] = cpu_step_of(&graph->nodes[i], kernels, arena);
        plan.scratch_bytes = TG_MAX(plan.scratch_bytes, plan.steps[i].scratch_bytes);
    }
    find_lifetimes(&plan, arena);

    struct infer_placement frame = {0};
    occupy(&plan, &frame, graph->input, 0);
    for (size_t i = 0; i < graph->node_count; i++)
        if (plan.steps[i].run)
            occupy(&plan, &frame, graph->nodes[i].output, i);
    plan.frame_bytes = (size_t)infer_placement_end(&frame);
    return plan;
}

uint8_t **cpu_plan_frame(const struct cpu_plan *plan, struct tg_arena *arena)
{
    uint8_t *memory = cpu_allocate(arena, plan->frame_bytes);
    uint8_t **elements = tg_arena_calloc(arena, plan->graph->tensor_count, sizeof *elements);
    for (size_t id = 0; id < plan->graph->tensor_count; id++) {
        const struct cpu_place *place = plan->places[id].owner;
        elements[id] = place->constant ? place->constant : memory + place->offset;
    }
    return elements;
}
