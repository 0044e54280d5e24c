/* hold.h - making, ending and finding the holds of place.h, for guard.c. state.h has what the rest
 * of the core asks of them. */
#pragma once

#include "daemon/core/forecast.h"
#include "daemon/core/state.h"

/* Where a job is expected to end first. */
struct prospect {
    int choice; /* -1 if it has nowhere to go */
    bool can_start;
    struct forecast forecast;
};

struct prospect hold_best_prospect(const struct outlook *outlook);

void hold_add(struct core *core, const struct outlook *outlook, size_t choice,
              const struct forecast *forecast);

/* Starts each job whose room has come free, and drops the holds that are of no more use. */
void hold_resolve_all(struct core *core, double now);

/* Holds for fair share yield to those for overdue jobs: the first two look through them. */
const struct hold *hold_on(const struct holds *holds, const struct pool *pool);
size_t hold_count_overdue(const struct holds *holds);
void hold_drop_shares(struct core *core);
