/* episode.h - a short workload and a cluster to try policies on, and the sources that draw them.
 * The same source and seed give the same episode. */
#pragma once

#include "common/rng.h"
#include "policies/rl/network.h"
#include "sim/metrics.h"

/* A zeroed episode is empty; drawing into one again reuses its memory. */
struct episode {
    TG_ARRAY(struct trace_job) jobs;
    const struct sim_cluster *cluster; /* the source's, or the one below */
    struct sim_cluster drawn_cluster;
    struct core_config core;
    struct tg_arena arena;
    struct replay_log log;
};

/* What a source points to is borrowed. */
struct source {
    const char *name;
    uint32_t turns; /* in each round of training: more for episodes that are quick to play */
    void (*draw)(const struct source *source, struct tg_rng *rng, struct episode *episode);
    struct replay history; /* for one that draws from recorded jobs */
};

/* Invented programs that take from a fraction of a second to minutes, with arrays and bursts: on a
 * single machine, or on CPU machines, GPU servers and FPGA boards. */
struct source source_of_one_node(void);
struct source source_of_mixed_lab(void);

/* Stretches of the replay's jobs on its cluster, at about their own pace. */
struct source source_on_cluster(const char *name, const struct replay *history);

/* Thinned stretches of the jobs, each on a cluster that is drawn to be kept busy by them. This
 * takes jobs that all span nodes of one type of device, and fails for others. */
int source_on_drawn_clusters(struct source *source, const char *name, const struct replay *history,
                             struct tg_error *err);

void episode_draw(struct episode *episode, const struct source *source, uint64_t seed);
void episode_fini(struct episode *episode);

/* For sources. The shape must be valid. */
void episode_add_nodes(struct episode *episode, const struct sim_nodes *nodes);

/* Moves the arrivals apart or together, so that they last this many times as long. */
void episode_scale_arrivals(struct episode *episode, double factor);

/* Replays it, with an estimator that starts from nothing. The policy must be new. */
struct replay_metrics episode_play(struct episode *episode, struct policy *policy);
struct replay_metrics episode_play_weights(struct episode *episode,
                                           const union rl_weights *weights);
