/* meter.h - the memory of a shepherd's descendants, by sampling /proc.
 *
 * It counts what the kernel cannot simply drop: anonymous and shared memory, but not mapped
 * files. Pages that several of the processes share count once. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct meter {
    double interval_s;
    double next_s; /* when a sample is due */
    uint64_t peak_bytes;

    bool sampled;
    uint64_t oom_kills; /* on the whole machine */
    double last_oom_kill_s;
};

/* Samples often if there is a limit to enforce. A short task is never sampled. */
void meter_init(struct meter *meter, bool limited);
void meter_sample_if_due(struct meter *meter);

/* True if the kernel has just killed something on this machine for want of memory. */
bool meter_saw_oom_kill(struct meter *meter);

uint64_t meter_process_bytes(int pid);
