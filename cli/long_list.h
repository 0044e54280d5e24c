/* long_list.h - an array in a command's JSON result that may be too long to hold in memory. Its
 * elements wait in a temporary file until the result is printed. */
#pragma once

#include <stdio.h>

#include "common/error.h"
#include "common/json.h"

/* Zeroed, there is none. */
struct long_list {
    const char *key; /* borrowed; needs no escapes */
    FILE *elements;
};

int long_list_add(struct long_list *list, const char *key, const json_t *element,
                  struct tg_error *err);

/* As tg_json_print(), with the list in place of the result's value for its key, if there is a list
 * and the result has that key among others. Leaves no list. */
void long_list_print(struct long_list *list, json_t *result);
