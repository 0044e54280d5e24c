#include "agents/infer/tflite/tflite.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "agents/infer/tflite/lower.h"
#include "common/buffer.h"
#include "common/macros.h"

#define ONNX_ADVICE "; a model in ONNX format, which runs through ONNX Runtime, has no such limits"

enum {
    TENSOR_LIMIT = 1 << 16,
    OPERATOR_LIMIT = 1 << 14,
    OUTPUT_LIMIT = 256,
    CUSTOM_NAME_BYTES = 64, /* that a message shows */
    LIST_BYTES = 700,
};

/* The parts of the file that describe the main subgraph, which is the first. */
struct outline {
    struct flat_vector codes;
    struct flat_vector operators;
    struct flat_vector inputs;
    struct flat_vector outputs;
};

struct operator_name {
    char text[CUSTOM_NAME_BYTES + 32];
};

static struct operator_name name_operator(const struct outline *outline, size_t index)
{
    int64_t entry = flat_integer(flat_table_at(outline->operators, index), OPERATOR_CODE, 4, 0);
    struct flat_table table = flat_table_at(outline->codes, (size_t)entry);
    struct flat_vector custom = flat_vector(table, CODE_CUSTOM, 1);

    /* Old files have only the one-byte field, which stops at 127. */
    int64_t short_code = flat_integer(table, CODE_SHORT_BUILTIN, 1, 0);
    int64_t long_code = flat_integer(table, CODE_BUILTIN, 4, 0);
    int64_t code = TG_MAX(short_code, long_code);
    const char *builtin = tflite_operator_name(code);

    struct operator_name name;
    if (!builtin)
        snprintf(name.text, sizeof name.text, "operator number %" PRId64, code);
    else if (strcmp(builtin, "CUSTOM") == 0)
        snprintf(name.text, sizeof name.text, "%.*s (custom)",
                 (int)TG_MIN(custom.count, CUSTOM_NAME_BYTES), (const char *)flat_bytes(custom));
    else
        snprintf(name.text, sizeof name.text, "%s", builtin);
    return name;
}

/* A list is " A, B,". It stays short enough for a message to go on after it. */
static void add_once(struct tg_buffer *list, const char *name)
{
    char *item = tg_format(" %s,", name);
    if (!strstr(tg_buffer_text(list), item) && list->size < LIST_BYTES)
        tg_buffer_printf(list, "%s", item);
    free(item);
}

static int64_t type_of(const struct tflite_reader *reader, int64_t index)
{
    return flat_integer(flat_table_at(reader->tensors, (size_t)index), TENSOR_TYPE, 1, 0);
}

/* Operators that are supported, but not on the type that they are given. */
static void list_unquantised_operators(const struct tflite_reader *reader,
                                       const struct outline *outline, struct tg_buffer *causes)
{
    struct tg_buffer list = {0};
    const char *type_name = NULL;
    for (size_t i = 0; i < outline->operators.count; i++) {
        struct operator_name name = name_operator(outline, i);
        const struct lower_rule *rule = lower_find_rule(name.text);
        struct flat_vector inputs =
            flat_vector(flat_table_at(outline->operators, i), OPERATOR_INPUTS, 4);
        if (!rule || rule->first_input >= inputs.count)
            continue;
        int64_t stated = type_of(reader, flat_integer_at(inputs, rule->first_input));
        enum infer_type type;
        if (tflite_type(stated, &type) && lower_takes(rule, type))
            continue;
        add_once(&list, name.text);
        type_name = type_name ? type_name : tflite_type_name(stated);
    }
    if (type_name)
        tg_buffer_printf(causes,
                         "; the input is %s for%.*s; quantise the whole model to int8 or uint8",
                         type_name, (int)list.size - 1, list.data);
    tg_buffer_fini(&list);
}

static void list_unsupported_operators(const struct outline *outline, struct tg_buffer *causes)
{
    struct tg_buffer list = {0};
    for (size_t i = 0; i < outline->operators.count; i++) {
        struct operator_name name = name_operator(outline, i);
        if (!lower_find_rule(name.text))
            add_once(&list, name.text);
    }
    if (list.size > 0)
        tg_buffer_printf(causes, "; unsupported operators:%.*s", (int)list.size - 1, list.data);
    if (strstr(tg_buffer_text(&list), "edgetpu-custom-op"))
        tg_buffer_printf(causes, "; use the model as it was before the Edge TPU compiler");
    tg_buffer_fini(&list);
}

/* Gives all the causes that need another conversion at once, so that one is enough. */
static int check_support(struct tflite_reader *reader, const struct outline *outline)
{
    struct tg_buffer causes = {0};
    list_unsupported_operators(outline, &causes);
    list_unquantised_operators(reader, outline, &causes);
    if (causes.size > 0)
        tg_buffer_printf(&causes, ONNX_ADVICE);
    if (outline->inputs.count != 1)
        tg_buffer_printf(&causes, "; it has %zu inputs rather than one", outline->inputs.count);

    int status = causes.size > 0 ? tflite_refuse(reader, "%s", causes.data + strlen("; ")) : 0;
    tg_buffer_fini(&causes);
    return status;
}

static int check_count(struct tflite_reader *reader, size_t count, const char *what, size_t limit)
{
    if (count < 1 || count > limit)
        return tflite_refuse(reader, "it has %zu %s; a model may have 1 to %zu", count, what,
                             limit);
    return 0;
}

static int read_nodes(struct tflite_reader *reader, const struct outline *outline)
{
    for (size_t i = 0; i < outline->operators.count; i++) {
        struct operator_name name = name_operator(outline, i);
        struct flat_table table = flat_table_at(outline->operators, i);
        if (lower_operator(reader, lower_find_rule(name.text), table) < 0)
            return tg_fail_within(reader->err, "operator %zu (%s)", i, name.text);
    }
    if (reader->nodes.count == 0)
        return tflite_refuse(reader, "none of its operators depends on its input");

    struct infer_graph *graph = reader->graph;
    graph->node_count = reader->nodes.count;
    graph->nodes = tg_arena_memdup(&graph->arena, reader->nodes.items,
                                   graph->node_count * sizeof *graph->nodes);
    return 0;
}

static int read_outputs(struct tflite_reader *reader, struct flat_vector indices)
{
    struct infer_graph *graph = reader->graph;
    graph->output_count = indices.count;
    graph->outputs = tg_arena_calloc(&graph->arena, indices.count, sizeof *graph->outputs);
    for (size_t i = 0; i < indices.count; i++) {
        graph->outputs[i] = tflite_use(reader, flat_integer_at(indices, i));
        if (!graph->outputs[i] ||
            tflite_spend(reader, infer_tensor_bytes(graph->outputs[i]), 0) < 0)
            return -1;
    }
    return 0;
}

static int read_model(struct tflite_reader *reader, struct flat_table model)
{
    int64_t version = flat_integer(model, MODEL_VERSION, 4, 0);
    if (version != TFLITE_SCHEMA_VERSION)
        return tflite_refuse(reader, "its schema has version %" PRId64 ", not %d", version,
                             TFLITE_SCHEMA_VERSION);

    struct flat_table subgraph =
        flat_table_at(flat_vector(model, MODEL_SUBGRAPHS, FLAT_OFFSET_BYTES), 0);
    struct outline outline = {
        .codes = flat_vector(model, MODEL_OPERATOR_CODES, FLAT_OFFSET_BYTES),
        .operators = flat_vector(subgraph, SUBGRAPH_OPERATORS, FLAT_OFFSET_BYTES),
        .inputs = flat_vector(subgraph, SUBGRAPH_INPUTS, 4),
        .outputs = flat_vector(subgraph, SUBGRAPH_OUTPUTS, 4),
    };
    reader->tensors = flat_vector(subgraph, SUBGRAPH_TENSORS, FLAT_OFFSET_BYTES);
    reader->buffers = flat_vector(model, MODEL_BUFFERS, FLAT_OFFSET_BYTES);
    if (check_count(reader, reader->tensors.count, "tensors", TENSOR_LIMIT) < 0 ||
        check_count(reader, outline.operators.count, "operators", OPERATOR_LIMIT) < 0 ||
        check_count(reader, outline.outputs.count, "outputs", OUTPUT_LIMIT) < 0 ||
        check_support(reader, &outline) < 0)
        return -1;

    reader->known = tg_calloc(reader->tensors.count, sizeof *reader->known);
    reader->graph->input = tflite_define(reader, flat_integer_at(outline.inputs, 0), NULL);
    if (!reader->graph->input || read_nodes(reader, &outline) < 0)
        return -1;
    return read_outputs(reader, outline.outputs);
}

int tflite_read_graph(const void *data, size_t size, struct infer_graph *graph,
                      struct tg_error *err)
{
    struct flatbuffer file = {.data = data, .size = size};
    struct tflite_reader reader = {.graph = graph, .err = err};
    *graph = (struct infer_graph){0};
    if (size == 0)
        return tg_fail(err, EINVAL, "the file is empty");
    if (!flat_has_identifier(&file, "TFL3"))
        return tg_fail(
            err, EINVAL,
            "it is not a TensorFlow Lite model, nor an ONNX one; convert it to .tflite or .onnx");

    int status = read_model(&reader, flat_root(&file));
    /* Whatever else was found wrong is probably a consequence. */
    if (file.damaged)
        status = tg_fail(err, EINVAL,
                         "the file is truncated or damaged: it points beyond its %zu bytes or to "
                         "parts that it lacks; copy it again",
                         size);
    if (status < 0)
        infer_graph_fini(graph);
    TG_ARRAY_FREE(&reader.nodes);
    free(reader.known);
    return status;
}
