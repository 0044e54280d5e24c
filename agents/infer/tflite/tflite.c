#include "agents/infer/tflite/tflite.h"

#include <inttypes.h>

#include "agents/infer/tflite/lower.h"
#include "agents/infer/tflite/support.h"

enum {
    TENSOR_LIMIT = 1 << 16,
    OPERATOR_LIMIT = 1 << 14,
    OUTPUT_LIMIT = 256,
};

static int check_count(struct tflite_reader *reader, size_t count, const char *what, size_t limit)
{
    if (count < 1 || count > limit)
        return tflite_refuse(reader, "it has %zu %s; a model may have 1 to %zu", count, what,
                             limit);
    return 0;
}

/* The converter stores 1 for a size that it leaves open. That will do for the batch alone. */
static int read_input(struct tflite_reader *reader)
{
    int64_t index = flat_integer_at(reader->inputs, 0);
    const struct infer_tensor *input = tflite_define(reader, index, NULL);
    if (!input)
        return -1;
    reader->graph->input = input;

    struct flat_vector signature =
        flat_vector(flat_table_at(reader->tensors, (size_t)index), TENSOR_SHAPE_SIGNATURE, 4);
    for (size_t axis = 1; axis < (size_t)input->shape.rank && axis < signature.count; axis++)
        if (flat_integer_at(signature, axis) < 0 && input->shape.dims[axis] == 1)
            return tflite_refuse(reader,
                                 "its input may leave only its batch open, not axis %zu; convert "
                                 "it with a fixed size",
                                 axis);
    return 0;
}

static int read_nodes(struct tflite_reader *reader)
{
    for (size_t i = 0; i < reader->operators.count; i++) {
        struct tflite_name name = tflite_name_operator(reader, i);
        struct flat_table table = flat_table_at(reader->operators, i);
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

static int read_outputs(struct tflite_reader *reader)
{
    struct flat_vector indices = reader->outputs;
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
    reader->codes = flat_vector(model, MODEL_OPERATOR_CODES, FLAT_OFFSET_BYTES);
    reader->operators = flat_vector(subgraph, SUBGRAPH_OPERATORS, FLAT_OFFSET_BYTES);
    reader->inputs = flat_vector(subgraph, SUBGRAPH_INPUTS, 4);
    reader->outputs = flat_vector(subgraph, SUBGRAPH_OUTPUTS, 4);
    reader->tensors = flat_vector(subgraph, SUBGRAPH_TENSORS, FLAT_OFFSET_BYTES);
    reader->buffers = flat_vector(model, MODEL_BUFFERS, FLAT_OFFSET_BYTES);
    if (check_count(reader, reader->tensors.count, "tensors", TENSOR_LIMIT) < 0 ||
        check_count(reader, reader->operators.count, "operators", OPERATOR_LIMIT) < 0 ||
        check_count(reader, reader->outputs.count, "outputs", OUTPUT_LIMIT) < 0 ||
        tflite_check_support(reader) < 0)
        return -1;

    reader->known = tg_calloc(reader->tensors.count, sizeof *reader->known);
    if (read_input(reader) < 0 || read_nodes(reader) < 0)
        return -1;
    return read_outputs(reader);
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
