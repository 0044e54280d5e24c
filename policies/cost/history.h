/* history.h - the inside of the cost model that needs no training. history.c keeps it up to date,
 * and history_estimate.c answers from it.
 *
 * Each level of each signature has an entry. The close levels keep an average for each place where
 * they ran. The loose ones, the user's and everybody's, keep one, with the device's slowness taken
 * out: they mix unlike jobs, so a device that happened to get short ones would look fast.
 *
 * Where a number is known to be an amount of work, the levels that mix commands have a second entry
 * for its word, with times per unit. That one answers if it can. */
#pragma once

#include "policies/cost.h"
#include "policies/cost/amounts.h"
#include "policies/cost/average.h"
#include "policies/cost/curve.h"
#include "policies/cost/scaling.h"
#include "policies/cost/table.h"

struct history_entry {
    uint64_t key;
    uint32_t runs;
    float spent_s;
    float trial_debt_s;                /* of a user; see trial.c */
    TG_ARRAY(struct average) averages; /* at least one */
    struct scaling scaling;            /* of a pattern or a name */
    struct curve curve;                /* of a pattern; its groups are indexes of `averages` */
    struct history_entry *prev, *next;
    UT_hash_handle hh;
};

/* The attempts of one pattern or name that are running on one device. */
struct history_count {
    uint64_t key;
    uint32_t attempts;
    UT_hash_handle hh;
};

struct history {
    struct cost_model model;
    struct history_entry *entries;
    struct history_entry *by_age; /* the one that ran longest ago first */
    struct history_count *under_way;
    struct scaling scaling;
    struct amounts amounts;

    /* The mean squared error that estimates have had here, by what they rested on. */
    double errors[COST_BASIS_NONE + 1];
    double scaled_error; /* of those carried over from another place */
};

/* All that is known about one job. */
struct history_match {
    struct history *history;
    const struct cost_query *query;
    struct history_entry *entries[COST_BASIS_NONE + 1]; /* NULL where nothing has run */
    enum cost_basis basis;                              /* the closest that has */
    struct scaling_layers scaling;
    double log_size;                       /* of the stated size; 0 if there is none */
    int amount;                            /* amounts_find(); -1 if a size is stated */
    double log_units[COST_BASIS_NONE + 1]; /* the job's work, in the unit of each entry */
};

struct history_match history_match(struct history *history, const struct cost_query *query);

/* In logarithms of seconds. */
struct history_guess {
    double likely;
    double mean;
    double variance;
    double setup_s;
    uint32_t device_runs;
};

struct history_guess history_guess(const struct history_match *match,
                                   const struct scaling_place *place);

/* The time that one of an entry's averages gives for the job, in that average's place. */
double history_expect(const struct history_match *match, enum cost_basis level, size_t average);

/* An estimate that lacks only its times. */
struct cost_estimate history_grounds(const struct history_match *match,
                                     const struct history_guess *guess);

void history_predict(struct cost_model *model, const struct cost_query *query,
                     const struct cost_target *targets, size_t count,
                     struct cost_estimate *estimates);

uint64_t history_key(const struct cost_query *query, enum cost_basis level);
struct scaling_place history_place(const struct cost_target *target);
struct curve_inputs history_inputs(const struct cost_query *query);

/* For a match that has an amount. */
uint64_t history_amount_key(const struct history_match *match, enum cost_basis level);
double history_log_amount(const struct history_match *match);

/* Of the device alone, for work in general. */
double history_slowness(struct history *history, const struct scaling_place *place);
