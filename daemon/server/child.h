/* child.h - a program that the daemon runs and waits for, without blocking its loop. */
#pragma once

#include <stdbool.h>
#include <uv.h>

#include "common/error.h"

struct child;

/* Its strings last until `finished` returns. Up to 1 MiB of each stream is kept. */
struct child_outcome {
    int status;          /* as a shell gives it, so 128+N after signal N */
    const char *output;  /* standard output */
    const char *errors;  /* standard error */
    const char *trouble; /* NULL on success; else one line that names the program and the cause */
};

/* Only `finished` and `context` are kept after the start. */
struct child_plan {
    const char *const *argv; /* ends with NULL; a name without a slash is looked up in PATH */
    const char *const
        *variables;     /* NAME=VALUE, on top of the daemon's; ends with NULL, or is NULL */
    const char *input;  /* may be NULL */
    double timeout_s;   /* Its process group is then killed. */
    bool is_background; /* gives way to jobs for the CPU */

    /* Runs on the loop, once. The child is gone afterwards. */
    void (*finished)(void *context, const struct child_outcome *outcome);
    void *context;
};

/* It starts in the daemon's folder. Returns NULL if it cannot be started. */
struct child *child_start(uv_loop_t *loop, const struct child_plan *plan, struct tg_error *err);

/* Kills it; `finished` is not called. A child keeps the loop alive, so its owner must do this when
 * the daemon stops. Accepts NULL. */
void child_abort(struct child *child);
