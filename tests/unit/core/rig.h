/* rig.h - a core with a clock, whose decisions read as text:
 *
 *     struct rig *rig = RIG();
 *     NODE(rig, "a", "cpu=2,gpu=1,model=v100");
 *     SUBMIT(rig, "gpu|cpu", .task_count = 2);
 *     EXPECT(rig, "start 1.0 on a/gpu0; start 1.1 on a");
 *
 * Jobs, nodes and attempts are numbered from 1. Every pass ends with core_check(). */
#pragma once

#include <criterion/criterion.h>
#include <math.h>

#include "common/buffer.h"
#include "daemon/core/inspect.h"
#include "daemon/core/sharing.h"

/* Takes a job's size, over the device's nominal speed and times `error`, as its run time. */
struct oracle {
    struct cost_model model;
    double error;
};

struct rig {
    struct core *core;
    struct core_config config;
    struct oracle oracle;
    double now;
    uint64_t jobs;
    uint32_t nodes;
    struct cost_record record; /* the last */
    struct tg_buffer trace;
};

struct rig_options {
    const char *policy;    /* advantage if NULL */
    bool learns;           /* the real cost model, not the oracle */
    double wait_bound_s;   /* 0 for never */
    double node_timeout_s; /* 0 for never */
    double half_life_s;    /* of fair share, which also guards every policy; 0 for none */
    double quarantine_s;
    double energy_weight;
    double deadline_headroom;
    enum core_placement placement;
    bool is_live;
};

#define RIG(...) rig_create((struct rig_options){__VA_ARGS__})
struct rig *rig_create(struct rig_options options);
void rig_destroy(struct rig *rig);

/* Adds a connected node that is described like a shape. A V100 has speed 4, and all else 1. */
#define NODE(rig, name, shape, ...) rig_node(rig, name, shape, (struct core_node){__VA_ARGS__})
uint32_t rig_node(struct rig *rig, const char *name, const char *shape, struct core_node node);

/* Options are separated by '|'. */
#define SUBMIT(rig, options, ...) rig_submit(rig, options, (struct core_job){__VA_ARGS__})
uint64_t rig_submit(struct rig *rig, const char *options, struct core_job job);
size_t rig_parse_options(const char *text, struct shape options[CORE_MAX_OPTIONS]);

/* Runs passes until the core rests, and returns the decisions, other than closed attempts. */
const char *rig_pass(struct rig *rig);
#define EXPECT(rig, expected)                                                    \
    do {                                                                         \
        const char *trace_ = rig_pass(rig);                                      \
        cr_assert_str_eq(trace_, expected, "at %g: \"%s\"", (rig)->now, trace_); \
    } while (0)

/* The job's oldest open attempt. */
const struct core_attempt *rig_attempt(struct rig *rig, uint64_t job);

enum core_verdict rig_report(struct rig *rig, uint64_t attempt, uint32_t task,
                             enum core_outcome outcome);
void rig_close(struct rig *rig, uint64_t attempt);

/* Gives each task of the job's oldest open attempt this outcome, and closes it. */
void rig_end(struct rig *rig, uint64_t job, enum core_outcome outcome);
void rig_finish(struct rig *rig, uint64_t job);

/* The job's oldest open attempt saves all its work and gives way, `save_s` after the present. */
void rig_give_way(struct rig *rig, uint64_t job, double save_s);

const char *rig_reason(struct rig *rig, uint64_t job);

/* Comes before the message of an assertion that fails: how to replay it. */
extern char rig_context[64];

/* An assertion for inner loops: Criterion's own report to the runner even when they pass. */
#define HOLDS(condition)                                            \
    do {                                                            \
        if (!(condition))                                           \
            cr_assert_fail("%sfalse: %s", rig_context, #condition); \
    } while (0)
