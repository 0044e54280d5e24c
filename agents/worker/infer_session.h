/* infer_session.h - a model loaded on a back end, which turns input files into results. */
#pragma once

#include "agents/worker/infer_options.h"
#include "agents/worker/kind.h"

struct infer_session;

struct infer_session *infer_session_create(const struct infer_options *options,
                                           struct tg_error *err);
void infer_session_destroy(struct infer_session *session); /* Accepts NULL. */

const struct infer_model *infer_session_model(const struct infer_session *session);

/* Runs one input and writes its outputs. Returns a new {"top": [{"class", "label", "score"}]}.
 * The error names the input. */
json_t *infer_session_run(struct infer_session *session, const struct worker_task *task,
                          struct tg_error *err);

/* Prints the summary of a run as one line that is safe for a terminal. */
void infer_session_print(const struct infer_session *session, const char *input_name,
                         const json_t *summary);
