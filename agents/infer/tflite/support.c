#include "agents/infer/tflite/support.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "agents/infer/tflite/lower.h"
#include "common/buffer.h"
#include "common/macros.h"

enum {
    LIST_BYTES = 600 /* so that a message has room to go on after a list */
};

/* The types that a model has where it was not quantised to 8 bits. */
static const int64_t wide_types[] = {TFLITE_FLOAT32, TFLITE_FLOAT16, TFLITE_INT16};

/* Lists of operators, as " A, B,". */
struct misfits {
    struct tg_buffer unsupported;
    struct tg_buffer unquantised[TG_COUNT(wide_types)];
};

struct tflite_name tflite_name_operator(const struct tflite_reader *reader, size_t index)
{
    int64_t entry = flat_integer(flat_table_at(reader->operators, index), OPERATOR_CODE, 4, 0);
    struct flat_table table = flat_table_at(reader->codes, (size_t)entry);
    struct flat_vector custom = flat_vector(table, CODE_CUSTOM, 1);

    /* Old files have only the one-byte field, which stops at 127. */
    int64_t short_code = flat_integer(table, CODE_SHORT_BUILTIN, 1, 0);
    int64_t long_code = flat_integer(table, CODE_BUILTIN, 4, 0);
    int64_t code = TG_MAX(short_code, long_code);
    const char *builtin = tflite_operator_name(code);

    struct tflite_name name;
    if (!builtin)
        snprintf(name.text, sizeof name.text, "operator number %" PRId64, code);
    else if (strcmp(builtin, "CUSTOM") == 0)
        snprintf(name.text, sizeof name.text, "%.*s (custom)",
                 (int)TG_MIN(custom.count, TFLITE_CUSTOM_NAME_BYTES),
                 (const char *)flat_bytes(custom));
    else
        snprintf(name.text, sizeof name.text, "%s", builtin);
    return name;
}

static void add_once(struct tg_buffer *list, const char *name)
{
    char *item = tg_format(" %s,", name);
    if (!strstr(tg_buffer_text(list), item) && list->size <= LIST_BYTES)
        tg_buffer_printf(list, "%s%s", item, list->size + strlen(item) > LIST_BYTES ? " ...," : "");
    free(item);
}

/* Quantising helps only where the operator would then be supported. */
static void note_wrong_type(struct misfits *misfits, const struct lower_rule *rule, int64_t type)
{
    for (size_t i = 0; i < TG_COUNT(wide_types); i++) {
        if (type == wide_types[i] && lower_takes(rule, INFER_INT8)) {
            add_once(&misfits->unquantised[i], rule->name);
            return;
        }
    }
    char *form = tg_format("%s on %s", rule->name, tflite_type_name(type));
    add_once(&misfits->unsupported, form);
    free(form);
}

static void check_operator(const struct tflite_reader *reader, size_t index,
                           struct misfits *misfits)
{
    struct tflite_name name = tflite_name_operator(reader, index);
    const struct lower_rule *rule = lower_find_rule(name.text);
    if (!rule) {
        add_once(&misfits->unsupported, name.text);
        return;
    }
    struct flat_vector inputs =
        flat_vector(flat_table_at(reader->operators, index), OPERATOR_INPUTS, 4);
    if (rule->first_input >= inputs.count)
        return;
    size_t data = (size_t)flat_integer_at(inputs, rule->first_input);
    int64_t stated = flat_integer(flat_table_at(reader->tensors, data), TENSOR_TYPE, 1, 0);
    enum infer_type type;
    if (!tflite_type(stated, &type) || !lower_takes(rule, type))
        note_wrong_type(misfits, rule, stated);
}

static void explain_unsupported(const struct tg_buffer *list, struct tg_buffer *causes)
{
    if (list->size > 0)
        tg_buffer_printf(causes, "; unsupported operators:%.*s", (int)list->size - 1, list->data);
    if (strstr(tg_buffer_text(list), "edgetpu-custom-op"))
        tg_buffer_printf(causes, "; use the model as it was before the Edge TPU compiler");
}

static void explain_unquantised(const struct tg_buffer *lists, struct tg_buffer *causes)
{
    size_t before = causes->size;
    for (size_t i = 0; i < TG_COUNT(wide_types); i++)
        if (lists[i].size > 0)
            tg_buffer_printf(causes, "; the input is %s for%.*s", tflite_type_name(wide_types[i]),
                             (int)lists[i].size - 1, lists[i].data);
    if (causes->size > before)
        tg_buffer_printf(causes, "; quantise the whole model to int8 or uint8, activations too");
}

int tflite_check_support(struct tflite_reader *reader)
{
    struct misfits misfits = {0};
    for (size_t i = 0; i < reader->operators.count; i++)
        check_operator(reader, i, &misfits);

    struct tg_buffer causes = {0};
    explain_unsupported(&misfits.unsupported, &causes);
    explain_unquantised(misfits.unquantised, &causes);
    if (causes.size > 0)
        tg_buffer_printf(&causes, "; a model in ONNX format runs on CPUs without these limits");
    if (reader->inputs.count != 1)
        tg_buffer_printf(&causes, "; it has %zu inputs rather than one", reader->inputs.count);
    int status = causes.size > 0 ? tflite_refuse(reader, "%s", causes.data + strlen("; ")) : 0;

    tg_buffer_fini(&causes);
    tg_buffer_fini(&misfits.unsupported);
    for (size_t i = 0; i < TG_COUNT(wide_types); i++)
        tg_buffer_fini(&misfits.unquantised[i]);
    return status;
}
