/* json.h - what triga adds to jansson: any bytes as a string, NAN as null, one way to print. */
#pragma once

#include <jansson.h>

json_t *tg_json_text(const char *text); /* NULL and "" are null; bad UTF-8 is escaped */
json_t *tg_json_real(double value);     /* NAN and the infinities are null */

/* Prints the value and a newline on standard output, and releases it. */
void tg_json_print(json_t *value);
