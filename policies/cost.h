/* cost.h - the cost model: how long a task takes on a kind of device.
 *
 * A model knows only the records that it has been shown, so it is causal by construction, and
 * showing the stored records to a new one, oldest first, restores it. It does no I/O. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "policies/shape.h"
#include "policies/signature.h"

/* What an estimate rests on. The first four are the levels of a signature. These are stored. */
enum cost_basis {
    COST_BASIS_EXACT = SIGNATURE_EXACT,
    COST_BASIS_PATTERN = SIGNATURE_PATTERN,
    COST_BASIS_NAME = SIGNATURE_NAME,
    COST_BASIS_USER = SIGNATURE_USER,
    COST_BASIS_EVERYONE,
    COST_BASIS_NONE,
    COST_BASIS_EXPECTED, /* what the job's shape states */
};

/* Times are for one task, and positive. INFINITY says that the job cannot run there. */
struct cost_estimate {
    double likely_s; /* to show */
    double order_s;  /* to rank and plan by */
    double p90_s;
    double spread;   /* standard deviation of the time's natural logarithm */
    double setup_s;  /* staging and loading, once per attempt */
    double energy_j; /* NAN where power is unknown */
    enum cost_basis basis;
    uint32_t runs;        /* attempts seen at that level */
    uint32_t device_runs; /* of those, on this target; with none, the time is scaled from others */
    bool is_trial;        /* order_s was lowered, so that this target gets measured */
};

/* The job in question. */
struct cost_query {
    uint64_t job; /* lets a simulator's model look up the truth */
    uint32_t user;
    uint32_t task_count;
    const struct signature *signature;
    double size;         /* work per task, in any unit that the program keeps to; 0 if unknown */
    double time_limit_s; /* INFINITY for none */
    double submitted_at;
    double now;
    bool is_for_ordering; /* likely_s is not needed, and may be rough */
};

/* Where it might run. */
struct cost_target {
    const char *type; /* "cpu", or a device type */
    const char *model;
    uint64_t key; /* cost_device_key() */
    bool simulated;
    double speed;          /* nominal, relative to other models; positive */
    double watts;          /* of one device; 0 if unknown */
    uint32_t cpu_milli;    /* 0 for a device's own share */
    uint32_t device_milli; /* 0 on a CPU */
    uint64_t memory_bytes; /* 0 if unstated */
    double expected_s;     /* for one task, as a compiler predicts it; likewise */
};

/* These are stored. */
enum cost_end {
    COST_END_DONE,   /* tasks succeeded */
    COST_END_FAILED, /* none did; says nothing about how long success takes */
    COST_END_CUT,    /* cancelled or timed out: the time is a lower bound */
    COST_END_LOST,   /* the node or the device failed */
};

/* One attempt, as history. Plain data: store every field, and give each back on replay. */
struct cost_record {
    uint64_t job;
    uint32_t user;
    uint32_t task_count; /* of the whole job */
    struct signature signature;
    double size;
    double time_limit_s; /* INFINITY for none */

    char type[SHAPE_TYPE_BYTES]; /* "cpu", or a device type */
    char model[SHAPE_NAME_BYTES];
    bool simulated;
    double speed;       /* the model's nominal speed */
    uint32_t cpu_milli; /* granted, over all nodes */
    uint32_t device_milli;
    uint64_t memory_bytes;

    enum cost_end end;
    uint32_t tasks;     /* those that ended that way; with 0, there is nothing to learn */
    double run_s;       /* their sum */
    double predicted_s; /* per task, at the start; NAN if it rested on no history */
    double staging_s;
    double load_s;
    double energy_j; /* of the whole attempt; NAN if unknown */
    double stop_s;   /* from its eviction to its end; 0 unless a task gave way */
    double lost_s;   /* of that task's running, what no checkpoint holds */
    double resume_s; /* its staging and loading, if it started from a checkpoint; or 0 */
    double submitted_at;
    double started_at;
    double ended_at;
};

/* An implementation embeds this. */
struct cost_model {
    /* Fills one estimate for each target. */
    void (*predict)(struct cost_model *model, const struct cost_query *query,
                    const struct cost_target *targets, size_t count,
                    struct cost_estimate *estimates);

    /* The time left to a task that has outlived its estimate. If NULL: as long again. */
    double (*revise)(struct cost_model *model, const struct cost_query *query,
                     const struct cost_target *target, double elapsed_s);

    /* Tells of an attempt that starts now; its record follows when it ends. May be NULL. */
    void (*started)(struct cost_model *model, const struct cost_query *query,
                    const struct cost_target *target);

    void (*observe)(struct cost_model *model, const struct cost_record *record);
    void (*destroy)(struct cost_model *model);

    /* The model raises this whenever its answers may have changed. Callers cache by it. */
    uint64_t generation;
};

/* Averages of each signature's run times, scaled to other numbers, sizes and devices. */
struct cost_model *cost_history_create(void);

void cost_model_destroy(struct cost_model *model); /* Accepts NULL. */

uint64_t cost_device_key(const char *type, const char *model, bool simulated);

/* The job and the target as they were when the attempt started. Both borrow from the record. */
struct cost_query cost_record_query(const struct cost_record *record);
struct cost_target cost_record_target(const struct cost_record *record);

/* Joins a start to its record. The attempts that one job starts at one instant share a key. */
uint64_t cost_attempt_key(const struct cost_query *query);

/* False if nothing ran, or the time was the node's fault. */
bool cost_record_has_time(const struct cost_record *record);
double cost_record_log_s(const struct cost_record *record); /* of one task */

/* For implementations: the three times, as natural logarithms of seconds. */
struct cost_logs {
    double likely;
    double order;
    double p90;
};

/* Sets the times, within the job's limit, and the energy. */
void cost_set_times(struct cost_estimate *estimate, const struct cost_logs *logs,
                    const struct cost_query *query, const struct cost_target *target);

/* Puts in the target's expected time, unless the work has been measured there. */
void cost_seed(struct cost_estimate *estimate, const struct cost_query *query,
               const struct cost_target *target);

/* The median of the time left after `elapsed_s`, given the estimate and its spread. */
double cost_time_left(const struct cost_estimate *estimate, double elapsed_s);

/* The same, as a `revise` for any model. */
double cost_revise_by_spread(struct cost_model *model, const struct cost_query *query,
                             const struct cost_target *target, double elapsed_s);

/* Of the devices, or else the CPUs, at work. NAN if unknown. */
double cost_target_watts(const struct cost_target *target);

/* True if the estimate rests on runs of work like this, or on a stated time. Others only serve to
 * order the queue. */
static inline bool cost_is_known(const struct cost_estimate *estimate)
{
    return estimate->basis <= COST_BASIS_NAME || estimate->basis == COST_BASIS_EXPECTED;
}

const char *cost_basis_name(enum cost_basis basis); /* "exact", "pattern", "name", "user"... */
const char *cost_end_name(enum cost_end end);       /* "done", "failed", "cut", "lost" */
enum cost_end cost_end_named(const char *name);     /* any other name is "lost" */
