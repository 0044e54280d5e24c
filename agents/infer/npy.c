#include "agents/infer/npy.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "common/alloc.h"
#include "common/text.h"

#define MAGIC "\x93NUMPY"

enum {
    MAGIC_BYTES = 6,
    LENGTH_AT = 8,
    ALIGNMENT_BYTES = 64,
};

struct header {
    char type[32]; /* as NumPy names it: "uint8" */
    bool big_endian;
    bool fortran_order;
    struct infer_shape shape;
    size_t bytes; /* before the elements */
};

bool npy_recognises(const void *data, size_t size)
{
    return size >= MAGIC_BYTES && memcmp(data, MAGIC, MAGIC_BYTES) == 0;
}

/* The header is a Python dictionary. Returns where a key's value starts, or "". */
static const char *value_of(const char *dictionary, const char *key)
{
    const char *found = strstr(dictionary, key);
    const char *colon = found ? strchr(found, ':') : NULL;
    return colon ? colon + 1 + strspn(colon + 1, " ") : "";
}

/* From a quoted code such as '<f4': the byte order, the kind and the size. */
static void parse_type(const char *text, struct header *header)
{
    static const char kinds[] = "uifc";
    static const char *const names[] = {"uint", "int", "float", "complex"};

    header->big_endian = *text && text[1] == '>';
    text += strspn(text, "'\"<>|=");
    const char *kind = *text ? strchr(kinds, *text) : NULL;
    long bytes = kind ? strtol(text + 1, NULL, 10) : 0;
    if (kind && bytes > 0 && bytes <= 32)
        snprintf(header->type, sizeof header->type, "%s%ld", names[kind - kinds], 8 * bytes);
    else
        snprintf(header->type, sizeof header->type, "%s", *text == 'b' ? "bool" : "non-numeric");
}

static int parse_shape(const char *text, struct infer_shape *shape, struct tg_error *err)
{
    if (*text++ != '(')
        return tg_fail(err, EINVAL, "its .npy header gives no shape");
    for (*shape = (struct infer_shape){0}; *text != ')'; text += strspn(text, "L, ")) {
        char *end;
        long long size = strtoll(text, &end, 10);
        if (end == text || size < 0 || size > INT32_MAX)
            return tg_fail(err, EINVAL, "the shape in its .npy header is damaged");
        if (shape->rank == INFER_RANK_LIMIT)
            return tg_fail(err, EINVAL, "it has more than %d dimensions", INFER_RANK_LIMIT);
        shape->dims[shape->rank++] = (int)size;
        text = end;
    }
    return 0;
}

static int parse_header(const uint8_t *data, size_t size, struct header *header,
                        struct tg_error *err)
{
    if (!npy_recognises(data, size) || size < LENGTH_AT + 4)
        return tg_fail(err, EINVAL, "it is truncated within its .npy header");
    int version = data[MAGIC_BYTES];
    if (version < 1 || version > 3)
        return tg_fail(err, EINVAL, "it has the unknown .npy version %d", version);

    size_t start = LENGTH_AT + (version == 1 ? 2 : 4);
    size_t length = 0;
    for (size_t i = start; i-- > LENGTH_AT;)
        length = length << 8 | data[i];
    if (length > size - start)
        return tg_fail(err, EINVAL, "it is truncated within its .npy header");

    char *dictionary = tg_memdup(data + start, length);
    header->bytes = start + length;
    header->fortran_order = tg_text_starts_with(value_of(dictionary, "fortran_order"), "True");
    parse_type(value_of(dictionary, "descr"), header);
    int status = parse_shape(value_of(dictionary, "shape"), &header->shape, err);
    free(dictionary);
    return status;
}

static bool shape_fits(const struct infer_shape *given, const struct infer_shape *wanted)
{
    struct infer_shape batched = {.rank = given->rank + 1, .dims = {1}};
    if (given->rank >= wanted->rank)
        return infer_shape_equal(given, wanted);
    memcpy(&batched.dims[1], given->dims, (size_t)given->rank * sizeof *given->dims);
    return infer_shape_equal(&batched, wanted);
}

static void copy_from_fortran_order(const uint8_t *stored, const struct infer_shape *shape,
                                    size_t element_bytes, uint8_t *elements)
{
    size_t count = infer_shape_count(shape);
    for (size_t i = 0; i < count; i++) {
        size_t rest = i;
        size_t index = 0;
        for (int axis = 0; axis < shape->rank; axis++) {
            size_t size = (size_t)shape->dims[axis];
            index = index * size + rest % size;
            rest /= size;
        }
        memcpy(elements + index * element_bytes, stored + i * element_bytes, element_bytes);
    }
}

static void swap_bytes(uint8_t *element, size_t count, size_t element_bytes)
{
    for (; count > 0; count--, element += element_bytes) {
        for (size_t low = 0, high = element_bytes - 1; low < high; low++, high--) {
            uint8_t byte = element[low];
            element[low] = element[high];
            element[high] = byte;
        }
    }
}

int npy_decode(const void *data, size_t size, const struct infer_tensor *tensor, void *elements,
               struct tg_error *err)
{
    struct header header;
    const char *type = infer_type_name(tensor->type);
    if (parse_header(data, size, &header, err) < 0)
        return -1;
    if (!shape_fits(&header.shape, &tensor->shape))
        return tg_fail(err, EINVAL, "its shape is %s (%s), but the model takes %s (%s)",
                       infer_shape_text(&header.shape).text, header.type,
                       infer_shape_text(&tensor->shape).text, type);
    if (strcmp(header.type, type) != 0 && !infer_type_is_byte(tensor->type))
        return tg_fail(err, EINVAL, "its type is %s, but the model takes %s", header.type, type);
    if (strcmp(header.type, type) != 0)
        return tg_fail(err, EINVAL,
                       "its type is %s, but the model takes %s, with scale %.9g and zero point %d",
                       header.type, type, tensor->scale, tensor->zero_point);

    const uint8_t *stored = (const uint8_t *)data + header.bytes;
    size_t count = infer_shape_count(&tensor->shape);
    size_t element_bytes = infer_type_bytes(tensor->type);
    size_t stored_count = (size - header.bytes) / element_bytes;
    if (stored_count < count)
        return tg_fail(err, EINVAL, "it is truncated: it holds %zu of its %zu elements",
                       stored_count, count);
    if (header.fortran_order)
        copy_from_fortran_order(stored, &header.shape, element_bytes, elements);
    else
        memcpy(elements, stored, count * element_bytes);
    if (header.big_endian)
        swap_bytes(elements, count, element_bytes);
    return 0;
}

void npy_encode(struct tg_buffer *out, const struct infer_tensor *tensor, const void *elements)
{
    const struct infer_shape *shape = &tensor->shape;
    struct tg_buffer text = {0};
    size_t element_bytes = infer_type_bytes(tensor->type);
    tg_buffer_printf(&text, "{'descr': '%c%c%zu', 'fortran_order': False, 'shape': (",
                     element_bytes > 1 ? '<' : '|', infer_type_name(tensor->type)[0],
                     element_bytes);
    for (int i = 0; i < shape->rank; i++)
        tg_buffer_printf(&text, "%s%d", i > 0 ? ", " : "", shape->dims[i]);
    tg_buffer_printf(&text, "%s), }", shape->rank == 1 ? "," : "");

    /* Spaces and a newline bring the elements to an aligned offset. */
    while ((LENGTH_AT + 2 + text.size + 1) % ALIGNMENT_BYTES != 0)
        tg_buffer_append(&text, " ", 1);
    tg_buffer_append(&text, "\n", 1);

    uint8_t version_and_length[] = {1, 0, (uint8_t)text.size, (uint8_t)(text.size >> 8)};
    tg_buffer_append(out, MAGIC, MAGIC_BYTES);
    tg_buffer_append(out, version_and_length, sizeof version_and_length);
    tg_buffer_append(out, text.data, text.size);
    tg_buffer_append(out, elements, infer_tensor_bytes(tensor));
    tg_buffer_fini(&text);
}
