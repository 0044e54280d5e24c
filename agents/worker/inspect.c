/* `triga inspect`: a model's layers, where each can run, and what the FPGA's core would take. */
#include <errno.h>
#include <inttypes.h>

#include "agents/infer/backends.h"
#include "agents/infer/model.h"
#include "agents/infer/peakshift/split.h"
#include "agents/worker/infer_options.h"
#include "agents/worker/tools.h"
#include "common/json.h"
#include "common/macros.h"
#include "common/options.h"
#include "common/units.h"

enum {
    LOGITS = 1,
    INPUT_LAYER,
    JSON,
};

static const struct tg_option options[] = {
    {LOGITS, "logits", NULL, "stop before a final softmax", 0},
    {INPUT_LAYER, "input-layer", "WHERE", "on an FPGA, run it on the cpu or the core", 0},
    {JSON, "json", NULL, "print JSON", 0},
    {0},
};

static const struct tg_syntax syntax = {
    .usage = "triga inspect MODEL [OPTIONS]",
    .summary = "Lists a model's layers, where each can run, and its predicted cycles on an FPGA.",
    .groups = {options},
    .details = "It needs no cluster.",
};

struct request {
    struct infer_model_options model;
    enum infer_input_layer input_layer;
    bool json;
};

static int take_option(void *context, int id, const char *value, struct tg_error *err)
{
    struct request *request = context;
    request->model.logits |= id == LOGITS;
    request->json |= id == JSON;
    return id == INPUT_LAYER ? infer_parse_input_layer(value, &request->input_layer, err) : 0;
}

/* NULL for a node on the CPU. */
static const struct peakshift_layer *layer_of(const struct split *split, size_t node)
{
    TG_FOREACH (step, &split->steps)
        if (step->program && node - step->first < step->count)
            return &step->program->layers[node - step->first];
    return NULL;
}

/* The types of device that can compute the node itself, rather than leave it to their CPU. */
static json_t *list_devices(const struct infer_graph *graph, const struct infer_node *node)
{
    json_t *devices = json_array();
    for (const struct infer_backend *const *at = infer_backends; *at; at++) {
        struct tg_error refusal;
        if (infer_backend_choose(graph, (*at)->device, NULL, &refusal) == *at &&
            (!(*at)->computes || (*at)->computes(node)))
            json_array_append_new(devices, json_string((*at)->device));
    }
    return devices;
}

static json_t *describe_layer(const struct split *split, size_t index)
{
    const struct infer_node *node = &split->graph->nodes[index];
    const struct peakshift_layer *layer = layer_of(split, index);
    json_t *shape = json_array();
    for (int i = 0; i < node->output->shape.rank; i++)
        json_array_append_new(shape, json_integer(node->output->shape.dims[i]));
    json_t *on_core = layer
                          ? json_pack("{s:s, s:I, s:I, s:I, s:I}", "method", layer->method, "tiles",
                                      (json_int_t)layer->tiles, "cycles", (json_int_t)layer->cycles,
                                      "read_bytes", (json_int_t)layer->read_bytes, "written_bytes",
                                      (json_int_t)layer->written_bytes)
                          : json_null();
    return json_pack("{s:s, s:o, s:I, s:o, s:o, s:o}", "op", infer_op_name(node->op), "shape",
                     shape, "macs", (json_int_t)infer_node_macs(node), "devices",
                     list_devices(split->graph, node), "core", on_core, "why_cpu",
                     tg_json_text(split->reasons[index]));
}

static void print_json(const struct split *split)
{
    json_t *layers = json_array();
    for (size_t i = 0; i < split->graph->node_count; i++)
        json_array_append_new(layers, describe_layer(split, i));
    tg_json_print(json_pack("{s:I, s:I, s:f, s:o, s:I, s:o}", "macs",
                            (json_int_t)infer_graph_macs(split->graph), "predicted_cycles",
                            (json_int_t)split->cycles, "core_share", split->core_share, "on_cpu",
                            tg_json_text(split->on_cpu), "buffer_bytes",
                            (json_int_t)split->memory_bytes, "layers", layers));
}

enum {
    COLUMNS = 7
};

struct row {
    const char *cells[COLUMNS];
};

static const struct row heading = {
    {"#", "LAYER", "OUTPUT", "MACS", "RUNS ON", "CYCLES", "ON AN FPGA"}};

static const char *join_devices(const struct split *split, size_t index, struct tg_arena *arena)
{
    const char *text = "";
    json_t *devices = list_devices(split->graph, &split->graph->nodes[index]);
    for (size_t i = 0; i < json_array_size(devices); i++)
        text = tg_arena_format(arena, "%s%s%s", text, i > 0 ? "," : "",
                               json_string_value(json_array_get(devices, i)));
    json_decref(devices);
    return text;
}

static const char *describe_method(const struct split *split, size_t index, struct tg_arena *arena)
{
    const struct peakshift_layer *layer = layer_of(split, index);
    if (!layer)
        return tg_arena_format(arena, "CPU: %s", split->reasons[index]);
    if (layer->tiles > 1)
        return tg_arena_format(arena, "%s, %zu tiles", layer->method, layer->tiles);
    return layer->method;
}

static struct row row_of(const struct split *split, size_t index, struct tg_arena *arena)
{
    const struct infer_node *node = &split->graph->nodes[index];
    const struct peakshift_layer *layer = layer_of(split, index);
    return (struct row){{
        tg_arena_format(arena, "%zu", index),
        infer_op_name(node->op),
        tg_arena_strdup(arena, infer_shape_text(&node->output->shape).text),
        tg_arena_format(arena, "%" PRIu64, infer_node_macs(node)),
        join_devices(split, index, arena),
        layer ? tg_arena_format(arena, "%" PRIu64, layer->cycles) : "-",
        describe_method(split, index, arena),
    }};
}

static void print_rows(const struct row *rows, size_t count)
{
    int widths[COLUMNS] = {0};
    for (size_t i = 0; i < count; i++)
        for (size_t column = 0; column < COLUMNS; column++)
            widths[column] = TG_MAX(widths[column], (int)strlen(rows[i].cells[column]));
    for (size_t i = 0; i < count; i++) {
        const char *const *cells = rows[i].cells;
        printf("%*s  %-*s  %-*s  %*s  %-*s  %*s  %s\n", widths[0], cells[0], widths[1], cells[1],
               widths[2], cells[2], widths[3], cells[3], widths[4], cells[4], widths[5], cells[5],
               cells[6]);
    }
}

static void print_layers(const struct split *split)
{
    struct tg_arena arena = {0};
    size_t count = 1 + split->graph->node_count;
    struct row *rows = tg_arena_calloc(&arena, count, sizeof *rows);
    rows[0] = heading;
    for (size_t i = 1; i < count; i++)
        rows[i] = row_of(split, i - 1, &arena);
    print_rows(rows, count);
    tg_arena_fini(&arena);
}

static void print_table(const struct split *split)
{
    const struct infer_graph *graph = split->graph;
    printf("The input is %s %s.\n\n", infer_type_name(graph->input->type),
           infer_shape_text(&graph->input->shape).text);
    print_layers(split);
    printf("\n%" PRIu64 " multiply-accumulates, of which an FPGA's core does %.1f%%.\n",
           infer_graph_macs(graph), 100 * split->core_share);
    if (split->cycles == 0)
        return;
    printf("Predicted on the reference bus: %" PRIu64 " cycles, or %.3f ms at an assumed %d MHz.\n",
           split->cycles, 1e3 * (double)split->cycles / PEAKSHIFT_CLOCK_HZ,
           PEAKSHIFT_CLOCK_HZ / 1000000);
    printf("It needs %s of the board's DMA buffer.\n", tg_size_text(split->memory_bytes).text);
}

static int inspect(const struct infer_graph *graph, const struct request *request,
                   struct tg_error *err)
{
    if (graph->onnx)
        return tg_fail(err, EINVAL,
                       "an ONNX model has no layers to list: ONNX Runtime runs it whole, on a CPU");
    struct split *split = split_create(graph, request->input_layer);
    if (request->json)
        print_json(split);
    else
        print_table(split);
    split_destroy(split);
    return 0;
}

int worker_inspect(int argc, char **argv, struct tg_error *err)
{
    struct request request = {0};
    int first = tg_parse_options(&syntax, argc, argv, take_option, &request, err);
    if (first < 0)
        return -1;
    if (argc - first != 1)
        return tg_fail(err, EINVAL, "one model is needed; the usage is: %s", syntax.usage);
    request.model.path = argv[first];
    struct infer_model *model = infer_model_load(&request.model, err);
    int status = model ? inspect(&model->graph, &request, err) : -1;
    infer_model_destroy(model);
    return status;
}
