/* metrics.h - what a replay's log comes to. */
#pragma once

#include "sim/replay.h"

/* docs/simulator.md defines these. Unknown is NAN. */
struct replay_metrics {
    size_t jobs;    /* that ran */
    size_t dropped; /* that did not */
    double mean_completion_s;
    double mean_bounded_slowdown;
    double p99_wait_s;
    double makespan_s;
    double jobs_per_hour;
    double utilisation;
    double imbalance;
    double energy_j;
    double stranded; /* with `turns_away`: the share of the devices that was never booked */
    double evictions_per_job;
    double missed_deadlines; /* as a share of the jobs that have one */
};

struct replay_metrics replay_measure(const struct replay *replay, const struct replay_log *log);

/* Utilisation is that of the devices, or of the CPUs if no job ran on a device. */
bool replay_used_devices(const struct replay_log *log);
bool replay_booking_counts(const struct replay_booking *booking, bool of_devices);
