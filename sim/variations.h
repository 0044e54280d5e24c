/* variations.h - changes to a trace's jobs, for experiments that the trace alone does not allow. */
#pragma once

#include "sim/cluster.h"

/* Makes a random `share` of the jobs due within `factor` times their fastest run on the cluster. */
void vary_deadlines(struct trace *trace, const struct sim_cluster *cluster, double share,
                    double factor, uint64_t seed);

/* Multiplies each job's times by a log-normal factor whose mean is 1. */
void vary_by_noise(struct trace *trace, double deviation, uint64_t seed);

/* Makes each task take this long at the speed 1. */
void vary_run_times(struct trace *trace, double run_s);

/* Replaces the jobs by random draws from them, which arrive in turn and outlast all the arrivals,
 * until they ask for 130% of the cluster's devices. Fails if none asks for a device. */
int vary_to_fill(struct trace *trace, const struct sim_cluster *cluster, uint64_t seed,
                 struct tg_error *err);
