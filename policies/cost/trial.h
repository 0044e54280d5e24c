/* trial.h - a device that looks slower would never be measured, and so never found to be faster.
 * So work is now and then sent to one, when that should cost little. */
#pragma once

#include "policies/cost/history.h"

/* Puts one target's time to order by below the best, if it is due for a trial. The other times stay
 * honest. */
void trial_offer(const struct history_match *match, const struct cost_target *targets, size_t count,
                 struct cost_estimate *estimates);

/* A try counts from its start, or else all the jobs that start before it ends would try too.
 * Returns true if offers may have changed. */
bool trial_note_start(struct history *history, const struct cost_query *query,
                      const struct cost_target *target);
void trial_note_end(struct history *history, const struct cost_record *record);

/* Brings the user's credit up to date with a run that has a time, before it is learned from. */
void trial_settle(const struct history_match *match, uint64_t device,
                  const struct cost_record *record);
