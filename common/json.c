#include "common/json.h"

#include <math.h>

#include "common/text.h"

json_t *tg_json_text(const char *text)
{
    if (!text || !*text)
        return json_null();
    char *valid = tg_text_utf8(text);
    json_t *value = json_string(valid);
    free(valid);
    return value;
}

json_t *tg_json_real(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

void tg_json_print(json_t *value)
{
    json_dumpf(value, stdout, TG_JSON_FORMAT | JSON_INDENT(2));
    putchar('\n');
    json_decref(value);
}
