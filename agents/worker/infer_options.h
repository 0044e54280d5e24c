/* infer_options.h - the arguments of an inference job. */
#pragma once

#include "agents/infer/backend.h"
#include "agents/infer/model.h"
#include "agents/worker/kind.h"

/* Strings are borrowed from the arguments. */
struct infer_options {
    struct infer_model_options model;
    uint32_t top;
    const char *backend; /* NULL for the best on the device */
    enum infer_input_layer input_layer;
    struct worker_grant grant;

    /* Only without a cluster. */
    char **inputs;
    size_t input_count;
    const char *out;
    bool json;
};

/* The model is --model, or else the first word that is no option. */
int infer_options_parse(struct infer_options *options, int argc, char **argv, struct tg_error *err);

int infer_parse_input_layer(const char *text, enum infer_input_layer *where, struct tg_error *err);
