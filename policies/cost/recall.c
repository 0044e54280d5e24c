#include "policies/cost/recall.h"

#include <math.h>
#include <utlist.h>

#include "common/macros.h"

enum {
    MAX_ENTRIES = 8192
};

static const float quick_weight = 0.3F;
static const float slow_weight = 0.03F;
static const float habit_weight = 0.15F;
static const float bin_weight = 0.005F;

static uint64_t key_of(const struct cost_query *query, enum recall_level level)
{
    static const enum signature_level levels[] = {SIGNATURE_EXACT, SIGNATURE_NAME, SIGNATURE_USER};
    return tg_mix64(query->signature->levels[levels[level]]) + 2 * (uint64_t)level +
           (query->size > 0);
}

static void entry_destroy(struct recall_entry *entry)
{
    TG_ARRAY_FREE(&entry->runs);
    TG_ARRAY_FREE(&entry->starts);
    free(entry);
}

void recall_fini(struct recall *recall)
{
    TABLE_DESTROY(recall->entries, entry_destroy);
    recall->by_age = NULL;
}

const struct recall_entry *recall_find(const struct recall *recall, const struct cost_query *query,
                                       enum recall_level level)
{
    static const struct recall_entry empty;
    uint64_t key = key_of(query, level);
    struct recall_entry *entry;
    TABLE_FIND(recall->entries, key, entry);
    return entry ? entry : &empty;
}

static void forget_oldest(struct recall *recall)
{
    struct recall_entry *entry = recall->by_age;
    DL_DELETE(recall->by_age, entry);
    HASH_DEL(recall->entries, entry);
    entry_destroy(entry);
}

static struct recall_entry *touch_entry(struct recall *recall, uint64_t key)
{
    struct recall_entry *entry;
    TABLE_FIND(recall->entries, key, entry);
    if (entry) {
        DL_DELETE(recall->by_age, entry);
    } else {
        if (HASH_COUNT(recall->entries) == MAX_ENTRIES)
            forget_oldest(recall);
        entry = TG_NEW(struct recall_entry);
        entry->key = key;
        TABLE_ADD(recall->entries, key, entry);
    }
    DL_APPEND(recall->by_age, entry);
    return entry;
}

void recall_start(struct recall *recall, const struct cost_query *query)
{
    for (enum recall_level level = RECALL_EXACT; level < RECALL_LEVELS; level++) {
        struct recall_entry *entry = touch_entry(recall, key_of(query, level));
        entry->starts.count = TG_MIN(entry->starts.count, RECALL_STARTS - 1U);
        TG_INSERT(&entry->starts, 0,
                  (struct recall_start){query->job, query->now, recall_pause(entry, query), NAN});
        entry->last_submitted_at = query->submitted_at;
    }
}

float recall_pause(const struct recall_entry *entry, const struct cost_query *query)
{
    return logf((float)fmin(fabs(query->submitted_at - entry->last_submitted_at), 1e7) + 1);
}

/* Returns its pause. */
static float close_attempt(struct recall_entry *entry, const struct cost_query *query,
                           const struct recall_run *run)
{
    for (size_t i = 0; i < entry->starts.count; i++) {
        struct recall_start *start = &entry->starts.items[i];
        if (start->job != query->job || start->started_at != query->now || !isnan(start->log_s))
            continue;
        if (run) {
            start->log_s = run->log_s;
            return start->pause;
        }
        TG_REMOVE(&entry->starts, i);
        break;
    }
    return 0;
}

/* The bins wrap around, because a unit of work may take any time. They span a factor of e^16. */
static size_t bin_of(float log_s)
{
    return (size_t)lrintf(4 * log_s) % RECALL_BINS;
}

float recall_habit(const struct recall_entry *entry, float log_s)
{
    static const float weights[] = {0.6F, 1, 1, 1, 0.6F};
    float sum = 0;
    for (size_t i = 0; i < TG_COUNT(weights); i++)
        sum += weights[i] * entry->bins[(bin_of(log_s) + RECALL_BINS - 2 + i) % RECALL_BINS];
    return sum;
}

/* Puts the new value in the place of the oldest run's, or at the end, and lets it find its own. */
static void keep_sorted(struct recall_entry *entry, float log_s)
{
    size_t at = entry->runs.count;
    if (at == RECALL_RUNS) {
        at = 0;
        while (at + 1 < RECALL_RUNS &&
               entry->sorted[at] != entry->runs.items[RECALL_RUNS - 1].log_s)
            at++;
    }
    for (; at + 1 < entry->runs.count && entry->sorted[at + 1] < log_s; at++)
        entry->sorted[at] = entry->sorted[at + 1];
    for (; at > 0 && entry->sorted[at - 1] > log_s; at--)
        entry->sorted[at] = entry->sorted[at - 1];
    entry->sorted[at] = log_s;
}

static void follow(float *mean, float value, float weight, uint32_t count)
{
    *mean += fmaxf(weight, 1 / (float)count) * (value - *mean);
}

static void add_run(struct recall_entry *entry, const struct recall_run *run)
{
    if (entry->run_count > 0)
        follow(&entry->roughness, fabsf(run->log_s - entry->runs.items[0].log_s), habit_weight,
               entry->run_count);
    entry->run_count++;
    follow(&entry->quick_mean, run->log_s, quick_weight, entry->run_count);
    follow(&entry->slow_mean, run->log_s, slow_weight, entry->run_count);
    follow(&entry->long_mean, run->log_s, bin_weight, entry->run_count);
    follow(&entry->unfinished, run->end != COST_END_DONE, habit_weight, entry->run_count);

    float weight = fmaxf(bin_weight, 1 / (float)entry->run_count);
    for (size_t i = 0; i < RECALL_BINS; i++)
        entry->bins[i] = entry->bins[i] > 1e-9F ? entry->bins[i] * (1 - weight) : 0;
    entry->bins[bin_of(run->log_s)] += weight;

    keep_sorted(entry, run->log_s);
    entry->runs.count = TG_MIN(entry->runs.count, RECALL_RUNS - 1U);
    TG_INSERT(&entry->runs, 0, *run);
}

void recall_end(struct recall *recall, const struct cost_record *record,
                const struct recall_run *run)
{
    struct cost_query query = cost_record_query(record);
    for (enum recall_level level = RECALL_EXACT; level < RECALL_LEVELS; level++) {
        struct recall_entry *entry = touch_entry(recall, key_of(&query, level));
        float pause = close_attempt(entry, &query, run);
        entry->last_end = record->end;
        if (run) {
            add_run(entry, run);
            entry->runs.items[0].pause = pause;
        }
    }
}
