/* What a finished run teaches. */
#include "policies/cost/history.h"

#include <math.h>
#include <utlist.h>

#include "common/macros.h"
#include "policies/cost/trial.h"

enum {
    MAX_ENTRIES = 1 << 16, /* beyond this, those that ran longest ago are forgotten */
    TELLING_RUNS = 3,      /* of one kind of work in one place, that count towards scaling */
    VOTING_RUNS = 6,       /* of one command, that count towards the meaning of its words */
};

/* The errors to expect before there are any to go by, as standard deviations. */
static const double first_errors[] = {
    [COST_BASIS_EXACT] = 0.3, [COST_BASIS_PATTERN] = 0.7,  [COST_BASIS_NAME] = 1.2,
    [COST_BASIS_USER] = 2,    [COST_BASIS_EVERYONE] = 2.5, [COST_BASIS_NONE] = 2.5,
};
static const double first_scaled_error = 0.5;
static const double error_weight = 0.04;
static const double least_error = 0.1;

static const double start_up_s = 60;
static const double size_inertia = 8;
static const double pair_variance = 0.03; /* between two places, beyond the runs' own */

/* One run, as it is learned. */
struct lesson {
    struct cost_query query;
    struct scaling_place place;
    double log_s;
    double setup_s;
    double run_s;
    bool is_whole; /* rather than a lower bound */
};

static void entry_destroy(struct history_entry *entry)
{
    TG_ARRAY_FREE(&entry->averages);
    scaling_fini(&entry->scaling);
    curve_fini(&entry->curve);
    free(entry);
}

/* Finds or makes the entry, and makes it the last to be forgotten. */
static struct history_entry *touch_entry(struct history *history, uint64_t key)
{
    struct history_entry *entry;
    TABLE_FIND(history->entries, key, entry);
    if (entry) {
        DL_DELETE(history->by_age, entry);
    } else {
        entry = TG_NEW(struct history_entry);
        entry->key = key;
        TABLE_ADD(history->entries, key, entry);
    }
    DL_APPEND(history->by_age, entry);
    return entry;
}

static void forget_oldest(struct history *history)
{
    struct history_entry *entry = history->by_age;
    DL_DELETE(history->by_age, entry);
    HASH_DEL(history->entries, entry);
    entry_destroy(entry);
}

static size_t get_average(struct history_entry *entry, const struct scaling_place *place)
{
    for (size_t i = 0; i < entry->averages.count; i++) {
        const struct scaling_place *other = &entry->averages.items[i].place;
        if (other->device == place->device && other->milli == place->milli)
            return i;
    }
    TG_PUSH(&entry->averages, (struct average){.place = *place});
    return entry->averages.count - 1;
}

static void learn_error(struct history *history, const struct history_match *match,
                        const struct history_guess *guess, const struct lesson *lesson)
{
    double squared = (lesson->log_s - guess->mean) * (lesson->log_s - guess->mean);
    double *error = &history->errors[match->basis];
    if (match->basis <= COST_BASIS_NAME && guess->device_runs == 0) {
        squared -= guess->variance - history->scaled_error;
        error = &history->scaled_error;
    }
    if (match->basis != COST_BASIS_NONE)
        *error = fmax(*error + error_weight * (squared - *error), least_error * least_error);
}

/* Compares a run with the same work in other places. Only the first few runs in a place tell, so
 * that one job that is repeated all day does not speak for all the others. */
static void learn_scaling(const struct history_match *match, const struct history_guess *guess,
                          const struct lesson *lesson)
{
    if (match->basis > COST_BASIS_NAME || guess->device_runs >= TELLING_RUNS)
        return;
    const struct history_entry *entry = match->entries[match->basis];
    double own_variance = guess->variance - (guess->device_runs ? 0 : match->history->scaled_error);
    double variance = (pair_variance + 2 * fmax(own_variance, 0)) * (double)entry->averages.count;
    for (size_t i = 0; i < entry->averages.count; i++) {
        const struct scaling_place *other = &entry->averages.items[i].place;
        if (other->device != lesson->place.device || other->milli != lesson->place.milli)
            scaling_learn(&match->scaling, other, &lesson->place,
                          lesson->log_s - history_expect(match, match->basis, i), variance);
    }
}

/* Only a command's first few runs tell, for the same reason. */
static void learn_curve(struct history *history, struct history_entry *entry, uint32_t group,
                        const struct lesson *lesson, double log_s)
{
    const struct curve_run *last = curve_last_run(&entry->curve, group);
    if (last && entry->runs <= VOTING_RUNS)
        amounts_learn(&history->amounts, lesson->query.signature, last->inputs.values + 1,
                      log_s - last->log_s);
    struct curve_inputs inputs = history_inputs(&lesson->query);
    curve_add(&entry->curve, &inputs, group, log_s);
}

static void learn_level(struct history *history, enum cost_basis level, uint64_t key,
                        const struct lesson *lesson, double log_size)
{
    struct history_entry *entry = touch_entry(history, key);
    struct average_run run = {lesson->log_s - log_size, log_size, lesson->setup_s};
    struct scaling_place place = lesson->place;
    if (level > COST_BASIS_NAME) {
        run.log_s -= history_slowness(history, &place);
        run.setup_s = 0;
        place = (struct scaling_place){0};
    }
    size_t index = get_average(entry, &place);
    average_add(&entry->averages.items[index], &run,
                level == COST_BASIS_EXACT ? INFINITY : size_inertia);
    entry->runs++;
    entry->spent_s += (float)lesson->run_s;

    if (level == COST_BASIS_PATTERN || level == COST_BASIS_NAME)
        scaling_count_try(&entry->scaling, place.device);
    bool has_inputs = lesson->query.signature->number_count > 0 || lesson->query.size > 0;
    if (level == COST_BASIS_PATTERN && has_inputs && lesson->is_whole)
        learn_curve(history, entry, (uint32_t)index, lesson, run.log_s);
}

static void learn_levels(const struct history_match *match, const struct lesson *lesson)
{
    for (enum cost_basis level = COST_BASIS_EXACT; level < COST_BASIS_NONE; level++) {
        learn_level(match->history, level, history_key(match->query, level), lesson,
                    match->log_size);
        if (match->amount >= 0 && level >= COST_BASIS_NAME)
            learn_level(match->history, level, history_amount_key(match, level), lesson,
                        history_log_amount(match));
    }
}

/* Or else a device on which the job always crashes would be tried for ever. */
static void count_vain_try(const struct history_match *match, uint64_t device)
{
    for (size_t i = 1; i < SCALING_LAYERS; i++)
        if (match->scaling.layers[i])
            scaling_count_try(match->scaling.layers[i], device);
}

/* A run that did not finish teaches only if it was already longer than expected. A crash at
 * start-up may be longer than the user's other jobs, and still says nothing about this one. */
static bool teaches(const struct cost_record *record, const struct history_match *match,
                    const struct history_guess *guess, double log_s)
{
    if (record->end == COST_END_FAILED && match->basis > COST_BASIS_NAME && log_s < log(start_up_s))
        return false;
    return record->end == COST_END_DONE || log_s > guess->mean;
}

static void observe(struct cost_model *model, const struct cost_record *record)
{
    struct history *history = TG_CONTAINER(model, struct history, model);
    model->generation++;
    trial_note_end(history, record);
    if (!cost_record_has_time(record))
        return;
    struct cost_target target = cost_record_target(record);
    struct lesson lesson = {
        .query = cost_record_query(record),
        .place = history_place(&target),
        .log_s = cost_record_log_s(record),
        .setup_s = fmax(record->staging_s, 0) + fmax(record->load_s, 0),
        .run_s = record->run_s,
        .is_whole = record->end == COST_END_DONE,
    };
    struct history_match match = history_match(history, &lesson.query);
    struct history_guess guess = history_guess(&match, &lesson.place);
    trial_settle(&match, target.key, record);

    if (!teaches(record, &match, &guess, lesson.log_s)) {
        count_vain_try(&match, target.key);
        return;
    }
    learn_scaling(&match, &guess, &lesson);
    learn_error(history, &match, &guess, &lesson);
    learn_levels(&match, &lesson);
    while (HASH_COUNT(history->entries) > MAX_ENTRIES)
        forget_oldest(history);
}

static void started(struct cost_model *model, const struct cost_query *query,
                    const struct cost_target *target)
{
    if (trial_note_start(TG_CONTAINER(model, struct history, model), query, target))
        model->generation++;
}

static void destroy(struct cost_model *model)
{
    struct history *history = TG_CONTAINER(model, struct history, model);
    TABLE_DESTROY(history->entries, entry_destroy);
    TABLE_DESTROY(history->under_way, free);
    scaling_fini(&history->scaling);
    free(history);
}

struct cost_model *cost_history_create(void)
{
    struct history *history = TG_NEW(struct history);
    history->model = (struct cost_model){
        .predict = history_predict,
        .revise = cost_revise_by_spread,
        .started = started,
        .observe = observe,
        .destroy = destroy,
    };
    for (size_t i = 0; i < TG_COUNT(first_errors); i++)
        history->errors[i] = first_errors[i] * first_errors[i];
    history->scaled_error = first_scaled_error * first_scaled_error;
    return &history->model;
}
