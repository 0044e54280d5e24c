/* spec.h - the form in which options describe a device: WORD[:KEY[=VALUE],...]. Spaces around each
 * part are ignored. Both calls cut the text up in place. */
#pragma once

#include "common/error.h"

/* Returns the word, and leaves *text at the keys, or NULL if there are none. */
char *spec_take_word(char **text);

/* The value is "" for a key that has none. */
typedef int spec_key_handler(void *context, const char *key, char *value, struct tg_error *err);

/* Accepts NULL. An error is prefixed with its key. */
int spec_take_keys(char *text, spec_key_handler *take, void *context, struct tg_error *err);
