/* kind.h - what triga-worker needs to know about one kind of job.
 *
 * Arguments are the words after the kind's name, as in `triga-worker check KIND ARGS...`:
 * argv[0] is the first of them, not a program name, and argv[argc] is NULL. Relative paths in
 * them resolve in the current directory. They are borrowed, and outlive the state that load()
 * makes from them.
 *
 * An error with the code EINVAL is refused input; see error.h. One with ENODEV says that the device
 * is at fault. The caller reports errors, so a kind prints only its results and its log, on
 * standard output. */
#pragma once

#include <jansson.h>

#include "common/error.h"

/* One task of a job. Every string is borrowed. */
struct worker_task {
    const char *input_path;    /* the file to read; "" for a kind that takes none */
    const char *input_name;    /* what the user calls that file */
    const char *output_folder; /* where the task leaves its files; NULL if nobody wants them */
    const char *output_stem;   /* their path in that folder, less the extension; may be "" */

    /* Never NULL. Says that `done` of `total` units of work are finished. Call it as often as is
     * convenient: the receiver limits the rate. */
    void (*progress)(void *context, double done, double total);
    void *context;
};

/* What a job was granted. */
struct worker_grant {
    const char *device_type; /* borrowed */
    unsigned threads;
};

struct worker_kind {
    const char *name;
    const char *usage; /* for --help: the synopsis and options, ending in a newline */

    /* Decides whether a job with these arguments could run, without running it. Returns a new
     * object with at least "work" (the size of one task), "devices" (the device types that can run
     * it) and "note" (one line for the user). */
    json_t *(*check)(int argc, char **argv, struct tg_error *err);

    /* Prepares what the tasks of a job share. The state serves any number of tasks, one at a
     * time, also after one has failed. */
    void *(*load)(int argc, char **argv, const struct worker_grant *grant, struct tg_error *err);

    /* Runs one task, and returns its summary as a small new object. */
    json_t *(*run)(void *state, const struct worker_task *task, struct tg_error *err);

    void (*unload)(void *state); /* Accepts NULL. */

    /* `triga-worker KIND ARGS...`: a whole job with no cluster. On failure the program exits with
     * 2 if the code is EINVAL, and otherwise with 1. */
    int (*run_alone)(int argc, char **argv, struct tg_error *err);
};

extern const struct worker_kind worker_infer;
extern const struct worker_kind worker_train;
