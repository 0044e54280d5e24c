/* news.h - what has happened since the last snapshot for metrics.db, beyond what triga.db shows.
 * It is bounded: what comes faster than it can be published is dropped. A zeroed one is empty. */
#pragma once

#include "db/metrics_snapshot.h"
#include "proto/job.pb-c.h"

struct news {
    struct metrics_snapshot next; /* only the lists that run from one snapshot to the next */
    uint32_t starts;              /* of attempts, in this turn of the loop */
    bool is_fresh;                /* Anything at all has changed. */
};

void news_fini(struct news *news);

/* For a change that comes with neither an attempt nor the job's end. */
void news_touch_job(struct news *news, uint64_t job);

void news_add_points(struct news *news, uint64_t job, const Triga__Progress *progress, double now);

/* For a turn that had a pass. `seconds` runs from the start of that to the end of the commit. */
void news_end_turn(struct news *news, double now, double pass_s, double seconds);

/* Moves the news into an empty snapshot. */
void news_hand_over(struct news *news, struct metrics_snapshot *snapshot);
