#include "policies/cost.h"

#include <math.h>
#include <string.h>

#include "common/macros.h"

/* No estimate leaves this range, however far it extrapolates. */
static const double shortest_s = 1e-6;
static const double longest_s = 1e9;

/* An expected time leaves out the CPU's part: one task in ten is taken to need twice as long. */
static const double expected_spread = 0.54;

void cost_model_destroy(struct cost_model *model)
{
    if (model)
        model->destroy(model);
}

uint64_t cost_device_key(const char *type, const char *model, bool simulated)
{
    return signature_hash(signature_hash(simulated, type, strlen(type)), model, strlen(model));
}

struct cost_query cost_record_query(const struct cost_record *record)
{
    return (struct cost_query){
        .job = record->job,
        .user = record->user,
        .task_count = record->task_count,
        .signature = &record->signature,
        .size = record->size,
        .time_limit_s = record->time_limit_s,
        .submitted_at = record->submitted_at,
        .now = record->started_at,
    };
}

struct cost_target cost_record_target(const struct cost_record *record)
{
    return (struct cost_target){
        .type = record->type,
        .model = record->model,
        .key = cost_device_key(record->type, record->model, record->simulated),
        .simulated = record->simulated,
        .speed = record->speed > 0 ? record->speed : 1,
        .cpu_milli = record->cpu_milli,
        .device_milli = record->device_milli,
        .memory_bytes = record->memory_bytes,
    };
}

uint64_t cost_attempt_key(const struct cost_query *query)
{
    return signature_hash(query->job, &query->now, sizeof query->now);
}

bool cost_record_has_time(const struct cost_record *record)
{
    return record->tasks > 0 && isfinite(record->run_s) && record->end != COST_END_LOST;
}

double cost_record_log_s(const struct cost_record *record)
{
    return log(TG_CLAMP(record->run_s / record->tasks, shortest_s, longest_s));
}

static double seconds_within(double log_s, double limit_s)
{
    double seconds = exp(log_s);
    limit_s = TG_MIN(limit_s, longest_s);
    return TG_CLAMP(seconds, shortest_s, limit_s);
}

double cost_target_watts(const struct cost_target *target)
{
    uint32_t milli = target->device_milli ? target->device_milli : target->cpu_milli;
    return target->watts > 0 ? target->watts * milli / SHAPE_WHOLE : NAN;
}

void cost_set_times(struct cost_estimate *estimate, const struct cost_logs *logs,
                    const struct cost_query *query, const struct cost_target *target)
{
    estimate->likely_s = seconds_within(logs->likely, query->time_limit_s);
    estimate->order_s = seconds_within(logs->order, query->time_limit_s);
    estimate->p90_s = seconds_within(TG_MAX(logs->p90, logs->likely), query->time_limit_s);
    estimate->energy_j = cost_target_watts(target) * estimate->likely_s;
}

void cost_seed(struct cost_estimate *estimate, const struct cost_query *query,
               const struct cost_target *target)
{
    /* Runs that only share a name may be of another model. */
    bool is_measured = estimate->basis <= COST_BASIS_PATTERN && estimate->device_runs > 0;
    if (target->expected_s <= 0 || is_measured)
        return;
    double trial_s = estimate->is_trial ? estimate->order_s : INFINITY;
    double log_s = log(target->expected_s);
    cost_set_times(estimate, &(struct cost_logs){log_s, log_s, log_s + M_LN2}, query, target);
    estimate->order_s = fmin(estimate->order_s, trial_s);
    estimate->spread = expected_spread;
    estimate->basis = COST_BASIS_EXPECTED;
    estimate->runs = estimate->device_runs = 0;
}

/* Times are taken to be log-logistic, which has the long tail that real ones have. A job far past
 * its estimate shows that the spread was too small, so it is widened. */
double cost_time_left(const struct cost_estimate *estimate, double elapsed_s)
{
    double overrun = log(fmax(elapsed_s, shortest_s) / estimate->order_s);
    double scale = fmax(estimate->spread * sqrt(3) / M_PI, fmin(overrun, 1));
    return estimate->order_s * pow(1 + 2 * exp(overrun / scale), scale) - elapsed_s;
}

double cost_revise_by_spread(struct cost_model *model, const struct cost_query *query,
                             const struct cost_target *target, double elapsed_s)
{
    struct cost_query rough = *query;
    struct cost_estimate estimate;
    rough.is_for_ordering = true;
    model->predict(model, &rough, target, 1, &estimate);
    cost_seed(&estimate, &rough, target);
    return cost_time_left(&estimate, elapsed_s);
}

const char *cost_basis_name(enum cost_basis basis)
{
    static const char *const names[] = {"exact",    "pattern", "name",    "user",
                                        "everyone", "none",    "expected"};
    return names[basis];
}

const char *cost_end_name(enum cost_end end)
{
    static const char *const names[] = {"done", "failed", "cut", "lost"};
    return names[end];
}

enum cost_end cost_end_named(const char *name)
{
    enum cost_end end = COST_END_DONE;
    while (end < COST_END_LOST && strcmp(cost_end_name(end), name) != 0)
        end++;
    return end;
}
