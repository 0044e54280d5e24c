#include "proto/summary.h"

bool summary_describe_classes(struct tg_buffer *line, const json_t *summary)
{
    const json_t *top = json_object_get(summary, "top");
    for (size_t i = 0; i < json_array_size(top); i++) {
        const json_t *entry = json_array_get(top, i);
        const char *label = json_string_value(json_object_get(entry, "label"));
        tg_buffer_printf(line, "%s", i > 0 ? "; " : "");
        if (label && *label)
            tg_buffer_printf(line, "%s", label);
        else
            tg_buffer_printf(line, "class %" JSON_INTEGER_FORMAT,
                             json_integer_value(json_object_get(entry, "class")));
        tg_buffer_printf(line, " (%.2f)", json_number_value(json_object_get(entry, "score")));
    }
    return json_array_size(top) > 0;
}
