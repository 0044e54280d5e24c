/* view.h - the head of the queue, as a policy sees it. A zeroed view is empty; reuse it. */
#pragma once

#include "daemon/core/objectives.h"

/* What a move stands for. */
struct pick {
    struct job *job;
    size_t choice;
};

struct view {
    struct policy_view shown;
    TG_ARRAY(struct policy_class) classes;
    TG_ARRAY(struct policy_job) jobs;
    TG_ARRAY(struct policy_move) moves;
    TG_ARRAY(struct pick) picks;           /* one for each move */
    TG_ARRAY(struct estimates *) borrowed; /* made for this view alone */
    struct heap frontier;
    struct heap unmerged; /* lanes, of which nothing has been read */
    size_t work;          /* in jobs looked at */
};

struct view_source {
    struct queue *queue;
    const struct cluster *cluster;
    const struct holds *holds;
    struct objectives *objectives;
    struct cost_model *cost;
    double now;
    double wait_bound_s;
    double most_usage; /* the jobs of users beyond this are left out; see fair.h */
    size_t window;
    size_t refreshes;    /* stale estimates that may yet be renewed; counted down */
    bool is_for_reading; /* change no job, and list the moves that priority bars too */
};

void view_fini(struct view *view);

/* False if no job can start. */
bool view_build(struct view *view, struct view_source *source);

/* These jobs in this order, whether they can start or not. */
void view_build_listed(struct view *view, struct view_source *source, struct job *const *jobs,
                       size_t count);

/* One job by itself, with no legal move. NULL if it has no moves at all. */
const struct policy_job *view_build_arrival(struct view *view, struct view_source *source,
                                            struct job *job);
