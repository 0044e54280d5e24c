/* flexbuffer.h - reads the options of a custom operator: a FlexBuffers map that cannot be trusted.
 */
#pragma once

#include "agents/infer/tflite/flatbuffer.h"

/* The integer, float or truth value under a key, or `absent`. */
double flex_number(struct flat_vector bytes, const char *key, double absent);
