/* features.h - a job on a target, as the trees see it.
 *
 * Times are logarithms, and most are given relative to the anchor, which is history's estimate. The
 * trees only correct that, so what they learn holds for sizes and devices that they never saw.
 * A stored model names features by their position: a change here needs a new TREES_VERSION. */
#pragma once

#include "policies/cost/history.h"
#include "policies/cost/recall.h"

#define FEATURE_UNKNOWN (-99.0F)

/* Work that history has timed this closely is regular. */
#define FEATURE_REGULAR_SPREAD 0.2F

/* For each level of the recall. */
enum level_feature {
    LEVEL_LAST,
    LEVEL_NEAREST,
    LEVEL_NEAREST_GAP,
    LEVEL_QUICK_MEAN,
    LEVEL_SLOW_MEAN,
    LEVEL_LONG_MEAN,
    LEVEL_LOW,
    LEVEL_MEDIAN,
    LEVEL_HIGH,
    LEVEL_ROUGHNESS,
    LEVEL_UNFINISHED,
    LEVEL_SINCE_END,
    LEVEL_SINCE_START,
    LEVEL_RUNNING,
    LEVEL_YOUNGEST,
    LEVEL_OLDEST,
    LEVEL_STARTS_2, /* the mean time of so many of the latest starts */
    LEVEL_STARTS_6,
    LEVEL_STARTS_18,
    LEVEL_STARTS_ALL,
    LEVEL_FEATURES,
};

enum feature {
    FEATURE_ANCHOR,
    FEATURE_HISTORY,
    FEATURE_LIKELY,
    FEATURE_SPREAD,
    FEATURE_BASIS,
    FEATURE_RUNS,
    FEATURE_DEVICE_RUNS,
    FEATURE_LIMIT,
    FEATURE_SIZE,
    FEATURE_TASKS,
    FEATURE_DEVICES,
    FEATURE_CPUS,
    FEATURE_DEVICE_MODEL,
    FEATURE_LAST_END,
    FEATURE_OF_EXACT,
    FEATURE_OF_KIN = FEATURE_OF_EXACT + LEVEL_FEATURES,
    FEATURE_COUNT = FEATURE_OF_KIN + LEVEL_FEATURES,
};

/* A time that the job might take again. */
enum candidate_feature {
    CANDIDATE_TIME,
    CANDIDATE_FROM_ORDER, /* these three are filled in from the other trees' answers */
    CANDIDATE_DISTANCE,
    CANDIDATE_SPREAD,
    CANDIDATE_SECONDS,
    CANDIDATE_SOURCE,
    CANDIDATE_END,
    CANDIDATE_SUBMIT_GAP,
    CANDIDATE_SINCE_END,
    CANDIDATE_CLOSE_RUNS,
    CANDIDATE_NEAR_RUNS,
    CANDIDATE_NEAR_SIBLINGS,
    CANDIDATE_NEAR_KIN,
    CANDIDATE_HABIT,
    CANDIDATE_ALIKE,
    CANDIDATE_OUTLIVED,
    CANDIDATE_FEATURES,
};

enum {
    MOST_CANDIDATES = 14
};

struct features {
    float values[FEATURE_COUNT];
    uint32_t candidate_count;
    float candidates[MOST_CANDIDATES][CANDIDATE_FEATURES];
};

/* What features are made from. */
struct feature_source {
    const struct cost_query *query;
    const struct cost_target *target;
    const struct history_match *match;
    struct history_guess guess;
    const struct recall_entry *exact;
    const struct recall_entry *kin; /* the same name if that has run, or else the same user */
    float anchor;
    float to_anchor; /* added to a recalled log_s, gives it relative to the anchor */
};

struct feature_source feature_source(const struct history_match *match, const struct recall *recall,
                                     const struct cost_target *target);

/* Leaves it without candidates. */
void features_describe_job(struct features *features, const struct feature_source *source);
void features_add_candidates(struct features *features, const struct feature_source *source);

/* A candidate that is no run's time. */
void features_plain_candidate(float *candidate, const struct features *features, float time);

struct feature_name {
    char text[80];
};

struct feature_name feature_name(enum feature feature);
