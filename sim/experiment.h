/* experiment.h - the options of `sim replay` that try out preemption, deadlines, energy,
 * packing and noise. Zeroed, an experiment changes nothing. */
#pragma once

#include "common/options.h"
#include "sim/replay.h"

enum {
    EXPERIMENT_FIRST_OPTION = 100
};

struct experiment {
    bool checkpoints;
    double move_s;
    double due_share;
    double due_factor; /* 0 for the default */
    bool hides_deadlines;
    double headroom;
    double energy_weight;
    double run_s; /* 0 for the trace's own */
    bool has_placement;
    enum core_placement placement;
    bool fills;
    double noise;
    int64_t seed;
};

extern const struct tg_option experiment_options[];

int experiment_take_option(struct experiment *experiment, int id, const char *value,
                           struct tg_error *err);

/* Fails if one option would have no effect, given the others. */
int experiment_check(const struct experiment *experiment, struct tg_error *err);

/* Changes the trace; call it before making the replay. */
int experiment_vary(const struct experiment *experiment, struct trace *trace,
                    const struct sim_cluster *cluster, struct tg_error *err);
void experiment_set_up(const struct experiment *experiment, struct replay *replay);
