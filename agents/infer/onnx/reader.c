/* Finds a model's input and outputs in its protocol buffer, and leaves the rest to the runtime. */
#include <errno.h>
#include <string.h>

#include "agents/infer/onnx/onnx.h"
#include "common/macros.h"

/* The numbers of fields, by message. */
enum {
    MODEL_IR_VERSION = 1,
    MODEL_GRAPH = 7,
    GRAPH_INITIALIZER = 5,
    GRAPH_INPUT = 11,
    GRAPH_OUTPUT = 12,
    TENSOR_NAME = 8,
    TENSOR_EXTERNAL_DATA = 13,
    VALUE_NAME = 1,
    VALUE_TYPE = 2,
    TYPE_TENSOR = 1,
    TENSOR_TYPE_ELEMENT = 1,
    TENSOR_TYPE_SHAPE = 2,
    SHAPE_DIMENSION = 1,
    DIMENSION_VALUE = 1,
};

enum {
    WIRE_VARINT = 0,
    WIRE_FIXED_64 = 1,
    WIRE_BYTES = 2,
    WIRE_FIXED_32 = 5,
};

enum {
    OUTPUT_LIMIT = 256,
    INITIALIZER_LIMIT = 1 << 16,
    NAME_LIMIT_BYTES = 1 << 10,
    OUTPUTS_LIMIT_BYTES = 1 << 30,
};

/* What is left of a message. Reading beyond it marks the file as damaged, and ends it. */
struct message {
    const uint8_t *at;
    size_t size;
    bool *damaged;
};

struct field {
    uint64_t number; /* if it is one */
    struct message bytes;
};

static const int type_codes[] = {
    [INFER_FLOAT32] = 1, [INFER_UINT8] = 2, [INFER_INT8] = 3, [INFER_INT32] = 6, [INFER_INT64] = 7,
};

int onnx_type_code(enum infer_type type)
{
    return type_codes[type];
}

static bool find_type(uint64_t code, enum infer_type *type)
{
    for (size_t i = 0; i < TG_COUNT(type_codes); i++) {
        if ((uint64_t)type_codes[i] == code) {
            *type = (enum infer_type)i;
            return true;
        }
    }
    return false;
}

static struct message take(struct message *from, uint64_t size)
{
    struct message part = {from->at, size <= from->size ? (size_t)size : 0, from->damaged};
    *from->damaged |= size > from->size;
    from->at += part.size;
    from->size = *from->damaged ? 0 : from->size - part.size;
    return part;
}

static uint64_t take_varint(struct message *from)
{
    uint64_t value = 0;
    for (int shift = 0; shift < 64; shift += 7) {
        struct message byte = take(from, 1);
        if (byte.size == 0)
            break;
        value |= (uint64_t)(*byte.at & 0x7f) << shift;
        if (*byte.at < 0x80)
            break;
    }
    return value;
}

/* Moves past the next field with that number. If there is none, the field is empty. */
static bool next(struct message *from, uint64_t wanted, struct field *field)
{
    while (from->size > 0) {
        uint64_t tag = take_varint(from);
        uint64_t wire = tag & 7;
        uint64_t size = wire == WIRE_FIXED_64 ? 8 : wire == WIRE_FIXED_32 ? 4 : 0;
        field->number = wire == WIRE_VARINT ? take_varint(from) : 0;
        field->bytes = take(from, wire == WIRE_BYTES ? take_varint(from) : size);
        if (tag >> 3 == wanted)
            return true;
    }
    *field = (struct field){.bytes = take(from, 0)};
    return false;
}

static struct field first(struct message from, uint64_t wanted)
{
    struct field field;
    next(&from, wanted, &field);
    return field;
}

static size_t count(struct message from, uint64_t wanted)
{
    size_t found = 0;
    for (struct field field; next(&from, wanted, &field);)
        found++;
    return found;
}

static const char *name_of(struct message value, struct tg_arena *arena)
{
    struct message name = first(value, VALUE_NAME).bytes;
    return tg_arena_format(arena, "%.*s", (int)TG_MIN(name.size, NAME_LIMIT_BYTES),
                           (const char *)name.at);
}

/* Sets a bit of `open` for each dimension that is not fixed, and all if even the rank is not. */
static const struct infer_tensor *read_tensor(struct infer_graph *graph, struct message value,
                                              unsigned *open, struct tg_error *err)
{
    struct message type = first(first(value, VALUE_TYPE).bytes, TYPE_TENSOR).bytes;
    struct message dims = first(type, TENSOR_TYPE_SHAPE).bytes;
    struct infer_tensor tensor = {.id = graph->tensor_count++, .scale = 1};
    if (!find_type(first(type, TENSOR_TYPE_ELEMENT).number, &tensor.type) ||
        count(dims, SHAPE_DIMENSION) > INFER_RANK_LIMIT) {
        tg_error_set(err, EINVAL,
                     "%s must be a tensor of float32, int8, uint8, int32 or int64 with "
                     "at most %d dimensions; add a Cast to the model, or leave it out",
                     name_of(value, &graph->arena), INFER_RANK_LIMIT);
        return NULL;
    }

    *open = count(type, TENSOR_TYPE_SHAPE) > 0 ? 0 : ~0U;
    for (struct field dim; next(&dims, SHAPE_DIMENSION, &dim);) {
        int64_t length = (int64_t)first(dim.bytes, DIMENSION_VALUE).number;
        *open |= (unsigned)(length < 1) << tensor.shape.rank;
        tensor.shape.dims[tensor.shape.rank++] = (int)TG_CLAMP(length, 1, INT32_MAX);
    }
    if (infer_shape_count(&tensor.shape) > INFER_ELEMENT_LIMIT) {
        tg_error_set(err, EINVAL, "%s is %s, over the limit of %d elements",
                     name_of(value, &graph->arena), infer_shape_text(&tensor.shape).text,
                     INFER_ELEMENT_LIMIT);
        return NULL;
    }
    return tg_arena_memdup(&graph->arena, &tensor, sizeof tensor);
}

static int compare_names(const void *left, const void *right)
{
    const struct message *a = left;
    const struct message *b = right;
    if (a->size != b->size)
        return a->size < b->size ? -1 : 1;
    return memcmp(a->at, b->at, a->size);
}

/* Older models list their weights among their inputs. Returns how many others there are. */
static size_t find_input(struct message body, struct message *input)
{
    size_t weight_count = count(body, GRAPH_INITIALIZER);
    struct message *weights = tg_calloc(weight_count + 1, sizeof *weights);
    struct message rest = body;
    struct field field;
    for (size_t i = 0; i < weight_count; i++) {
        next(&rest, GRAPH_INITIALIZER, &field);
        weights[i] = first(field.bytes, TENSOR_NAME).bytes;
    }
    qsort(weights, weight_count, sizeof *weights, compare_names);

    size_t found = 0;
    while (next(&body, GRAPH_INPUT, &field)) {
        struct message name = first(field.bytes, VALUE_NAME).bytes;
        if (!bsearch(&name, weights, weight_count, sizeof *weights, compare_names)) {
            *input = field.bytes;
            found++;
        }
    }
    free(weights);
    return found;
}

static int check_weights(struct message body, struct tg_error *err)
{
    if (count(body, GRAPH_INITIALIZER) > INITIALIZER_LIMIT)
        return tg_fail(err, EINVAL, "it has over %d tensors of weights", INITIALIZER_LIMIT);
    for (struct field weights; next(&body, GRAPH_INITIALIZER, &weights);)
        if (count(weights.bytes, TENSOR_EXTERNAL_DATA) > 0)
            return tg_fail(err, EINVAL,
                           "its weights are in other files; make it one with "
                           "onnx.save(onnx.load(OLD), NEW) in Python");
    return 0;
}

static int read_input(struct infer_graph *graph, struct onnx_model *model, struct message body,
                      struct tg_error *err)
{
    struct message value = body;
    size_t input_count = find_input(body, &value);
    if (input_count != 1)
        return tg_fail(err, EINVAL, "it has %zu inputs rather than one", input_count);

    unsigned open;
    model->input_name = name_of(value, &graph->arena);
    graph->input = read_tensor(graph, value, &open, err);
    if (!graph->input)
        return -1;
    if (open > 1)
        return tg_fail(err, EINVAL,
                       "its input %s may leave only its batch open; fix the other sizes with "
                       "`python -m onnxruntime.tools.make_dynamic_shape_fixed`",
                       model->input_name);
    return 0;
}

static int read_outputs(struct infer_graph *graph, struct onnx_model *model, struct message body,
                        struct tg_error *err)
{
    size_t total = count(body, GRAPH_OUTPUT);
    if (total < 1 || total > OUTPUT_LIMIT)
        return tg_fail(err, EINVAL, "it has %zu outputs; a model may have 1 to %d", total,
                       OUTPUT_LIMIT);
    graph->output_count = total;
    graph->outputs = tg_arena_calloc(&graph->arena, total, sizeof *graph->outputs);
    model->output_names = tg_arena_calloc(&graph->arena, total, sizeof *model->output_names);

    uint64_t bytes = 0;
    for (size_t i = 0; i < total; i++) {
        struct field value;
        unsigned open;
        next(&body, GRAPH_OUTPUT, &value);
        model->output_names[i] = name_of(value.bytes, &graph->arena);
        graph->outputs[i] = read_tensor(graph, value.bytes, &open, err);
        if (!graph->outputs[i])
            return -1;
        model->has_open_outputs |= open != 0;
        bytes += infer_tensor_bytes(graph->outputs[i]);
    }
    if (bytes > OUTPUTS_LIMIT_BYTES)
        return tg_fail(err, EINVAL, "its outputs take more than the limit of 1 GiB");
    return 0;
}

/* The format has no mark, but writers start with its small version number. */
bool onnx_recognises(const void *data, size_t size)
{
    const uint8_t *bytes = data;
    bool is_tflite = size >= 8 && memcmp(bytes + 4, "TFL3", 4) == 0;
    return size >= 2 && bytes[0] == MODEL_IR_VERSION << 3 && bytes[1] > 0 && !is_tflite;
}

int onnx_read_graph(const void *data, size_t size, struct infer_graph *graph, struct tg_error *err)
{
    bool damaged = false;
    struct message file = {data, size, &damaged};
    if (count(file, MODEL_GRAPH) != 1)
        damaged = true;
    struct message body = first(file, MODEL_GRAPH).bytes;

    *graph = (struct infer_graph){0};
    struct onnx_model *model = tg_arena_calloc(&graph->arena, 1, sizeof *model);
    bool refused = check_weights(body, err) < 0 || read_input(graph, model, body, err) < 0 ||
                   read_outputs(graph, model, body, err) < 0;
    if (damaged)
        tg_error_set(err, EINVAL, "the file is truncated or damaged; copy it again");
    if (refused || damaged) {
        infer_graph_fini(graph);
        return -1;
    }
    model->file = tg_arena_memdup(&graph->arena, data, size);
    model->size = size;
    graph->onnx = model;
    return 0;
}
