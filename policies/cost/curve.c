/* Terms are chosen one at a time, by an information criterion: a term must shrink the error by
 * enough to pay its price. The error is the mean absolute one, so that a run that was disturbed
 * neither makes a term nor hides one. */
#include "policies/cost/curve.h"

#include <math.h>

#include "common/macros.h"

enum {
    TWINS = 2, /* runs kept of the same inputs, so that repeats do not crowd out the others */
    SLOPE_STEPS = 7,
};

static const float timing_noise = 0.02F; /* an error below this is no better a fit */
static const double doubt_per_log = 0.1; /* added deviation, as an input leaves its range */

/* Proportion is by far the commonest, so the others need more evidence. */
static const struct form {
    float power;
    bool has_start_up;
    float price;
} forms[] = {
    {1, false, 4}, {1, true, 7},   {-1, false, 6},    {-1, true, 10},    {2, false, 8},
    {2, true, 15}, {3, false, 10}, {0.5F, false, 14}, {1.5F, false, 12},
};

/* Of proportion to the presumed input. It wins when the runs cannot tell. */
static const float presumed_price = -1;

/* The runs as columns. */
struct fitting {
    const struct curve_run *runs;
    size_t count;
    size_t group_count;
    uint8_t groups[CURVE_RUNS]; /* numbered from 0 */
    float rest[CURVE_RUNS];     /* log_s, less the terms that are held fixed */
};

struct fit {
    struct curve_term term; /* a power of 0 is no term */
    float error;
    float score; /* lower is better */
};

void curve_fini(struct curve *curve)
{
    TG_ARRAY_FREE(&curve->runs);
}

static bool are_twins(const struct curve_run *a, const struct curve_run *b)
{
    for (size_t i = 0; i < CURVE_INPUTS; i++)
        if (a->inputs.values[i] != b->inputs.values[i])
            return false;
    return a->group == b->group;
}

const struct curve_run *curve_last_run(const struct curve *curve, uint32_t group)
{
    for (size_t i = curve->runs.count; i-- > 0;)
        if (curve->runs.items[i].group == group)
            return &curve->runs.items[i];
    return NULL;
}

/* The oldest that is not all that its group has left. */
static size_t run_to_forget(const struct curve *curve)
{
    for (size_t i = 0; i < curve->runs.count; i++)
        if (curve_last_run(curve, curve->runs.items[i].group) != &curve->runs.items[i])
            return i;
    return 0;
}

void curve_add(struct curve *curve, const struct curve_inputs *inputs, uint32_t group, double log_s)
{
    struct curve_run run = {.inputs = *inputs, .group = group, .log_s = (float)log_s};
    size_t twins = 0;
    size_t oldest_twin = 0;
    for (size_t i = curve->runs.count; i-- > 0;) {
        if (are_twins(&curve->runs.items[i], &run)) {
            twins++;
            oldest_twin = i;
        }
    }
    if (twins == TWINS || curve->runs.count == CURVE_RUNS) {
        size_t forgotten = twins == TWINS ? oldest_twin : run_to_forget(curve);
        TG_REMOVE(&curve->runs, forgotten);
    }
    TG_PUSH(&curve->runs, run);
    curve->is_fitted = false;
}

static float term_at(const struct curve_term *term, const struct curve_inputs *inputs)
{
    float log_power = term->power * logf(fmaxf(inputs->values[term->input], term->high * 1e-9F));
    return term->slope > 0 ? log1pf(term->slope * expf(fminf(log_power, 60))) : log_power;
}

/* Takes each group's weighted mean from its values. */
static void centre(const struct fitting *fitting, const float *weights, float *values)
{
    float sums[CURVE_RUNS] = {0};
    float totals[CURVE_RUNS] = {0};
    for (size_t i = 0; i < fitting->count; i++) {
        sums[fitting->groups[i]] += weights[i] * values[i];
        totals[fitting->groups[i]] += weights[i];
    }
    for (size_t i = 0; i < fitting->count; i++)
        values[i] -= sums[fitting->groups[i]] / totals[fitting->groups[i]];
}

/* Centres the errors, weighs down the runs that stand out, and returns the mean absolute error. */
static float reweigh(const struct fitting *fitting, float *errors, float *weights)
{
    centre(fitting, weights, errors);
    float sum = 0;
    for (size_t i = 0; i < fitting->count; i++)
        sum += fabsf(errors[i]);
    float error = sum / (float)fitting->count;
    for (size_t i = 0; i < fitting->count; i++) {
        float deviations = errors[i] / (error + timing_noise);
        weights[i] = 1 / (1 + deviations * deviations);
    }
    return error;
}

static void weigh_equally(float *weights)
{
    for (size_t i = 0; i < CURVE_RUNS; i++)
        weights[i] = 1;
}

/* The c of 1 + c x^p, by Gauss-Newton steps on its logarithm. */
static float fit_slope(const struct fitting *fitting, const struct curve_term *power)
{
    float powers[CURVE_RUNS];
    float errors[CURVE_RUNS];
    float gains[CURVE_RUNS];
    float weights[CURVE_RUNS];
    float sum = 0;
    for (size_t i = 0; i < fitting->count; i++) {
        powers[i] = expf(fminf(term_at(power, &fitting->runs[i].inputs), 60));
        sum += powers[i];
    }
    float slope = (float)fitting->count / fmaxf(sum, 1e-20F);
    weigh_equally(weights);
    for (int step = 0; step < SLOPE_STEPS; step++) {
        for (size_t i = 0; i < fitting->count; i++) {
            errors[i] = fitting->rest[i] - logf(1 + slope * powers[i]);
            gains[i] = slope * powers[i] / (1 + slope * powers[i]);
        }
        reweigh(fitting, errors, weights);
        centre(fitting, weights, gains);
        float along = 0;
        float length = 1e-9F;
        for (size_t i = 0; i < fitting->count; i++) {
            along += weights[i] * gains[i] * errors[i];
            length += weights[i] * gains[i] * gains[i];
        }
        float change = TG_CLAMP(along / length, -1.5F, 1.5F);
        slope *= expf(change);
        if (fabsf(change) < 0.01F)
            break;
    }
    return slope;
}

/* Leaves each run's error in `errors`. */
static struct fit judge(const struct fitting *fitting, struct curve_term term, float price,
                        float *errors)
{
    float weights[CURVE_RUNS];
    for (size_t i = 0; i < fitting->count; i++)
        errors[i] =
            fitting->rest[i] - (term.power != 0 ? term_at(&term, &fitting->runs[i].inputs) : 0);
    weigh_equally(weights);
    reweigh(fitting, errors, weights);
    float error = reweigh(fitting, errors, weights);
    float evidence = (float)(fitting->count - fitting->group_count + 1);
    return (struct fit){term, error, 2 * evidence * logf(error + timing_noise) + price};
}

static struct curve_term proportion_to(const struct fitting *fitting, uint32_t input)
{
    struct curve_term term = {.input = input, .power = 1, .low = INFINITY};
    for (size_t i = 0; i < fitting->count; i++) {
        term.low = fminf(term.low, fitting->runs[i].inputs.values[input]);
        term.high = fmaxf(term.high, fitting->runs[i].inputs.values[input]);
    }
    return term;
}

static void try_presumed(const struct fitting *fitting, uint32_t input, struct fit *best)
{
    float errors[CURVE_RUNS];
    struct curve_term term = proportion_to(fitting, input);
    if (term.low == 0)
        return;
    struct fit fit = judge(fitting, term, presumed_price, errors);
    if (fit.score < best->score)
        *best = fit;
}

static void try_input(const struct fitting *fitting, uint32_t input, size_t spare_runs,
                      struct fit *best)
{
    struct curve_term term = proportion_to(fitting, input);
    for (size_t i = 0; i < TG_COUNT(forms) && term.low < term.high; i++) {
        const struct form *form = &forms[i];
        if (spare_runs <= form->has_start_up || (term.low == 0 && form->power < 0))
            continue;
        float errors[CURVE_RUNS];
        term.power = form->power;
        term.slope = 0;
        if (form->has_start_up)
            term.slope = fit_slope(fitting, &term);
        struct fit fit = judge(fitting, term, form->price, errors);
        if (fit.score < best->score)
            *best = fit;
    }
}

/* Sets `rest` to what the curve's terms leave, that in `slot` aside. */
static void hold_others(struct fitting *fitting, const struct curve *curve, size_t slot)
{
    for (size_t i = 0; i < fitting->count; i++) {
        fitting->rest[i] = fitting->runs[i].log_s;
        for (size_t t = 0; t < curve->term_count; t++)
            if (t != slot)
                fitting->rest[i] -= term_at(&curve->terms[t], &fitting->runs[i].inputs);
    }
}

/* Puts the best term for what the others leave in `slot`. False if none pays its price. */
static bool choose_term(struct fitting *fitting, struct curve *curve, size_t slot)
{
    size_t spent = fitting->group_count;
    uint32_t taken = 0;
    for (size_t t = 0; t < curve->term_count; t++) {
        if (t != slot) {
            taken |= 1U << curve->terms[t].input;
            spent += 2;
        }
    }
    float errors[CURVE_RUNS];
    hold_others(fitting, curve, slot);
    struct fit best = judge(fitting, (struct curve_term){0}, 0, errors);
    if (curve->presumed != CURVE_NO_INPUT && !(taken & 1U << curve->presumed))
        try_presumed(fitting, curve->presumed, &best);
    bool can_improve = spent < fitting->count && best.error >= timing_noise / 2;
    for (uint32_t input = 0; can_improve && input < CURVE_INPUTS; input++)
        if (!(taken & 1U << input))
            try_input(fitting, input, fitting->count - spent, &best);
    if (best.term.power != 0)
        curve->terms[slot] = best.term;
    return best.term.power != 0;
}

static struct fitting fitting_of(const struct curve *curve)
{
    struct fitting fitting = {.runs = curve->runs.items, .count = curve->runs.count};
    for (size_t i = 0; i < fitting.count; i++) {
        size_t first = 0;
        while (fitting.runs[first].group != fitting.runs[i].group)
            first++;
        fitting.groups[i] = first < i ? fitting.groups[first] : (uint8_t)fitting.group_count++;
    }
    return fitting;
}

bool curve_fit(struct curve *curve, uint32_t presumed)
{
    if (curve->runs.count == 0 || (curve->is_fitted && curve->presumed == presumed))
        return curve->term_count > 0;
    curve->is_fitted = true;
    curve->presumed = presumed;

    struct fitting fitting = fitting_of(curve);
    curve->term_count = 0;
    while (curve->term_count < CURVE_TERMS && choose_term(&fitting, curve, curve->term_count))
        curve->term_count++;
    for (size_t slot = 0; curve->term_count > 1 && slot < curve->term_count; slot++)
        choose_term(&fitting, curve, slot); /* each was chosen before the next was known */

    float errors[CURVE_RUNS];
    hold_others(&fitting, curve, CURVE_TERMS);
    float error = judge(&fitting, (struct curve_term){0}, 0, errors).error;
    for (size_t i = 0; i < fitting.count; i++)
        curve->runs.items[i].level = fitting.rest[i] - errors[i];

    /* A normal variance is pi/2 times the square of the mean absolute error. Few runs fit well by
     * luck, so one that missed by a quarter is counted in. */
    float spare = (float)(fitting.count - fitting.group_count);
    curve->variance = ((float)fitting.count * (float)M_PI_2 * error * error + 0.06F) / (spare + 1);
    return curve->term_count > 0;
}

double curve_shape(const struct curve *curve, const struct curve_inputs *inputs)
{
    double sum = 0;
    for (size_t t = 0; t < curve->term_count; t++)
        sum += term_at(&curve->terms[t], inputs);
    return sum;
}

double curve_level(const struct curve *curve, uint32_t group)
{
    const struct curve_run *run = curve_last_run(curve, group);
    return run ? run->level : NAN;
}

double curve_variance(const struct curve *curve, const struct curve_inputs *inputs)
{
    double variance = curve->variance;
    for (size_t t = 0; t < curve->term_count; t++) {
        const struct curve_term *term = &curve->terms[t];
        struct curve_inputs nearest = *inputs;
        nearest.values[term->input] = TG_CLAMP(inputs->values[term->input], term->low, term->high);
        double doubt = doubt_per_log * (term_at(term, inputs) - term_at(term, &nearest));
        variance += doubt * doubt;
    }
    return variance;
}
