/* infer_session.h - a model loaded on a back end, and the steps from an input file to a result. */
#pragma once

#include "agents/infer/backend.h"
#include "agents/worker/infer_options.h"
#include "agents/worker/kind.h"

struct infer_session {
    struct infer_model *model;
    const struct infer_backend *backend;
    void *engine;
    unsigned threads;
    size_t top;
};

struct infer_session *infer_session_create(const struct infer_options *options,
                                           struct tg_error *err);
void infer_session_destroy(struct infer_session *session); /* Accepts NULL. */

/* Reads the input and fills the elements of the model's. Any thread may call it. */
int infer_session_decode(const struct infer_session *session, const struct worker_input *input,
                         void *elements, struct tg_error *err);

/* Fails with ENODEV if the device is at fault. */
int infer_session_run(struct infer_session *session, const struct infer_frame *frames, size_t count,
                      struct tg_error *err);

/* For a frame of the latest run: gives the range its outputs as files, and returns a new
 * {"top": [{"class", "label", "score"}]} with whatever the device measured. */
json_t *infer_session_conclude(const struct infer_session *session, void *const *outputs,
                               const char *stem, const struct worker_range *range,
                               struct tg_error *err);

/* Prints a summary as one line that is safe for a terminal. */
void infer_session_print(const struct infer_session *session, const char *input_name,
                         const json_t *summary);
