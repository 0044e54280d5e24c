/* estimate.h - a job's estimates, one for each choice of its request. */
#pragma once

#include "daemon/core/job.h"

/* Those that a job keeps are for ordering: their likely_s may be rough. */
struct estimates {
    uint64_t generation; /* the cost model's */
    size_t count;
    struct cost_estimate items[];
};

extern const struct cost_estimate estimate_none;

struct cost_query estimate_query(const struct job *job, double now);

/* Asks the cost model, about the job's next task: what is left of it, if it has a checkpoint. The
 * request must be up to date. The caller frees the result. */
struct estimates *estimate_afresh(struct cost_model *cost, const struct job *job, double now);

/* Likewise for a whole task. */
struct estimates *estimate_whole(struct cost_model *cost, const struct job *job, double now);

/* What names a choice in a core_saved. */
uint64_t estimate_place(const struct job *job, size_t choice);

/* The saved work as seconds on a choice, given the estimates for a whole task. */
double estimate_work_s(const struct job *job, const struct estimates *whole,
                       const struct core_saved *saved, size_t choice);

/* Turns the estimates for a whole task into those for what is left after the saved work. */
void estimate_deduct(const struct job *job, struct estimates *estimates,
                     const struct core_saved *saved);

/* The job's own, however old; NULL if it has none, or has gained a choice since. */
const struct estimates *estimate_kept(const struct job *job);

/* The job's own, which are first replaced if there are none or the cost model has learned. */
const struct estimates *estimate_current(struct cost_model *cost, struct job *job, double now);

void estimate_forget(struct job *job);

/* The choice with the least order_s, among the possible ones if there are any; -1 if it has none.
 */
int estimate_best(const struct job *job, const struct estimates *estimates);

/* What the user is shown: NAN for a guess. */
double estimate_shown_s(const struct cost_estimate *estimate);
