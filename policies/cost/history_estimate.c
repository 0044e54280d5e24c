/* An estimate comes from the closest level of the signature that has ever run. */
#include "policies/cost/history.h"

#include <math.h>

#include "common/macros.h"
#include "policies/cost/trial.h"

static const double blind_guess_s = 60;
static const double least_variance = 0.03 * 0.03;
static const double p90_deviations = 1.2816;

/* How far one user's kinds of job lie from each other, as a variance. */
static const double variance_between_kinds = 1.5;

uint64_t history_key(const struct cost_query *query, enum cost_basis level)
{
    /* Seconds per task and seconds per unit of work must not be averaged together. */
    uint64_t hash = level == COST_BASIS_EVERYONE ? 0 : query->signature->levels[level];
    return tg_mix64(hash) + 2 * (uint64_t)level + (query->size > 0);
}

uint64_t history_amount_key(const struct history_match *match, enum cost_basis level)
{
    return tg_mix64(history_key(match->query, level)) +
           match->query->signature->words[match->amount];
}

double history_log_amount(const struct history_match *match)
{
    return log((double)match->query->signature->numbers[match->amount]);
}

struct scaling_place history_place(const struct cost_target *target)
{
    uint32_t milli = target->device_milli ? target->device_milli : target->cpu_milli;
    return (struct scaling_place){
        .device = target->key,
        .milli = milli,
        .log_amount = milli ? logf((float)milli / SHAPE_WHOLE) : 0,
        .nominal_slowness = -logf((float)target->speed),
    };
}

/* The size is an input too: the time per unit falls with it where there is a start-up cost. */
struct curve_inputs history_inputs(const struct cost_query *query)
{
    struct curve_inputs inputs = {{(float)TG_CLAMP(query->size, 0, 1e30)}};
    for (size_t i = 0; i < query->signature->number_count; i++)
        inputs.values[i + 1] = query->signature->numbers[i];
    return inputs;
}

double history_slowness(struct history *history, const struct scaling_place *place)
{
    struct scaling_place one = {place->device, SHAPE_WHOLE, 0, place->nominal_slowness};
    return scaling_handicap(&(struct scaling_layers){{&history->scaling}}, &one);
}

static struct history_entry *find_entry(const struct history *history, uint64_t key)
{
    struct history_entry *entry;
    TABLE_FIND(history->entries, key, entry);
    return entry;
}

static void match_level(struct history_match *match, enum cost_basis level)
{
    struct history_entry *entry = NULL;
    if (match->amount >= 0 && level >= COST_BASIS_NAME)
        entry = find_entry(match->history, history_amount_key(match, level));
    match->log_units[level] = entry ? history_log_amount(match) : match->log_size;
    if (!entry)
        entry = find_entry(match->history, history_key(match->query, level));
    if (!entry)
        return;
    match->entries[level] = entry;
    if (match->basis == COST_BASIS_NONE)
        match->basis = level;
    if (level == COST_BASIS_PATTERN || level == COST_BASIS_NAME)
        match->scaling.layers[level] = &entry->scaling;
}

struct history_match history_match(struct history *history, const struct cost_query *query)
{
    struct history_match match = {
        .history = history,
        .query = query,
        .basis = COST_BASIS_NONE,
        .scaling = {{&history->scaling}},
        .log_size = query->size > 0 ? log(query->size) : 0,
        .amount = query->size > 0 ? -1 : amounts_find(&history->amounts, query->signature),
    };
    for (enum cost_basis level = COST_BASIS_EXACT; level <= COST_BASIS_USER; level++)
        match_level(&match, level);
    if (match.basis == COST_BASIS_NONE)
        match_level(&match, COST_BASIS_EVERYONE);
    return match;
}

/* What this work has shown, tempered by what is usual. A few runs that agree closely are strong
 * evidence, so the two are averaged as logarithms. */
static double tempered_variance(double own, uint32_t runs, double usual)
{
    if (runs < 2)
        return usual;
    float samples = (float)TG_MIN(runs - 1, 4U);
    float ratio = (float)((own * runs / (runs - 1) + least_variance) / usual);
    return usual * powf(ratio, samples / (samples + 1));
}

static bool guess_from_curve(const struct history_match *match, size_t index,
                             struct history_guess *guess)
{
    struct curve *curve = &match->entries[COST_BASIS_PATTERN]->curve;
    uint32_t presumed = match->amount < 0 ? CURVE_NO_INPUT : (uint32_t)match->amount + 1;
    double level = curve_fit(curve, presumed) ? curve_level(curve, (uint32_t)index) : NAN;
    if (isnan(level))
        return false;
    struct curve_inputs inputs = history_inputs(match->query);
    guess->mean = guess->likely = level + curve_shape(curve, &inputs) + match->log_size;
    guess->variance = curve_variance(curve, &inputs);
    return true;
}

static struct history_guess guess_from(const struct history_match *match, enum cost_basis level,
                                       size_t index)
{
    const struct average *average = &match->entries[level]->averages.items[index];
    struct history_guess guess = {.setup_s = average->setup_s, .device_runs = average->runs};
    if (level == COST_BASIS_PATTERN && guess_from_curve(match, index, &guess))
        return guess;

    double usual = match->history->errors[level];
    double own = average_variance(average);
    guess.mean = guess.likely =
        average_at(average, match->log_units[level]) + match->log_units[level];
    if (level == COST_BASIS_EXACT)
        guess.likely = average_median(average) + match->log_size;
    if (level <= COST_BASIS_PATTERN)
        guess.variance = tempered_variance(own, average->runs, usual);
    else
        guess.variance = average->runs < 4 ? usual : (usual + own) / 2;
    return guess;
}

double history_expect(const struct history_match *match, enum cost_basis level, size_t average)
{
    struct history_guess guess;
    if (level == COST_BASIS_PATTERN && guess_from_curve(match, average, &guess))
        return guess.mean;
    return average_at(&match->entries[level]->averages.items[average], match->log_units[level]) +
           match->log_units[level];
}

static struct history_guess guess_loosely(const struct history_match *match, enum cost_basis level,
                                          const struct scaling_place *place)
{
    struct history_guess guess = {.mean = log(blind_guess_s),
                                  .variance = match->history->errors[COST_BASIS_NONE]};
    if (level != COST_BASIS_NONE)
        guess = guess_from(match, level, 0);
    guess.mean = guess.likely = guess.mean + history_slowness(match->history, place);
    guess.device_runs = 0;
    return guess;
}

/* From the places where it has run. Those most like this one count most. */
static struct history_guess guess_by_scaling(const struct history_match *match,
                                             const struct scaling_place *place)
{
    const struct history_entry *entry = match->entries[match->basis];
    double sum = 0;
    double total = 0;
    double heaviest = 0;
    size_t nearest = 0;
    for (size_t i = 0; i < entry->averages.count; i++) {
        const struct average *other = &entry->averages.items[i];
        double weight = TG_MIN(other->runs + 2, 6U) *
                        (other->place.device == place->device ? 6 : 1) *
                        (other->place.milli == place->milli ? 4 : 1);
        sum += weight * (history_expect(match, match->basis, i) -
                         scaling_handicap(&match->scaling, &other->place));
        total += weight;
        if (weight > heaviest) {
            heaviest = weight;
            nearest = i;
        }
    }
    struct history_guess guess = guess_from(match, match->basis, nearest);
    guess.mean = guess.likely = sum / total + scaling_handicap(&match->scaling, place);
    guess.variance += match->history->scaled_error;
    guess.device_runs = 0;
    return guess;
}

/* A few runs that differ widely say less than the user's many others. */
static void lean_on_user(const struct history_match *match, const struct scaling_place *place,
                         struct history_guess *guess)
{
    if (guess->variance < 0.5 || !match->entries[COST_BASIS_USER] || match->query->size > 0)
        return;
    double noise = guess->variance / TG_MIN(match->entries[match->basis]->runs, 12U);
    double user = guess_loosely(match, COST_BASIS_USER, place).mean;
    guess->mean += (user - guess->mean) * noise / (noise + variance_between_kinds);
}

struct history_guess history_guess(const struct history_match *match,
                                   const struct scaling_place *place)
{
    if (match->basis > COST_BASIS_NAME)
        return guess_loosely(match, match->basis, place);

    const struct history_entry *entry = match->entries[match->basis];
    size_t own = 0;
    while (own < entry->averages.count &&
           (entry->averages.items[own].place.device != place->device ||
            entry->averages.items[own].place.milli != place->milli))
        own++;
    struct history_guess guess = own < entry->averages.count ? guess_from(match, match->basis, own)
                                                             : guess_by_scaling(match, place);
    lean_on_user(match, place, &guess);
    return guess;
}

struct cost_estimate history_grounds(const struct history_match *match,
                                     const struct history_guess *guess)
{
    const struct history_entry *entry = match->entries[match->basis];
    return (struct cost_estimate){
        .spread = sqrt(TG_MAX(guess->variance, least_variance)),
        .setup_s = guess->setup_s,
        .basis = match->basis,
        .runs = entry ? entry->runs : 0,
        .device_runs = guess->device_runs,
    };
}

static struct cost_estimate estimate_on(const struct history_match *match,
                                        const struct cost_target *target)
{
    struct scaling_place place = history_place(target);
    struct history_guess guess = history_guess(match, &place);
    struct cost_estimate estimate = history_grounds(match, &guess);
    struct cost_logs logs = {guess.likely, guess.mean,
                             guess.mean + p90_deviations * estimate.spread};
    cost_set_times(&estimate, &logs, match->query, target);
    return estimate;
}

void history_predict(struct cost_model *model, const struct cost_query *query,
                     const struct cost_target *targets, size_t count,
                     struct cost_estimate *estimates)
{
    struct history_match match = history_match(TG_CONTAINER(model, struct history, model), query);
    for (size_t i = 0; i < count; i++)
        estimates[i] = estimate_on(&match, &targets[i]);
    trial_offer(&match, targets, count, estimates);
}
