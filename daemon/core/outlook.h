/* outlook.h - what stands between a queued job and each of its choices. The view, the guard and
 * `why` all ask here, so what the user is told is what the scheduler acts on. */
#pragma once

#include "daemon/core/estimate.h"

/* From the least serious to the most. */
enum obstacle {
    OBSTACLE_NONE,
    OBSTACLE_PRIORITY, /* the queue finds this one */
    OBSTACLE_RESERVED,
    OBSTACLE_RESOURCES,
    OBSTACLE_LIMIT, /* from here on, room that comes free would not help */
    OBSTACLE_UNAVAILABLE,
};

struct outlook {
    const struct cluster *cluster;
    const struct holds *holds;
    size_t hold_count; /* how many of them the job must respect */
    struct job *job;
    const struct cost_estimate *estimates;
    const struct node *avoid; /* where its next task went wrong, if it can go anywhere else */
    uint64_t avoid_pool;      /* failing that, the kind of device that failed under it */
    double now;

    /* For a second run of tasks that another attempt holds; see spread.h. Otherwise zero. */
    uint64_t copy_of;
    struct core_range copied;
};

/* The job's request must be up to date. The estimates are borrowed. */
struct outlook outlook_of(const struct cluster *cluster, const struct holds *holds, struct job *job,
                          const struct estimates *estimates, double now);

/* If the job has a hold, that and the later ones stop binding it. */
void outlook_yield_only_to_older(struct outlook *outlook);

/* For room now, for the job's next attempt. */
struct search outlook_search(const struct outlook *outlook, size_t choice);

enum obstacle outlook_obstacle(const struct outlook *outlook, size_t choice);

/* The limit of its user or their groups that keeps the job from this choice, if any. */
struct blocker job_blocker(const struct job *job, const struct choice *choice);

/* Keeps what the choice needs of those limits for the job, until the guard next runs. */
void job_keep_headroom(const struct job *job, const struct choice *choice);

/* How long an attempt of several of the job's tasks may go on starting them. */
double outlook_hand_back_s(const struct job *job);
