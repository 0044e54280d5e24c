/* compare.h - `triga infer --compare`: the same inputs on each kind of device, side by side. */
#pragma once

#include "cli/submission.h"

/* Runs the job on each of the spec's shapes in turn, and prints a row for each. Unless the user
 * `stated` them, shapes for devices that the cluster lacks are left out. `first_input` is the
 * manifest of the first input alone, whose time is the latency. Returns the exit status, which is
 * a failure if an input failed or the outputs differ; or -1. */
int compare_devices(struct submission *submission, bool stated, char *first_input,
                    struct tg_error *err);
