/* target.h - "ID" and "ID.INDEX": a job, or one of its tasks, as users write it. */
#pragma once

#include <stdbool.h>

#include "common/error.h"
#include "proto/client.pb-c.h"

struct target_text {
    char text[48];
};

Triga__Target target_of_job(uint64_t job);
Triga__Target target_of_task(uint64_t job, const Triga__JobSpec *spec, uint32_t task);

int target_parse(const char *text, Triga__Target *target, struct tg_error *err);
struct target_text target_text(Triga__Target target);

/* A target, or with "FIRST-LAST" a range of jobs. */
struct target_range {
    Triga__Target first;
    uint64_t last; /* 0 unless it is a range */
};

int target_parse_range(const char *text, struct target_range *range, struct tg_error *err);

/* The numbers of the target's tasks are from `first` up to, but not including, `end`. */
struct task_span {
    uint32_t first;
    uint32_t end;
};

/* For a spec that the daemon has accepted. Empty if the job has no such task. */
struct task_span target_tasks(Triga__Target target, const Triga__JobSpec *spec);
uint32_t target_job_size(const Triga__JobSpec *spec);

/* True for a gang that trains: it makes one policy, which is rank 0's result. */
bool target_has_one_result(const Triga__JobSpec *spec);
