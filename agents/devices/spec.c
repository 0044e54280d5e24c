#include "agents/devices/spec.h"

#include <ctype.h>
#include <string.h>

static char *trim(char *text)
{
    text += strspn(text, " \t\r\n");
    for (char *end = text + strlen(text); end > text && isspace((unsigned char)end[-1]);)
        *--end = '\0';
    return text;
}

char *spec_take_word(char **text)
{
    return trim(strsep(text, ":"));
}

int spec_take_keys(char *text, spec_key_handler *take, void *context, struct tg_error *err)
{
    while (text) {
        char *value = strsep(&text, ",");
        const char *key = trim(strsep(&value, "="));
        if ((key[0] || value) && take(context, key, value ? trim(value) : "", err) < 0)
            return tg_fail_within(err, "%s", key);
    }
    return 0;
}
