/* worker.h - asking triga-worker about an infer or train job before it is submitted, so that this
 * program needs to know nothing of models and environments. */
#pragma once

#include "cli/submission.h"

/* Runs `triga-worker check` on the spec's arguments as its tasks will see them, and prints its
 * note. Sets the spec's work, and its shapes as in shapes.h. A refusal has the code EINVAL.
 * If the answer has "files", the job runs the user's code, and they join its inputs. If it has
 * "checkpoints", the job takes them, unless it must not run twice.
 * It adds the roles of a job that is a gang, which submission_check() has then yet to see.
 * Returns how many result files an input has, or -1. */
int worker_check(struct submission *submission, struct tg_error *err);
