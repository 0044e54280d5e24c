/* reader.h - what the readers of all formats share. */
#pragma once

#include "sim/readers/row.h"
#include "sim/trace.h"

#define READER_NEVER_STARTED "it never started"
#define READER_UNFINISHED "it had not ended"
#define READER_ENDS_TOO_SOON "it ends before it starts"

/* A trace in the making. */
struct reader {
    struct trace *trace;
    const char *path;
    const char *speeds_path;       /* may be NULL */
    struct known_options *options; /* those that jobs have had, so that they are kept once */
    struct sighting *sightings;
    struct speed_table *speeds; /* for Gavel */
};

/* A format whose rows are jobs. */
struct trace_format {
    const char *name;
    const struct column *columns;
    double wait_bound_s; /* 0 for the usual */
    bool runs_anywhere;

    /* Only for a format without a header: true if this is a row of it. */
    bool (*is_own_row)(const struct sheet *sheet);

    /* Before the first row of each file. May be NULL. */
    int (*prepare)(struct reader *reader, const struct row *row, struct tg_error *err);

    /* Fills in the job, or faults the row. False for a row that was never meant as a job. */
    bool (*read)(struct reader *reader, struct row *row, struct trace_job *job);
};

extern const struct trace_format alibaba_format;
extern const struct trace_format azure_format;
extern const struct trace_format eagle_format;
extern const struct trace_format gavel_format;
extern const struct trace_format helios_format;
extern const struct trace_format philly_format;
extern const struct trace_format sacct_format;
extern const struct trace_format swf_format;

void reader_fini(struct reader *reader); /* Leaves the trace alone. */

/* Fails if an earlier file had another. */
int reader_set_format(struct reader *reader, const char *name, struct tg_error *err);

/* Counts a row that gave no job. */
void reader_skip(struct reader *reader, const char *reason, const char *example);

/* True only the first time that any file of the trace gives this key. */
bool reader_is_first_sight(struct reader *reader, uint64_t key);

/* Shapes are compared as bytes, so start each from zero. */
void reader_set_options(struct reader *reader, struct trace_job *job, const struct shape *options,
                        size_t count);

/* GPUs and CPUs, from any nodes of one model. Either count may be 0. */
struct shape reader_spanning_shape(uint32_t gpus, uint32_t cpus);

/* As a shape's memory: 0 for a negative amount, and never more than it can hold. */
uint64_t reader_bytes(double bytes);

/* Stands for a user's or a team's name, in every file alike. */
uint32_t reader_name_id(const char *name);

/* Signs a job whose user and options are set. Traces lack arguments, so the request stands in
 * for them. `program` and `name` may be "". */
void reader_sign(struct trace_job *job, const char *program, const char *name);

/* Compares with one of Slurm's states, which sacct may follow with "by UID". */
bool reader_state_is(const char *text, const char *state);

/* How a job ended, from Slurm's word for it. */
enum cost_end reader_end_of(const char *state);
