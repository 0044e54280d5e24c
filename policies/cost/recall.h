/* recall.h - the latest runs of each kind of work, one by one, and those that have not ended.
 * Where history keeps averages, this keeps what the trees need to tell a burst from a habit.
 *
 * A zeroed recall is empty. Memory is bounded: the kinds that ran longest ago are forgotten. */
#pragma once

#include "common/array.h"
#include "policies/cost.h"
#include "policies/cost/table.h"

enum {
    RECALL_RUNS = 32,
    RECALL_STARTS = 48,
    RECALL_BINS = 64,
};

enum recall_level {
    RECALL_EXACT,
    RECALL_NAME,
    RECALL_USER,
    RECALL_LEVELS,
};

struct recall_run {
    double submitted_at;
    double ended_at;
    float log_s; /* for one unit of work, on a device of slowness 0 */
    float pause; /* recall_pause() when it started */
    enum cost_end end;
};

struct recall_start {
    uint64_t job;
    double started_at;
    float pause;
    float log_s; /* NAN while it runs */
};

struct recall_entry {
    uint64_t key;
    TG_ARRAY(struct recall_run) runs;     /* the one that ended last first */
    TG_ARRAY(struct recall_start) starts; /* the one that started last first */
    float sorted[RECALL_RUNS];            /* the runs' log_s */
    float bins[RECALL_BINS];              /* a slowly fading histogram of all runs' log_s */
    double last_submitted_at;
    float quick_mean;
    float slow_mean;
    float long_mean;
    float roughness;  /* the mean step from one run's log_s to the next */
    float unfinished; /* the share of runs that failed or were cut short */
    uint32_t run_count;
    enum cost_end last_end; /* also of a run that is not remembered */
    struct recall_entry *prev, *next;
    UT_hash_handle hh;
};

struct recall {
    struct recall_entry *entries;
    struct recall_entry *by_age;
};

void recall_fini(struct recall *recall);

void recall_start(struct recall *recall, const struct cost_query *query);

/* Ends what recall_start() began, if anything. `run` is NULL if there is nothing to remember. */
void recall_end(struct recall *recall, const struct cost_record *record,
                const struct recall_run *run);

/* Never NULL: work that is unknown has an empty entry. */
const struct recall_entry *recall_find(const struct recall *recall, const struct cost_query *query,
                                       enum recall_level level);

/* The logarithm of the time from the last submission of such work that has started, to this one. */
float recall_pause(const struct recall_entry *entry, const struct cost_query *query);

/* The share of the last few hundred runs that took about this long. */
float recall_habit(const struct recall_entry *entry, float log_s);
