/* coverage.h - keeps a 90th percentile honest, whatever the shape of the errors.
 *
 * Each run that exceeds it raises it nine times as much as each that stays under lowers it, so it
 * settles where one in ten does. A zeroed coverage makes no correction. */
#pragma once

#include "policies/cost.h"

struct coverage {
    struct coverage_promise *promises; /* of the attempts that run */
    double shift;                      /* in spreads */
};

void coverage_fini(struct coverage *coverage);

void coverage_correct(const struct coverage *coverage, const struct cost_query *query,
                      struct cost_estimate *estimate);

/* An attempt starts with this corrected estimate, and later ends. */
void coverage_start(struct coverage *coverage, const struct cost_query *query, double p90_s);
void coverage_end(struct coverage *coverage, const struct cost_record *record);
