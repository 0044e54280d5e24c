/* worker.h - asking triga-worker about an infer or train job before it is submitted, so that this
 * program needs to know nothing of models and environments. */
#pragma once

#include "cli/submission.h"

/* Runs `triga-worker check` on the spec's arguments as its tasks will see them, and prints its
 * note. Sets the spec's work, and its shapes to those that can run it: a stated one that cannot is
 * dropped with a warning, and it is an error if none is left. A refusal has the code EINVAL.
 * If the answer has "files", the job runs the user's code, and they join its inputs. If it has
 * "checkpoints", the job takes them, unless it must not run twice.
 * It adds the roles of a job that is a gang, which submission_check() has then yet to see.
 * Returns how many result files an input has, or -1. */
int worker_check(struct submission *submission, struct tg_error *err);

/* The type of device that the text of a shape names, in lower case; "cpu" if it names none. */
const char *worker_device_of_shape(const char *shape, struct tg_arena *arena);
