/* gang.h - jobs whose members start together. A member is a task, with an attempt of its own.
 *
 *     queued --> whole --> done
 *        ^         |
 *        |         +--> broken: every member is stopped --> failed or cancelled
 *        +-----------------+    once they are all dead, if it may run again
 *
 * A gang is whole while rank 0, and the least number of each role, run or have succeeded.
 *
 * Invariants:
 * 1. After every event a gang is whole, or every member that still runs is being evicted.
 * 2. A gang that waits books nothing, so two gangs cannot deadlock. The room that the guard holds
 *    for one is taken in one step, and yields to older holds only.
 * 3. All that is stored of a gang is its tasks and attempts. Rank 0's retries are the gang's. */
#pragma once

#include "daemon/core/seating.h"
#include "daemon/core/state.h"

/* gang.c */

struct census {
    struct {
        uint32_t running;
        uint32_t done;
    } roles[CORE_MAX_OPTIONS];
    uint32_t running;
    uint32_t evicted; /* of those */
    bool has_lead;    /* rank 0 runs, or has succeeded */
    struct balance balance;
};

struct census gang_census(const struct job *job);
const struct attempt *gang_lead(const struct job *job); /* NULL unless rank 0 runs */
bool gang_is_whole(const struct job *job, const struct census *census);

/* Call this after moving a gang's tasks. It stops one that is broken, or has done its work. */
void gang_review(struct core *core, struct job *job);

/* For a member that went wrong, and has been taken from its attempt. Returns false if it fails for
 * good. Otherwise it is replaced, or the gang starts again. */
bool gang_retry(struct core *core, struct attempt *attempt, bool lost, const char *reason,
                double now);

/* Moves a member's task from waiting to running. False if it runs already, or has ended. */
bool gang_take_member(struct core *core, struct job *job, uint32_t rank);

/* gang_start.c */

/* As schedule_start(). */
void gang_start(struct core *core, const struct outlook *outlook, size_t choice);

/* The member's task must have been taken. */
struct attempt *gang_open_member(struct core *core, struct job *job, uint32_t rank,
                                 const struct berth *berth, const struct cost_estimate *estimate,
                                 double now);

/* Holds room on each node that the overdue gang will need. */
void gang_hold(struct core *core, const struct outlook *outlook, size_t choice);

/* Whether the room that is held for the gang would do: now, or when empty. */
bool gang_fits_held_room(const struct outlook *outlook, size_t choice, enum horizon horizon);

/* elastic.c */

/* Stops spare members where that lets a queued job start, or else adds members in what is free. */
void elastic_tend(struct core *core, double now);
