/* clearance.h - room that is being cleared for a job. It is kept from all others until the attempts
 * in it have gone, and then the job starts there, so that no eviction is in vain. Clearances are
 * not stored: after a restart, the rules that made them make them again. A zeroed list is empty. */
#pragma once

#include "daemon/core/attempt.h"
#include "daemon/core/outlook.h"

struct core;

struct clearance {
    uint64_t job;
    size_t choice;
    struct placement room;
    TG_ARRAY(uint64_t) awaited; /* attempts */
};

struct clearances {
    struct clearance *items;
    size_t count;
    size_t capacity;
};

/* Attempts that might give way, the most willing first. */
struct victims {
    struct attempt **items;
    size_t count;
    size_t capacity;
};

/* Finds the few victims whose room, with what is free or being vacated, would let the job start on
 * the choice; then evicts them and keeps the room. Returns false, changing nothing, if all of them
 * would not be enough. */
bool clearance_make(struct core *core, const struct outlook *outlook, size_t choice,
                    const struct victims *victims, const char *reason);

/* Evicts the attempt, and keeps room for it on the choice, which must have some. */
void clearance_make_for_move(struct core *core, const struct outlook *outlook, size_t choice,
                             struct attempt *attempt, const char *reason);

/* The first that the job has on this choice, or NULL. */
const struct clearance *clearances_find(const struct clearances *clearances, uint64_t job,
                                        size_t choice);
size_t clearances_count(const struct clearances *clearances, uint64_t job);

/* True if the search, which finds no place, would find one but for the room that is kept. */
bool clearances_are_in_the_way(struct core *core, const struct search *search);

/* Lets go of the room that has been cleared or is no longer wanted, and starts the jobs. */
void clearances_finish(struct core *core, double now);

void clearances_drop_node(struct core *core, uint32_t node);
void clearances_drop_all(struct core *core);
