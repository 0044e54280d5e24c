/* support.h - the names of a model's operators, and whether all of them can run. Private to this
 * folder. */
#pragma once

#include "agents/infer/tflite/reader.h"

enum {
    TFLITE_CUSTOM_NAME_BYTES = 64 /* that a message shows */
};

struct tflite_name {
    char text[TFLITE_CUSTOM_NAME_BYTES + 32];
};

/* As in the table of operators.c: "CONV_2D", or "NAME (custom)". */
struct tflite_name tflite_name_operator(const struct tflite_reader *reader, size_t index);

/* Gives all the causes that need another conversion at once, so that one is enough. */
int tflite_check_support(struct tflite_reader *reader);
