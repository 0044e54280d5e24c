#include "agents/infer/tflite/writer.h"

#include "agents/infer/tflite/schema.h"

/* The numbers of the schema's BuiltinOperator and BuiltinOptions, and the version that took int8.
 * Each of these option tables has the one field that is written as its first. */
static const struct {
    uint32_t code;
    uint32_t options_type;
    uint32_t version;
} operators[] = {
    [TFLITE_ADD] = {0, 11, 2},
    [TFLITE_ARG_MAX] = {56, 40, 2},
    [TFLITE_CONCATENATION] = {2, 10, 1},
    [TFLITE_DEQUANTIZE] = {6, 0, 2},
    [TFLITE_FULLY_CONNECTED] = {9, 8, 4},
    [TFLITE_MAXIMUM] = {55, 0, 2},
    [TFLITE_MINIMUM] = {57, 0, 2},
    [TFLITE_MUL] = {18, 21, 2},
    [TFLITE_QUANTIZE] = {114, 0, 1},
};

void tflite_writer_fini(struct tflite_writer *writer)
{
    TG_ARRAY_FREE(&writer->outputs);
    TG_ARRAY_FREE(&writer->tensors);
    TG_ARRAY_FREE(&writer->buffers);
    TG_ARRAY_FREE(&writer->operators);
    TG_ARRAY_FREE(&writer->codes);
    TG_ARRAY_FREE(&writer->kinds);
    tg_arena_fini(&writer->arena);
}

/* Tensors that are not constant name buffer 0, which is empty. */
static uint32_t add_buffer(struct tflite_writer *writer, const struct tflite_new_tensor *tensor)
{
    struct tg_arena *arena = &writer->arena;
    if (writer->buffers.count == 0)
        TG_PUSH(&writer->buffers, FLAT_NEW_TABLE(arena, {0}));
    if (!tensor->constant)
        return 0;
    struct flat_value data = flat_new_vector(arena, tensor->constant, tensor->constant_bytes, 1);
    TG_PUSH(&writer->buffers, FLAT_NEW_TABLE(arena, [BUFFER_DATA] = data));
    return (uint32_t)writer->buffers.count - 1;
}

static struct flat_value quantization_of(const struct tflite_new_tensor *tensor,
                                         struct tg_arena *arena)
{
    if (tensor->scale == 0)
        return (struct flat_value){0};
    struct flat_value scale = flat_new_vector(arena, &tensor->scale, 1, sizeof(float));
    struct flat_value zero_point = flat_new_vector(arena, &tensor->zero_point, 1, sizeof(int64_t));
    return FLAT_NEW_TABLE(
        arena, [QUANTIZATION_SCALE] = scale, [QUANTIZATION_ZERO_POINT] = zero_point);
}

int32_t tflite_write_tensor(struct tflite_writer *writer, const struct tflite_new_tensor *tensor)
{
    struct tg_arena *arena = &writer->arena;
    int32_t index = (int32_t)writer->tensors.count;
    const char *name = tensor->name ? tensor->name : tg_arena_format(arena, "t%d", index);
    struct flat_value fields[] = {
        [TENSOR_SHAPE] = flat_new_vector(arena, tensor->dims, tensor->rank, sizeof(int32_t)),
        [TENSOR_TYPE] = flat_new_scalar((uint32_t)tensor->type),
        [TENSOR_BUFFER] = flat_new_scalar(add_buffer(writer, tensor)),
        [TENSOR_NAME] = flat_new_string(arena, name),
        [TENSOR_QUANTIZATION] = quantization_of(tensor, arena),
    };
    TG_PUSH(&writer->tensors, flat_new_table(arena, fields, TG_COUNT(fields)));
    return index;
}

static uint32_t index_of_code(struct tflite_writer *writer, enum tflite_new_operator kind)
{
    for (uint32_t i = 0; i < writer->kinds.count; i++) {
        if (writer->kinds.items[i] == kind)
            return i;
    }
    struct flat_value fields[] = {
        [CODE_SHORT_BUILTIN] = flat_new_scalar(operators[kind].code),
        [CODE_VERSION] = flat_new_scalar(operators[kind].version),
        [CODE_BUILTIN] = flat_new_scalar(operators[kind].code),
    };
    TG_PUSH(&writer->codes, flat_new_table(&writer->arena, fields, TG_COUNT(fields)));
    TG_PUSH(&writer->kinds, kind);
    return (uint32_t)writer->kinds.count - 1;
}

void tflite_write_operator(struct tflite_writer *writer, enum tflite_new_operator kind,
                           const int32_t *inputs, size_t input_count, int32_t output, int option)
{
    struct tg_arena *arena = &writer->arena;
    struct flat_value fields[] = {
        [OPERATOR_CODE] = flat_new_scalar(index_of_code(writer, kind)),
        [OPERATOR_INPUTS] = flat_new_vector(arena, inputs, input_count, sizeof *inputs),
        [OPERATOR_OUTPUTS] = flat_new_vector(arena, &output, 1, sizeof output),
        [OPERATOR_OPTIONS_TYPE] = flat_new_scalar(operators[kind].options_type),
        [OPERATOR_OPTIONS] = {0},
    };
    if (operators[kind].options_type != 0)
        fields[OPERATOR_OPTIONS] = FLAT_NEW_TABLE(arena, flat_new_scalar((uint32_t)option));
    TG_PUSH(&writer->operators, flat_new_table(arena, fields, TG_COUNT(fields)));
}

void tflite_write_output(struct tflite_writer *writer, int32_t tensor)
{
    TG_PUSH(&writer->outputs, tensor);
}

void tflite_write_model(struct tflite_writer *writer, const char *description,
                        struct tg_buffer *file)
{
    struct tg_arena *arena = &writer->arena;
    struct flat_value graph[] = {
        [SUBGRAPH_TENSORS] = flat_new_list(arena, writer->tensors.items, writer->tensors.count),
        [SUBGRAPH_INPUTS] = flat_new_vector(arena, &writer->input, 1, sizeof(int32_t)),
        [SUBGRAPH_OUTPUTS] =
            flat_new_vector(arena, writer->outputs.items, writer->outputs.count, sizeof(int32_t)),
        [SUBGRAPH_OPERATORS] =
            flat_new_list(arena, writer->operators.items, writer->operators.count),
    };
    struct flat_value subgraph = flat_new_table(arena, graph, TG_COUNT(graph));
    struct flat_value model[] = {
        [MODEL_VERSION] = flat_new_scalar(TFLITE_SCHEMA_VERSION),
        [MODEL_OPERATOR_CODES] = flat_new_list(arena, writer->codes.items, writer->codes.count),
        [MODEL_SUBGRAPHS] = flat_new_list(arena, &subgraph, 1),
        [MODEL_DESCRIPTION] = flat_new_string(arena, description),
        [MODEL_BUFFERS] = flat_new_list(arena, writer->buffers.items, writer->buffers.count),
    };
    flat_write(flat_new_table(arena, model, TG_COUNT(model)), "TFL3", file);
}
