#include "agents/infer/peakshift/split.h"

#include "agents/infer/peakshift/descriptor.h"
#include "common/buffer.h"
#include "common/units.h"

enum {
    CORE_SPEEDUP = 8, /* over one of a Zynq's ARM cores, roughly */

    /* Each picture of a layer's batch has descriptors of its own, so a small file with a vast batch
     * could take gigabytes to compile. */
    PICTURE_LIMIT = 1 << 16,
};

static const char is_input_layer[] = "the input layer runs beside the core's previous frame";
static const char is_not_worth_it[] = "too little work to move to the core";
static const char is_too_long[] = "the batch would make the core's program too long";
static const char is_too_large[] = "the model does not fit the board's DMA buffer";

static uint64_t macs_of(const struct infer_graph *graph, size_t first, size_t count)
{
    uint64_t macs = 0;
    for (size_t i = first; i < first + count; i++)
        macs += infer_node_macs(&graph->nodes[i]);
    return macs;
}

/* A picture's few channels leave most of the array idle, so its layer is better on the CPU, if that
 * can keep up with the core. */
static bool suits_cpu(const struct infer_graph *graph, const struct infer_node *node)
{
    return node->op == INFER_CONV && node->inputs[0]->shape.dims[3] < CORE_LANES &&
           infer_node_macs(node) * CORE_SPEEDUP <= infer_graph_macs(graph);
}

static void place_input_layer(struct split *split, enum infer_input_layer where)
{
    const struct infer_graph *graph = split->graph;
    size_t i = 0;
    while (i < graph->node_count && infer_node_macs(&graph->nodes[i]) == 0)
        i++;
    if (i == graph->node_count || split->reasons[i] || where == INFER_INPUT_LAYER_CORE)
        return;
    if (where == INFER_INPUT_LAYER_CPU || suits_cpu(graph, &graph->nodes[i]))
        split->reasons[i] = is_input_layer;
}

/* The number of nodes from `first` on that run where that one does. */
static size_t stretch_from(const struct split *split, size_t first)
{
    size_t end = first + 1;
    while (end < split->graph->node_count && !split->reasons[end] == !split->reasons[first])
        end++;
    return end - first;
}

static void limit_pictures(struct split *split)
{
    int left = PICTURE_LIMIT;
    for (size_t i = 0; i < split->graph->node_count; i++) {
        const struct infer_shape *shape = &split->graph->nodes[i].inputs[0]->shape;
        if (split->reasons[i] || shape->rank != 4)
            continue;
        if (shape->dims[0] > left)
            split->reasons[i] = is_too_long;
        else
            left -= shape->dims[0];
    }
}

static void place_nodes(struct split *split, enum infer_input_layer input_layer)
{
    const struct infer_graph *graph = split->graph;
    for (size_t i = 0; i < graph->node_count; i++)
        split->reasons[i] = peakshift_refusal(&graph->nodes[i]);
    limit_pictures(split);
    place_input_layer(split, input_layer);

    for (size_t first = 0, count; first < graph->node_count; first += count) {
        count = stretch_from(split, first);
        if (!split->reasons[first] && macs_of(graph, first, count) == 0)
            for (size_t i = first; i < first + count; i++)
                split->reasons[i] = is_not_worth_it;
    }
}

static bool has(const split_tensors *tensors, const struct infer_tensor *tensor)
{
    TG_FOREACH (other, tensors)
        if (*other == tensor)
            return true;
    return false;
}

static bool is_needed_from(const struct infer_graph *graph, size_t first,
                           const struct infer_tensor *tensor)
{
    for (size_t i = 0; i < graph->output_count; i++)
        if (graph->outputs[i] == tensor)
            return true;
    for (size_t i = first; i < graph->node_count; i++)
        for (size_t k = 0; k < graph->nodes[i].input_count; k++)
            if (graph->nodes[i].inputs[k] == tensor)
                return true;
    return false;
}

static void find_ends(const struct infer_graph *graph, struct split_step *step)
{
    split_tensors made = {0};
    for (size_t i = step->first; i < step->first + step->count; i++) {
        const struct infer_node *node = &graph->nodes[i];
        for (size_t k = 0; k < node->input_count; k++) {
            const struct infer_tensor *input = node->inputs[k];
            if (!input->constant && !has(&made, input) && !has(&step->inputs, input))
                TG_PUSH(&step->inputs, input);
        }
        TG_PUSH(&made, node->output);
        if (is_needed_from(graph, step->first + step->count, node->output))
            TG_PUSH(&step->outputs, node->output);
    }
    TG_ARRAY_FREE(&made);
}

static int add_step(struct split *split, size_t first, size_t count, bool sketch,
                    struct tg_error *err)
{
    struct split_step step = {.first = first, .count = count};
    if (split->reasons[first]) {
        find_ends(split->graph, &step);
    } else {
        step.program = peakshift_compile(split->graph, first, count,
                                         &(struct peakshift_options){.sketch = sketch}, err);
        if (!step.program)
            return -1;
        step.block = split->memory_bytes;
        split->memory_bytes += step.program->memory_bytes;
        split->cycles += step.program->cycles;
        split->core_share += (double)macs_of(split->graph, first, count);
    }
    TG_PUSH(&split->steps, step);
    return 0;
}

static const char *name_on_cpu(const struct split *split, size_t node)
{
    if (!split->reasons[node])
        return NULL;
    return split->reasons[node] == is_input_layer ? "input layer"
                                                  : infer_op_name(split->graph->nodes[node].op);
}

static char *describe_cpu_work(const struct split *split)
{
    struct tg_buffer text = {0};
    for (size_t i = 0; i < split->graph->node_count; i++) {
        const char *name = name_on_cpu(split, i);
        size_t earliest = 0;
        while (name_on_cpu(split, earliest) != name)
            earliest++;
        if (name && earliest == i)
            tg_buffer_printf(&text, "%s%s", text.size ? ", " : "", name);
    }
    return tg_buffer_take(&text);
}

static struct split *create_empty(const struct infer_graph *graph)
{
    struct split *split = TG_NEW(struct split);
    split->graph = graph;
    split->reasons = tg_calloc(graph->node_count, sizeof *split->reasons);
    return split;
}

/* Takes the description. */
static struct split *create_for_cpu(const struct infer_graph *graph, char *on_cpu)
{
    struct split *split = create_empty(graph);
    for (size_t i = 0; i < graph->node_count; i++)
        split->reasons[i] = is_too_large;

    struct split_step step = {.count = graph->node_count};
    find_ends(graph, &step);
    TG_PUSH(&split->steps, step);
    split->on_cpu = on_cpu;
    return split;
}

static struct split *create(const struct infer_graph *graph, enum infer_input_layer input_layer,
                            bool sketch)
{
    struct split *split = create_empty(graph);
    place_nodes(split, input_layer);

    for (size_t first = 0, count; first < graph->node_count; first += count) {
        struct tg_error too_large;
        count = stretch_from(split, first);
        if (add_step(split, first, count, sketch, &too_large) < 0) {
            split_destroy(split);
            return create_for_cpu(graph, tg_format("everything, since %s", too_large.message));
        }
    }
    if (split->core_share > 0)
        split->core_share /= (double)infer_graph_macs(graph);
    split->on_cpu = describe_cpu_work(split);
    return split;
}

struct split *split_create(const struct infer_graph *graph, enum infer_input_layer input_layer)
{
    return create(graph, input_layer, false);
}

struct split *split_create_for_cpu(const struct split *too_large, size_t memory_bytes)
{
    return create_for_cpu(
        too_large->graph,
        tg_format("everything, since the model needs %s of DMA buffer and there is %s",
                  tg_size_text(too_large->memory_bytes).text, tg_size_text(memory_bytes).text));
}

uint64_t split_sketch_cycles(const struct infer_graph *graph, enum infer_input_layer input_layer)
{
    struct split *split = create(graph, input_layer, true);
    uint64_t cycles = split->cycles;
    split_destroy(split);
    return cycles;
}

void split_destroy(struct split *split)
{
    if (!split)
        return;
    TG_FOREACH (step, &split->steps) {
        peakshift_program_destroy(step->program);
        TG_ARRAY_FREE(&step->inputs);
        TG_ARRAY_FREE(&step->outputs);
    }
    TG_ARRAY_FREE(&split->steps);
    free(split->reasons);
    free(split->on_cpu);
    free(split);
}
