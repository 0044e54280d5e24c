/* replay.h - runs jobs on a simulated cluster: discrete events around the scheduler's own core.
 *
 *     struct replay replay = replay_of_trace(trace, &cluster);
 *     replay.core.policy = policy;
 *     replay.core.cost = cost;
 *     struct replay_log log = {0};
 *     replay_run(&replay, &log);
 *     struct replay_metrics metrics = replay_measure(&replay, &log);
 *     replay_log_fini(&log);
 *
 * At one instant, ends come first, then arrivals, then dispatch. Nothing is random and nothing is
 * global: the same replay gives the same log, and several may run on threads of their own. */
#pragma once

#include "daemon/core/core.h"
#include "sim/cluster.h"
#include "sim/trace.h"

#define REPLAY_MISFIT "no node can run it"

enum replay_estimates {
    REPLAY_LEARNED, /* core.cost's, which is shown each attempt as it ends */
    REPLAY_TRUE,
    REPLAY_LIMIT, /* the users' time limits */
};

/* Everything is borrowed. The core, and so the policy and the cost model, know a job by its index
 * in `jobs`. */
struct replay {
    const struct trace_job *jobs; /* by arrival */
    size_t job_count;
    const struct sim_cluster *cluster;
    struct core_config core; /* the policy, and the cost model for REPLAY_LEARNED, keep state */
    enum replay_estimates estimates;

    /* With `checkpoints` every job may be moved. It then holds its devices for half of `move_s` to
     * save its work, and its next ones for the other half to resume; the core is not told that. */
    bool checkpoints;
    double move_s;

    bool hides_deadlines; /* from the core; they are still counted */
    bool turns_away;      /* a job that does not start as it arrives is dropped */
};

/* A job that never ran has NAN for both times. */
struct replay_outcome {
    double started_at; /* of its first attempt */
    double ended_at;
    double running_s; /* for which at least one of its attempts was open */
};

/* What one attempt held on one node. */
struct replay_booking {
    const struct sim_class *class;
    uint32_t node;
    uint32_t milli; /* of that class */
    double started_at;
    double ended_at;
};

/* A zeroed log is empty. Replays that use the same one in turn reuse its memory. */
struct replay_log {
    TG_ARRAY(struct replay_outcome) outcomes; /* one for each job */
    TG_ARRAY(struct replay_booking) bookings;
    size_t evictions;
    size_t misfits;               /* jobs that no node could ever run */
    struct tg_error first_misfit; /* why, if there were any */
};

/* The whole trace, with learned estimates and the settings that are usual for its kind. The
 * policy and the cost model are left to the caller. */
struct replay replay_of_trace(const struct trace *trace, const struct sim_cluster *cluster);

void replay_run(const struct replay *replay, struct replay_log *log);
void replay_log_fini(struct replay_log *log);
void replay_print_misfits(const struct replay_log *log, FILE *out); /* a line, if there were any */
