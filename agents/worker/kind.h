/* kind.h - what triga-worker needs to know about one kind of job.
 *
 * Arguments are as main() gets them, with the kind's name for argv[0], and may be reordered.
 * Relative paths in them resolve in the current directory. They are borrowed, and outlive the state
 * that load() makes from them.
 *
 * An error with the code EINVAL is refused input; see error.h. One with ENODEV says that the device
 * is at fault. The caller reports errors, so a kind prints only its results and its log, on
 * standard output. */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

#include "common/error.h"

/* A point of one of a task's curves. One that is not finite is left out. */
struct worker_value {
    const char *name;
    double value;
};

struct worker_progress {
    double done;   /* units of work, which are also the values' step */
    double budget; /* It may end sooner. */
    const struct worker_value *values;
    size_t value_count;
};

/* A task's place in its gang, as in proto/job.proto. Every string is borrowed. */
struct worker_member {
    uint32_t rank;
    uint32_t max_size;
    const char *host;
    uint16_t port;
    int listener; /* a socket at that port, for rank 0 to take over; or -1 */
    const char *secret;
};

/* A task that has no input of its own. Every string is borrowed. */
struct worker_task {
    const char *output_folder; /* where the task leaves its files; NULL if nobody wants them */

    /* NULL unless the job takes checkpoints. Then the task starts from the one there, if any, and
     * once eviction_is_due() it saves there and fails with ECANCELED. */
    const char *checkpoint_folder;

    const struct worker_member *member; /* NULL unless the job is a gang */

    /* Never NULL. Call it for each point of the curves; the receiver thins them. */
    void (*progress)(void *context, const struct worker_progress *progress);
    void *context;
};

#define WORKER_WHOLE_FILE UINT64_MAX

/* Every string is borrowed. */
struct worker_input {
    const char *path;
    uint64_t offset;
    uint64_t size_bytes; /* or WORKER_WHOLE_FILE */
    const char *name;    /* what the user calls it */
    const char *stem;    /* what its outputs are named after */
};

/* How the task of one input ended. All of it is borrowed. */
struct worker_end {
    size_t index;
    json_t *summary; /* NULL if it failed */
    const struct tg_error *failure;
    double runtime_s; /* its share */
    bool more;        /* Another end follows. */
};

/* Tasks that each have an input. Their ends come in order, on the caller's thread, and stop early
 * only after a fault of the device or past `hand_back_at_s`. There is always a first. */
struct worker_range {
    size_t count;
    double hand_back_at_s; /* on the monotonic clock */

    /* Any thread may call this one. */
    struct worker_input (*input)(void *context, size_t index);

    /* Keeps a file of the task that ends next. NULL if nobody wants them. */
    int (*save)(void *context, const char *name, const void *data, size_t size,
                struct tg_error *err);

    void (*end)(void *context, const struct worker_end *end);
    void *context;
};

/* What a job was granted. */
struct worker_grant {
    const char *device_type; /* borrowed */
    uint32_t threads;
    double device_share; /* 0 if it is not known */
};

struct worker_kind {
    const char *name;
    const char *usage; /* for --help: the synopsis and a summary, ending in a newline */

    /* Decides whether a job with these arguments could run, without running it. Returns a new
     * object with at least "work" (the size of one task), "devices" (the device types that can run
     * it) and "note" (one line for the user). cli/worker.h has the others. */
    json_t *(*check)(int argc, char **argv, struct tg_error *err);

    /* Prepares what the tasks of a job share. The state serves any number of calls, one at a
     * time, also after one has failed. */
    void *(*load)(int argc, char **argv, const struct worker_grant *grant, struct tg_error *err);

    /* A kind has one of these two. The first returns the task's summary as a small new object. */
    json_t *(*run)(void *state, const struct worker_task *task, struct tg_error *err);
    void (*run_range)(void *state, const struct worker_range *range);

    void (*unload)(void *state); /* Accepts NULL. */

    /* `triga-worker KIND ARGS...`: a whole job with no cluster. It returns as tools.h says. On
     * failure the program exits with 2 if the code is EINVAL, and otherwise with 1. */
    int (*run_alone)(int argc, char **argv, struct tg_error *err);
};

extern const struct worker_kind worker_infer;
extern const struct worker_kind worker_train;
