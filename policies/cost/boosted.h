/* boosted.h - the cost model that corrects history's estimates with gradient-boosted trees.
 *
 * It only evaluates trees, and so needs no XGBoost; learner.h makes them. Until it is given some,
 * it answers as history does. The functions here take only a model from boosted_create(). */
#pragma once

#include "policies/cost/trees.h"

struct cost_model *boosted_create(void);

/* Takes over the trees, which may be NULL. */
void boosted_serve(struct cost_model *model, struct trees *trees);
const struct trees *boosted_trees(const struct cost_model *model); /* NULL if none serve */

uint64_t boosted_records(const struct cost_model *model); /* that it has been shown */

/* True if a refit is worth its cost: there were `before` records at the last, and are `now`. */
bool boosted_refit_is_due(uint64_t before, uint64_t now);

/* True of a failure at start-up, or of one far sooner than steady work ends. It teaches nothing.
 * The last two arguments are history's estimate. */
bool boosted_is_quick_crash(const struct cost_record *record, double expected_log_s, double spread);

/* All that the trees would see of the job now. */
void boosted_features(struct cost_model *model, const struct cost_query *query,
                      const struct cost_target *target, struct features *features);
