#include "policies/rl/inputs.h"

#include <math.h>

#include "common/macros.h"

static const double arrival_weight = 0.03;

static void average_in(double *mean, uint64_t *count, double value)
{
    ++*count;
    *mean += fmax(1 / (double)*count, arrival_weight) * (value - *mean);
}

static double recent_milli(const struct rl_arrivals *arrivals, double now)
{
    if (arrivals->count == 0)
        return 0;
    return arrivals->recent_milli * exp((arrivals->last_at - now) / exp(arrivals->log_length_s));
}

void rl_arrivals_add(struct rl_arrivals *arrivals, const struct policy_job *job, double now)
{
    arrivals->recent_milli = recent_milli(arrivals, now) + job->moves->milli;
    arrivals->last_at = now;
    average_in(&arrivals->log_length_s, &arrivals->count, log(job->best_s * job->tasks));
    for (const struct policy_move *move = job->moves; move < job->moves + job->move_count; move++) {
        while (arrivals->by_class.count <= move->class_index)
            TG_PUSH(&arrivals->by_class, (struct rl_handicap){0});
        struct rl_handicap *handicap = &arrivals->by_class.items[move->class_index];
        average_in(&handicap->mean, &handicap->count, log(move->estimate->order_s / job->best_s));
    }
}

void rl_arrivals_fini(struct rl_arrivals *arrivals)
{
    TG_ARRAY_FREE(&arrivals->by_class);
}

/* No input strays far from what training has seen, whatever the cluster. */
static float clipped(double value)
{
    return (float)TG_CLAMP(value, -2, 2);
}

/* The logarithm of a ratio, in steps of `unit`. The ratio may be 0 or infinite. */
static float scaled_log(double ratio, float unit)
{
    return clipped(logf((float)TG_CLAMP(ratio, 1e-9, 1e9)) / unit);
}

static void describe_job(const struct rl_candidate *candidate, const struct policy_view *view,
                         const struct rl_arrivals *arrivals, float *inputs)
{
    const struct policy_job *job = candidate->job;
    double usual_s = arrivals->count ? exp(arrivals->log_length_s) : job->best_s;
    double waited_s = view->now - job->waiting_since;
    inputs[RL_LENGTH] = scaled_log(job->best_s * job->tasks / usual_s, 2.5F);
    inputs[RL_TASKS] = scaled_log(job->tasks, 4);
    inputs[RL_WAITED] = waited_s < view->wait_bound_s ? (float)(waited_s / view->wait_bound_s) : 1;
    inputs[RL_NO_CHOICE] = job->move_count == 1 ? 1 : 0;
}

static bool is_best_untried(const struct policy_job *job)
{
    for (const struct policy_move *move = job->moves; move < job->moves + job->move_count; move++)
        if (move->estimate->order_s <= job->best_s)
            return move->estimate->device_runs == 0;
    return false;
}

static void describe_move(const struct rl_candidate *candidate, float *inputs)
{
    const struct cost_estimate *estimate = candidate->move->estimate;
    double time_s = estimate->order_s;
    bool has_choice = candidate->job->move_count > 1;
    inputs[RL_WIDTH] = scaled_log((double)candidate->move->milli / SHAPE_WHOLE, 1.5F);
    inputs[RL_SPREAD] = clipped(estimate->spread / 1.5);
    inputs[RL_UNKNOWN] = estimate->basis > COST_BASIS_NAME ? 1 : 0;
    inputs[RL_HANDICAP] = scaled_log(time_s / candidate->job->best_s, 1);
    inputs[RL_ELSEWHERE] = has_choice ? scaled_log(candidate->planned.other_s / time_s, 1) : 0;
    inputs[RL_UNTRIED] = has_choice && estimate->device_runs == 0 ? 1 : 0;
    inputs[RL_BEST_UNTRIED] = has_choice && is_best_untried(candidate->job) ? 1 : 0;
    inputs[RL_CLAIMED] = has_choice ? scaled_log(1 + candidate->planned.start_s / time_s, 1) : 0;
}

/* Until a sixteenth more of the class is expected to be free, or the move itself ends. */
static double next_release_s(const struct policy_class *target, double now, double time_s)
{
    uint64_t milli = 0;
    for (size_t i = 0; i < target->release_count; i++) {
        milli += target->releases[i].milli;
        if (16 * milli >= target->total_milli)
            return target->releases[i].at - now;
    }
    return time_s;
}

static void describe_class(const struct policy_move *move, const struct policy_view *view,
                           const struct rl_arrivals *arrivals, float *inputs)
{
    const struct policy_class *target = &view->classes[move->class_index];
    double total = (double)target->total_milli;
    double left = (double)target->free_milli - move->milli;
    double time_s = move->estimate->order_s;
    bool has_arrivals = move->class_index < arrivals->by_class.count;
    inputs[RL_CLASS_SHARE] = clipped(2 * move->milli / total);
    inputs[RL_LEFT_IDLE] = scaled_log(1 + left / SHAPE_WHOLE, 2) - 1;
    inputs[RL_LEFT_IDLE_SHARE] = clipped(2 * left / total);
    inputs[RL_NEXT_RELEASE] = scaled_log(next_release_s(target, view->now, time_s) / time_s, 2.5F);
    inputs[RL_CLASS_HANDICAP] =
        has_arrivals ? clipped(arrivals->by_class.items[move->class_index].mean) : 0;
}

/* To a job, the cluster is the classes that it can use. */
static void describe_cluster(const struct rl_candidate *candidate, const struct policy_view *view,
                             const struct rl_arrivals *arrivals, float *inputs)
{
    const struct policy_job *job = candidate->job;
    double total = 0;
    double idle = 0;
    for (const struct policy_move *move = job->moves; move < job->moves + job->move_count; move++) {
        total += (double)view->classes[move->class_index].total_milli;
        idle += (double)view->classes[move->class_index].free_milli;
    }
    inputs[RL_IDLE_SHARE] = clipped(2 * idle / total);
    inputs[RL_QUEUED] = scaled_log(1 + (double)view->queued_milli / total, 1);
    inputs[RL_QUEUED_AHEAD] = scaled_log(1 + (double)candidate->ahead_milli / total, 1);
    inputs[RL_ARRIVING] = scaled_log(1 + recent_milli(arrivals, view->now) / total, 0.5F);
}

void rl_inputs_of(const struct rl_candidate *candidate, const struct policy_view *view,
                  const struct rl_arrivals *arrivals, float inputs[RL_INPUTS])
{
    inputs[RL_CONSTANT] = 1;
    describe_job(candidate, view, arrivals, inputs);
    describe_move(candidate, inputs);
    describe_class(candidate->move, view, arrivals, inputs);
    describe_cluster(candidate, view, arrivals, inputs);
}
