/* script.h - submitting a script that was written for Slurm's sbatch. */
#pragma once

#include "cli/submission.h"

/* Returns 0, having done nothing, unless the path is a script with #SBATCH lines. Otherwise it
 * applies those and the overrides, names the lines that it ignores, and returns 1. The caller then
 * adds the path and the script's arguments. */
int script_take(struct submission *submission, const char *path,
                const struct job_settings *overrides, struct tg_error *err);
