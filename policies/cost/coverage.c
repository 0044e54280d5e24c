#include "policies/cost/coverage.h"

#include <math.h>

#include "common/alloc.h"
#include "common/macros.h"
#include "policies/cost/table.h"

static const double missed_share = 0.1;
static const double step = 0.008;
static const double least_shift = -0.8;
static const double most_shift = 2;

struct coverage_promise {
    uint64_t key;
    double p90_s;
    UT_hash_handle hh;
};

void coverage_fini(struct coverage *coverage)
{
    TABLE_DESTROY(coverage->promises, free);
}

void coverage_correct(const struct coverage *coverage, const struct cost_query *query,
                      struct cost_estimate *estimate)
{
    if (estimate->p90_s >= query->time_limit_s)
        return;
    double p90_s = estimate->p90_s * exp(coverage->shift * estimate->spread);
    estimate->p90_s = TG_CLAMP(p90_s, estimate->likely_s, query->time_limit_s);
}

void coverage_start(struct coverage *coverage, const struct cost_query *query, double p90_s)
{
    uint64_t key = cost_attempt_key(query);
    struct coverage_promise *promise;
    TABLE_FIND(coverage->promises, key, promise);
    if (promise)
        return;
    promise = TG_NEW(struct coverage_promise);
    promise->key = key;
    promise->p90_s = p90_s;
    TABLE_ADD(coverage->promises, key, promise);
}

void coverage_end(struct coverage *coverage, const struct cost_record *record)
{
    struct cost_query query = cost_record_query(record);
    uint64_t key = cost_attempt_key(&query);
    struct coverage_promise *promise;
    TABLE_FIND(coverage->promises, key, promise);
    if (!promise)
        return;
    if (cost_record_has_time(record)) {
        bool missed = record->run_s / record->tasks > promise->p90_s;
        double shift = coverage->shift + step * (missed - missed_share);
        coverage->shift = TG_CLAMP(shift, least_shift, most_shift);
    }
    HASH_DEL(coverage->promises, promise);
    free(promise);
}
