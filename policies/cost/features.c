#include "policies/cost/features.h"

#include <math.h>
#include <stdio.h>

#include "common/macros.h"

enum {
    EXACT_CANDIDATES = 8,
    LATEST_STARTS = 10,
    NAMED_RUNS = 3, /* a name with fewer says less than its user */
};

enum candidate_source {
    SOURCE_PLAIN = -1,
    SOURCE_EXACT = 0, /* these two count up with each older run */
    SOURCE_KIN = RECALL_RUNS,
};

/* Times this close, as logarithms, count as much the same. */
static const float near_width = 0.55F;

/* History's estimate for regular work. The more erratic, the more the latest runs count. */
static float anchor_of(const struct feature_source *source, float to_seconds)
{
    float history = (float)source->guess.mean;
    const struct recall_entry *entry = source->exact;
    if (entry->runs.count == 0)
        return history;
    float recent = 0.6F * entry->quick_mean + 0.25F * entry->slow_mean +
                   0.15F * entry->sorted[entry->runs.count / 2] + to_seconds;
    float erratic = (sqrtf((float)source->guess.variance) - FEATURE_REGULAR_SPREAD) / 0.3F;
    return history + TG_CLAMP(erratic, 0, 1) * (recent - history);
}

struct feature_source feature_source(const struct history_match *match, const struct recall *recall,
                                     const struct cost_target *target)
{
    struct scaling_place place = history_place(target);
    struct feature_source source = {
        .query = match->query,
        .target = target,
        .match = match,
        .guess = history_guess(match, &place),
        .exact = recall_find(recall, match->query, RECALL_EXACT),
        .kin = recall_find(recall, match->query, RECALL_NAME),
    };
    if (source.kin->run_count < source.exact->run_count + NAMED_RUNS)
        source.kin = recall_find(recall, match->query, RECALL_USER);
    float to_seconds = (float)(match->log_size + history_slowness(match->history, &place));
    source.anchor = anchor_of(&source, to_seconds);
    source.to_anchor = to_seconds - source.anchor;
    return source;
}

static float log_span(double span_s)
{
    return logf((float)fabs(span_s) + 0.01F);
}

/* The run that was submitted closest to the job: in a sweep, its sibling. */
static const struct recall_run *nearest_run(const struct recall_entry *entry, double submitted_at)
{
    const struct recall_run *nearest = entry->runs.items;
    TG_FOREACH (run, &entry->runs)
        if (fabs(run->submitted_at - submitted_at) < fabs(nearest->submitted_at - submitted_at))
            nearest = run;
    return nearest;
}

static void describe_runs(float *values, const struct recall_entry *entry,
                          const struct feature_source *source)
{
    const struct recall_run *runs = entry->runs.items;
    const struct recall_run *nearest = nearest_run(entry, source->query->submitted_at);
    size_t last = entry->runs.count - 1;
    float shift = source->to_anchor;
    values[LEVEL_LAST] = runs[0].log_s + shift;
    values[LEVEL_NEAREST] = nearest->log_s + shift;
    values[LEVEL_NEAREST_GAP] = log_span(nearest->submitted_at - source->query->submitted_at);
    values[LEVEL_QUICK_MEAN] = entry->quick_mean + shift;
    values[LEVEL_SLOW_MEAN] = entry->slow_mean + shift;
    values[LEVEL_LONG_MEAN] = entry->long_mean + shift;
    values[LEVEL_LOW] = entry->sorted[last / 5] + shift;
    values[LEVEL_MEDIAN] = entry->sorted[last / 2] + shift;
    values[LEVEL_HIGH] = entry->sorted[last - last / 8] + shift;
    values[LEVEL_ROUGHNESS] = last > 0 ? entry->roughness : FEATURE_UNKNOWN;
    values[LEVEL_UNFINISHED] = entry->unfinished;
    values[LEVEL_SINCE_END] = log_span(source->query->now - runs[0].ended_at);
}

/* Short runs end first, so those that have ended make a burst look short. Here one that still runs
 * counts too, with a guess from the time that it has had. */
static void describe_starts(float *values, const struct recall_entry *entry,
                            const struct feature_source *source)
{
    static const size_t counts[] = {2, 6, 18, RECALL_STARTS};
    float usual = entry->runs.count ? entry->slow_mean + source->to_anchor : 0;
    float sum = 0;
    size_t taken = 0;
    values[LEVEL_RUNNING] = 0;
    for (size_t i = 0; i < TG_COUNT(counts); i++) {
        for (; taken < TG_MIN(counts[i], entry->starts.count); taken++) {
            const struct recall_start *start = &entry->starts.items[taken];
            if (!isnan(start->log_s)) {
                sum += start->log_s + source->to_anchor;
                continue;
            }
            float age = log_span(source->query->now - start->started_at) - source->anchor;
            sum += TG_MAX(age + 1, usual);
            if (values[LEVEL_RUNNING]++ == 0)
                values[LEVEL_YOUNGEST] = age;
            values[LEVEL_OLDEST] = age;
        }
        values[LEVEL_STARTS_2 + i] = sum / (float)taken;
    }
    values[LEVEL_SINCE_START] = recall_pause(entry, source->query);
}

static void describe_level(float *values, const struct recall_entry *entry,
                           const struct feature_source *source)
{
    for (size_t i = 0; i < LEVEL_FEATURES; i++)
        values[i] = FEATURE_UNKNOWN;
    if (entry->runs.count > 0)
        describe_runs(values, entry, source);
    if (entry->starts.count > 0)
        describe_starts(values, entry, source);
}

void features_describe_job(struct features *features, const struct feature_source *source)
{
    const struct cost_query *query = source->query;
    const struct history_guess *guess = &source->guess;
    const struct recall_entry *closest = source->exact->runs.count ? source->exact : source->kin;
    float *values = features->values;
    values[FEATURE_ANCHOR] = source->anchor;
    values[FEATURE_HISTORY] = (float)guess->mean - source->anchor;
    values[FEATURE_LIKELY] = (float)guess->likely - source->anchor;
    values[FEATURE_SPREAD] = sqrtf((float)guess->variance);
    values[FEATURE_BASIS] = (float)source->match->basis;
    values[FEATURE_RUNS] = (float)TG_MIN(source->exact->run_count, 100U);
    values[FEATURE_DEVICE_RUNS] = (float)TG_MIN(guess->device_runs, 8U);
    values[FEATURE_LIMIT] = isfinite(query->time_limit_s)
                                ? log_span(query->time_limit_s) - source->anchor
                                : -FEATURE_UNKNOWN;
    values[FEATURE_SIZE] = query->size > 0 ? (float)source->match->log_size : FEATURE_UNKNOWN;
    values[FEATURE_TASKS] = (float)query->task_count;
    values[FEATURE_DEVICES] = (float)source->target->device_milli;
    values[FEATURE_CPUS] = source->target->device_milli ? 0 : (float)source->target->cpu_milli;
    values[FEATURE_DEVICE_MODEL] = (float)(source->target->key % 4096);
    values[FEATURE_LAST_END] = (float)closest->last_end;
    describe_level(values + FEATURE_OF_EXACT, source->exact, source);
    describe_level(values + FEATURE_OF_KIN, source->kin, source);
    features->candidate_count = 0;
}

/* How much each of an entry's runs counts. Both sum to 1. */
struct votes {
    const struct recall_entry *entry;
    float by_recency[RECALL_RUNS];
    float by_submission[RECALL_RUNS];
    float by_pause[RECALL_RUNS];
};

static struct votes votes_of(const struct recall_entry *entry, const struct cost_query *query)
{
    double submitted_at = query->submitted_at;
    float pause = recall_pause(entry, query);
    float alike = 0;
    struct votes votes = {.entry = entry};
    float recency = 0;
    float submission = 0;
    for (size_t i = 0; i < entry->runs.count; i++) {
        float gap_s = (float)fabs(entry->runs.items[i].submitted_at - submitted_at);
        votes.by_recency[i] = 1 / ((float)i + 3);
        votes.by_submission[i] = 1 / (gap_s + 1);
        float apart = entry->runs.items[i].pause - pause;
        votes.by_pause[i] = 1 / ((float)i + 12) / (0.5F + apart * apart);
        alike += votes.by_pause[i];
        recency += votes.by_recency[i];
        submission += votes.by_submission[i];
    }
    for (size_t i = 0; i < entry->runs.count; i++) {
        votes.by_recency[i] /= recency;
        votes.by_pause[i] /= alike;
        votes.by_submission[i] /= submission;
    }
    return votes;
}

/* 1 at no distance, a half at 1, and soon nothing. */
static float nearness(float distance)
{
    return 1 / (1 + distance * distance * distance * distance);
}

/* The share of the votes that went to times within about `width` of this one. */
static float support(const struct recall_entry *entry, const float *weights, float log_s,
                     float width)
{
    float sum = 0;
    for (size_t i = 0; i < entry->runs.count; i++)
        sum += weights[i] * nearness((entry->runs.items[i].log_s - log_s) / width);
    return sum;
}

/* The share of the latest starts that are known to have taken clearly longer. */
static float outlived_share(const struct feature_source *source, float log_s)
{
    const struct recall_entry *entry = source->exact;
    size_t count = TG_MIN(entry->starts.count, (size_t)LATEST_STARTS);
    float longer_s = expf(log_s + source->to_anchor + source->anchor + near_width);
    float longer = 0;
    for (size_t i = 0; i < count; i++) {
        const struct recall_start *start = &entry->starts.items[i];
        if (isnan(start->log_s) ? source->query->now - start->started_at > longer_s
                                : start->log_s > log_s + near_width)
            longer++;
    }
    return count ? longer / (float)count : FEATURE_UNKNOWN;
}

void features_plain_candidate(float *candidate, const struct features *features, float time)
{
    for (size_t i = 0; i < CANDIDATE_FEATURES; i++)
        candidate[i] = FEATURE_UNKNOWN;
    candidate[CANDIDATE_TIME] = time;
    candidate[CANDIDATE_SECONDS] = time + features->values[FEATURE_ANCHOR];
    candidate[CANDIDATE_SOURCE] = SOURCE_PLAIN;
}

static bool is_novel(const struct features *features, float time)
{
    for (size_t i = 0; i < features->candidate_count; i++)
        if (fabsf(features->candidates[i][CANDIDATE_TIME] - time) < 0.2F)
            return false;
    return true;
}

/* Moves a time towards the middle of the runs around it. */
static float settle(const struct votes *votes, float log_s)
{
    float sum = 0;
    float total = 1e-9F;
    for (size_t i = 0; i < votes->entry->runs.count; i++) {
        float offset = votes->entry->runs.items[i].log_s - log_s;
        float weight = votes->by_recency[i] * nearness(offset / near_width);
        sum += weight * offset;
        total += weight;
    }
    return log_s + sum / total;
}

static float *add_candidate(struct features *features, const struct feature_source *source,
                            const struct votes votes[2], float log_s)
{
    float *candidate = features->candidates[features->candidate_count++];
    features_plain_candidate(candidate, features, log_s + source->to_anchor);
    candidate[CANDIDATE_CLOSE_RUNS] = support(source->exact, votes[0].by_recency, log_s, 0.1F);
    candidate[CANDIDATE_NEAR_RUNS] = support(source->exact, votes[0].by_recency, log_s, near_width);
    candidate[CANDIDATE_NEAR_SIBLINGS] =
        support(source->exact, votes[0].by_submission, log_s, near_width);
    candidate[CANDIDATE_ALIKE] = support(source->exact, votes[0].by_pause, log_s, near_width);
    candidate[CANDIDATE_NEAR_KIN] = support(source->kin, votes[1].by_recency, log_s, near_width);
    candidate[CANDIDATE_HABIT] =
        recall_habit(source->exact->runs.count > 8 ? source->exact : source->kin, log_s);
    candidate[CANDIDATE_OUTLIVED] = outlived_share(source, log_s);
    return candidate;
}

void features_add_candidates(struct features *features, const struct feature_source *source)
{
    const struct cost_query *query = source->query;
    const struct votes votes[] = {votes_of(source->exact, query), votes_of(source->kin, query)};
    const size_t limits[] = {EXACT_CANDIDATES + 3, MOST_CANDIDATES};
    const size_t origins[] = {SOURCE_EXACT, SOURCE_KIN};
    for (size_t level = 0; level < TG_COUNT(votes); level++) {
        const struct recall_entry *entry = votes[level].entry;
        for (size_t i = 0; i < entry->runs.count && features->candidate_count < limits[level];
             i++) {
            const struct recall_run *run = &entry->runs.items[i];
            if (!is_novel(features, run->log_s + source->to_anchor))
                continue;
            float log_s = settle(&votes[level], run->log_s);
            if (!is_novel(features, log_s + source->to_anchor))
                continue;
            float *candidate = add_candidate(features, source, votes, log_s);
            candidate[CANDIDATE_SOURCE] = (float)(origins[level] + i);
            candidate[CANDIDATE_END] = (float)run->end;
            candidate[CANDIDATE_SUBMIT_GAP] = log_span(run->submitted_at - query->submitted_at);
            candidate[CANDIDATE_SINCE_END] = log_span(query->now - run->ended_at);
        }
    }
}

struct feature_name feature_name(enum feature feature)
{
    static const char *const of_job[] = {
        [FEATURE_ANCHOR] = "usual length",
        [FEATURE_HISTORY] = "history's estimate",
        [FEATURE_LIKELY] = "history's likely time",
        [FEATURE_SPREAD] = "history's spread",
        [FEATURE_BASIS] = "closeness of the history",
        [FEATURE_RUNS] = "number of runs",
        [FEATURE_DEVICE_RUNS] = "number of runs on the device",
        [FEATURE_LIMIT] = "time limit",
        [FEATURE_SIZE] = "amount of work",
        [FEATURE_TASKS] = "number of tasks",
        [FEATURE_DEVICES] = "number of devices",
        [FEATURE_CPUS] = "number of CPUs",
        [FEATURE_DEVICE_MODEL] = "device model",
        [FEATURE_LAST_END] = "how the last run ended",
    };
    static const char *const of_level[] = {
        [LEVEL_LAST] = "last run",
        [LEVEL_NEAREST] = "run submitted nearest",
        [LEVEL_NEAREST_GAP] = "gap to the nearest submission",
        [LEVEL_QUICK_MEAN] = "recent average",
        [LEVEL_SLOW_MEAN] = "slow average",
        [LEVEL_LONG_MEAN] = "long average",
        [LEVEL_LOW] = "short runs",
        [LEVEL_MEDIAN] = "median",
        [LEVEL_HIGH] = "long runs",
        [LEVEL_ROUGHNESS] = "variation",
        [LEVEL_UNFINISHED] = "share that did not finish",
        [LEVEL_SINCE_END] = "time since the last end",
        [LEVEL_SINCE_START] = "time since the last submission",
        [LEVEL_RUNNING] = "number running",
        [LEVEL_YOUNGEST] = "age of the youngest running",
        [LEVEL_OLDEST] = "age of the oldest running",
        [LEVEL_STARTS_2] = "last 2 starts",
        [LEVEL_STARTS_6] = "last 6 starts",
        [LEVEL_STARTS_18] = "last 18 starts",
        [LEVEL_STARTS_ALL] = "last 48 starts",
    };
    struct feature_name name;
    if (feature < FEATURE_OF_EXACT)
        snprintf(name.text, sizeof name.text, "%s", of_job[feature]);
    else
        snprintf(name.text, sizeof name.text, "%s: %s",
                 feature < FEATURE_OF_KIN ? "same command" : "same name or user",
                 of_level[(feature - FEATURE_OF_EXACT) % LEVEL_FEATURES]);
    return name;
}
