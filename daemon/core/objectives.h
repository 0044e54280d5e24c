/* objectives.h - the choices that a job forgoes although they may have room, for the sake of its
 * deadline, of energy, or of the time to set up. Policies are not shown those, so this binds them
 * all; the guard takes no notice of it. Where nothing runs, a job keeps its best choice. */
#pragma once

#include "daemon/core/clearance.h"
#include "daemon/core/outlook.h"
#include "daemon/core/overheads.h"
#include "daemon/core/queue.h"

struct objectives {
    double energy_weight;
    double headroom;
    const struct clearances *clearances;
    const struct overheads *overheads;
    const struct queue *queue;
    double review_at; /* when a job that forgoes free room should be looked at again */
};

enum ruling {
    RULING_NONE,
    RULING_DEADLINE, /* it would be late there, and need not be elsewhere */
    RULING_HEADROOM, /* what is free is kept for jobs whose deadlines are near */
    RULING_ENERGY,   /* it is worth going, or waiting, for a choice that takes less */
    RULING_SETUP,    /* it should end sooner where its files or its model are already */
};

static inline bool objectives_apply(const struct objectives *objectives, const struct job *job)
{
    bool has_stakes = objectives->energy_weight > 0 || job->warm || isfinite(job->deadline_at);
    return !job->gang &&
           (objectives->headroom > 0 || (has_stakes && job->request->choices.count > 1));
}

/* The queue's bars must be up to date. */
enum ruling objectives_rule(struct objectives *objectives, const struct outlook *outlook,
                            size_t choice);

/* Until the choice should have room, going by running work: 0 if it has, and INFINITY if the job
 * cannot count on it. */
double objectives_wait_s(const struct objectives *objectives, const struct outlook *outlook,
                         size_t choice);

/* To leave room unused is to count on other work ending in time. That is thought over after a share
 * of what the forgone run would have taken, which bounds the loss if it was wrong. */
double objectives_patience_s(double forgone_s);

/* False if a move that would end the job in `move_s` rather than `stay_s` takes too much energy. */
bool objectives_allow_move(const struct objectives *objectives, const struct cost_estimate *from,
                           const struct cost_estimate *to, double stay_s, double move_s);
