/* trace.h - a workload in memory: the jobs that arrived, and what became of them.
 *
 * A job is a plain value that borrows from its trace. To replay a part of a trace, or the same
 * jobs at another pace, copy the jobs, change them and keep them in order. */
#pragma once

#include <stdio.h>

#include "common/arena.h"
#include "common/array.h"
#include "policies/cost.h"

/* A job's measured time on one model. */
struct trace_run {
    const char *type;  /* "cpu", or a device type */
    const char *model; /* matched as a shape's model= is */
    double speed;      /* the model's nominal speed, by which other models are scaled from it */
    double run_s;      /* per task; INFINITY if the job cannot run there */
    double setup_s;    /* per attempt */
};

/* How one task of an array differs from the job. */
struct trace_task {
    float scale; /* of run_s */
    enum cost_end end;
};

/* What only the job's end reveals. No scheduler or estimator may see it before then. */
struct trace_truth {
    double run_s; /* per task, as recorded */
    enum cost_end end;
    bool ignores_speed;           /* it lasts as long on any device */
    const struct trace_run *runs; /* none if the trace does not name the model */
    size_t run_count;
    const struct trace_task *tasks; /* NULL if all are alike */
};

/* The fields that a core_job has mean the same here. */
struct trace_job {
    uint64_t id;         /* the trace's own, if other jobs refer to it */
    double submitted_at; /* since 1970, if the trace has dates */
    uint32_t user;
    const struct shape *options;
    size_t option_count;
    uint32_t task_count;
    uint32_t retries;
    int32_t priority;
    bool priority_is_global;
    double time_limit_s;   /* 0 for none */
    double deadline_at;    /* 0 for none */
    const uint64_t *after; /* ids of earlier jobs; ids then rise from job to job */
    size_t after_count;
    struct signature signature;
    double size;
    const char *warm_key;
    double range_s;

    struct trace_truth truth;
};

/* Rows that gave no job, for one reason. */
struct trace_skip {
    const char *reason;
    const char *example; /* where the first was, and the value at fault */
    size_t count;
};

struct trace {
    const char *format;              /* "Gavel", "Philly"... */
    TG_ARRAY(struct trace_job) jobs; /* by arrival; at least one */
    TG_ARRAY(struct trace_skip) skips;
    double wait_bound_s; /* the usual one for this kind of trace */
    bool is_own;         /* triga ran it, so a replay should have the daemon's settings */
    bool runs_anywhere;  /* its jobs name no device; they ask for a GPU until a cluster is known */
    struct tg_arena arena;
};

/* Reads files of one format as one history. `speeds_path` is the speed table of a Gavel trace;
 * with NULL it is looked for beside the trace. */
struct trace *trace_read(const char *const *paths, size_t path_count, const char *speeds_path,
                         struct tg_error *err);
void trace_destroy(struct trace *trace); /* Accepts NULL. */

/* Multiplies a job's times. Its runs may be shared with other jobs, so they are copied. */
void trace_truth_scale(struct trace_truth *truth, double factor, struct tg_arena *arena);

size_t trace_skipped_rows(const struct trace *trace);
void trace_print_skips(const struct trace *trace, FILE *out); /* a line for each reason */
