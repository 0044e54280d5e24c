/* sbatch.h - the #SBATCH lines of a script, as triga's options. It all lives in the arena. */
#pragma once

#include <stdbool.h>

#include "common/arena.h"
#include "common/error.h"

/* One of triga's options. */
struct sbatch_option {
    const char *name;
    const char *value; /* NULL for a switch */
    size_t line;
};

struct sbatch {
    size_t n_options;
    struct sbatch_option *options;
    size_t n_ignored;
    const char **ignored; /* such as "--partition (line 3)" */
    size_t n_advice;
    const char **advice; /* sentences */
};

/* True if a line starts with #SBATCH before the first command. */
bool sbatch_is_script(const char *text);

/* Lines must end with LF alone. An error starts with "line N". */
int sbatch_read(struct sbatch *sbatch, const char *text, struct tg_arena *arena,
                struct tg_error *err);
