#include "agents/infer/tflite/reader.h"

#include <inttypes.h>
#include <math.h>

#include "common/macros.h"
#include "common/units.h"

#define MEMORY_LIMIT_BYTES TG_GIB
#define STEP_LIMIT UINT64_C(1000000000000)

struct flat_vector tflite_buffer(struct flat_vector buffers, int64_t index)
{
    /* By convention buffer 0 is empty, and need not be stored. */
    if (index == 0 && buffers.count == 0)
        return (struct flat_vector){.buffer = buffers.buffer, .element_bytes = 1};

    struct flat_table table = flat_table_at(buffers, (size_t)index);
    struct flat_vector bytes = flat_vector(table, BUFFER_DATA, 1);

    /* The contents may instead follow the flatbuffer. An offset of 1 is a placeholder. */
    uint64_t offset = (uint64_t)flat_integer(table, BUFFER_OFFSET, 8, 0);
    uint64_t size = (uint64_t)flat_integer(table, BUFFER_SIZE, 8, 0);
    if (offset <= 1)
        return bytes;
    if (offset > bytes.buffer->size || size > bytes.buffer->size - offset) {
        bytes.buffer->damaged = true;
        return bytes;
    }
    bytes.at = (size_t)offset;
    bytes.count = (size_t)size;
    return bytes;
}

int tflite_spend(struct tflite_reader *reader, uint64_t bytes, uint64_t steps)
{
    reader->spent_bytes += bytes;
    reader->spent_steps += steps;
    if (reader->spent_bytes > MEMORY_LIMIT_BYTES)
        return tflite_refuse(reader, "the model's tensors take more than the limit of %s",
                             tg_size_text(MEMORY_LIMIT_BYTES).text);
    if (reader->spent_steps > STEP_LIMIT)
        return tflite_refuse(reader, "one run takes more than the limit of %.0e operations",
                             (double)STEP_LIMIT);
    return 0;
}

bool tflite_type(int64_t stated, enum infer_type *type)
{
    static const int64_t codes[] = {
        [INFER_UINT8] = TFLITE_UINT8,     [INFER_INT8] = TFLITE_INT8,
        [INFER_INT32] = TFLITE_INT32,     [INFER_INT64] = TFLITE_INT64,
        [INFER_FLOAT32] = TFLITE_FLOAT32,
    };
    for (size_t i = 0; i < TG_COUNT(codes); i++) {
        if (codes[i] == stated) {
            *type = (enum infer_type)i;
            return true;
        }
    }
    return false;
}

static int check_shape(struct tflite_reader *reader, const struct infer_shape *shape)
{
    for (int i = 0; i < shape->rank; i++)
        if (shape->dims[i] < 1)
            return tflite_refuse(reader, "a tensor has the empty or open shape %s",
                                 infer_shape_text(shape).text);
    if (infer_shape_count(shape) > INFER_ELEMENT_LIMIT)
        return tflite_refuse(reader, "a tensor is %s, over the limit of %d elements",
                             infer_shape_text(shape).text, INFER_ELEMENT_LIMIT);
    return 0;
}

/* Fills all but the size of an element, which is left at one byte. */
static int read_tensor(struct tflite_reader *reader, int64_t index, struct tflite_tensor *tensor)
{
    if ((uint64_t)index >= reader->tensors.count)
        return tflite_refuse(reader, "there is no tensor %" PRId64, index);

    struct flat_table table = flat_table_at(reader->tensors, (size_t)index);
    struct flat_table quantization = flat_table(table, TENSOR_QUANTIZATION);
    struct flat_vector dims = flat_vector(table, TENSOR_SHAPE, 4);
    if (dims.count > INFER_RANK_LIMIT)
        return tflite_refuse(reader, "tensor %" PRId64 " has %zu dimensions, over the limit of %d",
                             index, dims.count, INFER_RANK_LIMIT);
    if (flat_table(table, TENSOR_SPARSITY).at > 0)
        return tflite_refuse(reader, "tensor %" PRId64 " is sparse; convert the model without that",
                             index);

    *tensor = (struct tflite_tensor){
        .type = flat_integer(table, TENSOR_TYPE, 1, 0),
        .shape.rank = (int)dims.count,
        .scales = flat_vector(quantization, QUANTIZATION_SCALE, 4),
        .zero_points = flat_vector(quantization, QUANTIZATION_ZERO_POINT, 8),
        .elements = tflite_buffer(reader->buffers, flat_integer(table, TENSOR_BUFFER, 4, 0)),
    };
    for (size_t i = 0; i < dims.count; i++)
        tensor->shape.dims[i] = (int)flat_integer_at(dims, i);
    return 0;
}

static int check_elements(struct tflite_reader *reader, int64_t index, struct tflite_tensor *tensor)
{
    if (check_shape(reader, &tensor->shape) < 0)
        return -1;
    size_t count = infer_shape_count(&tensor->shape);
    enum infer_type type;
    size_t element_bytes = tflite_type(tensor->type, &type) ? infer_type_bytes(type) : 1;
    if (tensor->elements.count / element_bytes < count)
        return tflite_refuse(reader, "tensor %" PRId64 " is %s, but only %zu bytes are stored",
                             index, infer_shape_text(&tensor->shape).text, tensor->elements.count);
    tensor->elements.count = count;
    tensor->elements.element_bytes = element_bytes;
    return 0;
}

int tflite_constant(struct tflite_reader *reader, int64_t index, int64_t type, const char *role,
                    struct tflite_tensor *tensor)
{
    if (read_tensor(reader, index, tensor) < 0)
        return -1;
    if (tensor->type != type)
        return tflite_refuse(reader, "its %s must be %s, not %s", role, tflite_type_name(type),
                             tflite_type_name(tensor->type));
    if (tensor->elements.count == 0)
        return tflite_refuse(reader, "its %s must be stored in the model, not computed", role);
    if (check_elements(reader, index, tensor) < 0)
        return -1;
    return tflite_spend(reader, tensor->elements.count * tensor->elements.element_bytes, 0);
}

static int read_quantization(struct tflite_reader *reader, int64_t index,
                             const struct tflite_tensor *stated, struct infer_tensor *tensor)
{
    *tensor = (struct infer_tensor){.scale = 1};
    if (!tflite_type(stated->type, &tensor->type))
        return tflite_refuse(reader, "tensor %" PRId64 " is %s; quantise the whole model to 8 bits",
                             index, tflite_type_name(stated->type));
    if (!infer_type_is_byte(tensor->type))
        return 0;
    if (stated->scales.count != 1 || stated->zero_points.count != 1)
        return tflite_refuse(reader, "tensor %" PRId64 " needs one scale and one zero point",
                             index);

    int64_t zero_point = flat_integer_at(stated->zero_points, 0);
    tensor->scale = flat_float_at(stated->scales, 0);
    tensor->zero_point = (int32_t)zero_point;
    if (!isfinite(tensor->scale) || tensor->scale <= 0)
        return tflite_refuse(reader, "tensor %" PRId64 " has the scale %g", index, tensor->scale);
    if (zero_point < infer_type_min(tensor->type) || zero_point > infer_type_max(tensor->type))
        return tflite_refuse(reader, "tensor %" PRId64 " has a zero point that is no %s", index,
                             infer_type_name(tensor->type));
    return 0;
}

int tflite_describe(struct tflite_reader *reader, int64_t index, struct infer_tensor *tensor)
{
    struct tflite_tensor stated;
    if (read_tensor(reader, index, &stated) < 0)
        return -1;
    return read_quantization(reader, index, &stated, tensor);
}

struct infer_tensor *tflite_temporary(struct tflite_reader *reader, const struct infer_tensor *like,
                                      const struct infer_shape *shape)
{
    struct infer_tensor tensor = *like;
    tensor.id = reader->graph->tensor_count++;
    tensor.shape = *shape;
    tensor.constant = NULL;
    if (check_shape(reader, shape) < 0 || tflite_spend(reader, infer_tensor_bytes(&tensor), 0) < 0)
        return NULL;
    return tg_arena_memdup(&reader->graph->arena, &tensor, sizeof tensor);
}

static struct infer_tensor *add_tensor(struct tflite_reader *reader, int64_t index,
                                       const struct tflite_tensor *stated)
{
    struct infer_tensor like;
    if (read_quantization(reader, index, stated, &like) < 0)
        return NULL;
    struct infer_tensor *added = tflite_temporary(reader, &like, &stated->shape);
    reader->known[index] = added;
    return added;
}

const struct infer_tensor *tflite_use(struct tflite_reader *reader, int64_t index)
{
    struct tflite_tensor stated;
    if (read_tensor(reader, index, &stated) < 0)
        return NULL;
    if (reader->known[index])
        return reader->known[index];
    if (stated.elements.count == 0) {
        tg_error_set(reader->err, EINVAL, "tensor %" PRId64 " is read before it is written", index);
        return NULL;
    }

    struct infer_tensor *tensor = add_tensor(reader, index, &stated);
    if (!tensor || check_elements(reader, index, &stated) < 0)
        return NULL;
    tensor->constant = tg_arena_memdup(&reader->graph->arena, flat_bytes(stated.elements),
                                       infer_tensor_bytes(tensor));
    return tensor;
}

struct infer_tensor *tflite_define(struct tflite_reader *reader, int64_t index,
                                   const struct infer_shape *shape)
{
    struct tflite_tensor stated;
    if (read_tensor(reader, index, &stated) < 0)
        return NULL;
    if (reader->known[index]) {
        tg_error_set(reader->err, EINVAL, "tensor %" PRId64 " is written twice", index);
        return NULL;
    }
    if (shape)
        stated.shape = *shape;
    return add_tensor(reader, index, &stated);
}
