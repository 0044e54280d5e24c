/* environment.h - which of the submitter's variables go with a job. The rest stay behind, since
 * they often hold secrets. A variable that is passed twice keeps its later value. */
#pragma once

#include "common/arena.h"
#include "proto/job.pb-c.h"

/* What it takes to find the same programs and libraries, and the locale. */
void environment_pass_defaults(Triga__JobSpec *spec, struct tg_arena *arena);

/* NAME=VALUE, NAME, or a pattern such as WANDB_*. The text is borrowed. Returns how many variables
 * that passed, or -1. */
int environment_pass(Triga__JobSpec *spec, const char *text, struct tg_arena *arena,
                     struct tg_error *err);
