/* tensor_model.h - a model on a device, asked about one input at a time, as a control loop does. */
#pragma once

#include "agents/worker/infer_session.h"

struct tensor_model {
    struct infer_session *session;
    const struct infer_graph *graph;
    void *input;    /* Fill in its elements, ... */
    void **outputs; /* ... and a run fills in those of each output. */
    struct tg_arena arena;
};

/* The type of device and the back end may be NULL. */
struct tensor_model *tensor_model_create(const char *path, const char *device_type,
                                         const char *backend, struct tg_error *err);
void tensor_model_destroy(struct tensor_model *model); /* Accepts NULL. */

int tensor_model_run(struct tensor_model *model, struct tg_error *err);
