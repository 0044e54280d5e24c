/* json.h - what triga adds to jansson: any bytes as a string, NAN as null, one way to print. */
#pragma once

#include <jansson.h>

/* ASCII, so that no control character of a user's reaches a terminal as itself. */
#define TG_JSON_FORMAT (JSON_ENCODE_ANY | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15))

json_t *tg_json_text(const char *text); /* NULL and "" are null; bad UTF-8 is escaped */
json_t *tg_json_real(double value);     /* NAN and the infinities are null */

/* Prints the value and a newline on standard output, and releases it. */
void tg_json_print(json_t *value);
