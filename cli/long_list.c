#include "cli/long_list.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

int long_list_add(struct long_list *list, const char *key, const json_t *element,
                  struct tg_error *err)
{
    const char *separator = list->elements ? "," : "";
    if (!list->elements)
        *list = (struct long_list){key, tmpfile()};
    char *text = json_dumps(element, TG_JSON_FORMAT);
    bool is_kept = list->elements && fprintf(list->elements, "%s\n    %s", separator, text) > 0 &&
                   fflush(list->elements) == 0;
    free(text);
    return is_kept ? 0 : tg_fail_errno(err, "cannot keep the %s in a temporary file", key);
}

static void print_elements(FILE *elements)
{
    char block[BUFSIZ];
    fseek(elements, 0, SEEK_SET);
    for (size_t got = sizeof block; got == sizeof block;) {
        got = fread(block, 1, sizeof block, elements);
        fwrite(block, 1, got, stdout);
    }
}

void long_list_print(struct long_list *list, json_t *result)
{
    if (list->elements && json_object_del(result, list->key) == 0) {
        char *text = json_dumps(result, TG_JSON_FORMAT | JSON_INDENT(2));
        printf("%.*s,\n  \"%s\": [", (int)(strlen(text) - strlen("\n}")), text, list->key);
        print_elements(list->elements);
        puts("\n  ]\n}");
        free(text);
        json_decref(result);
    } else {
        tg_json_print(result);
    }
    if (list->elements)
        fclose(list->elements);
    *list = (struct long_list){0};
}
