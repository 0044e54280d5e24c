/* A trial may lose a share of the time that its kind of work has taken so far. That would keep new
 * work waiting long for one, so each user also has a little credit. The same share of all their
 * runs pays it back: however short and varied the jobs, trials never take much of their time. */
#include "policies/cost/trial.h"

#include <math.h>

#include "common/macros.h"

static const double trial_share = 0.02;
static const double full_credit_s = 120;
static const double trial_discount = 0.6;

/* The runs after which a kind of work gives a device its first try, and its second. */
enum {
    FIRST_TRIAL_RUNS = 2,
    SECOND_TRIAL_RUNS = 6,
};

static uint64_t count_key(const struct cost_query *query, enum cost_basis level, uint64_t device)
{
    return history_key(query, level) ^ device;
}

static struct history_count *find_count(const struct history *history, uint64_t key)
{
    struct history_count *count;
    TABLE_FIND(history->under_way, key, count);
    return count;
}

/* By the runs that have ended. A first may have been slowed by cold caches, so there are two. */
static bool is_due(const struct history_entry *entry, uint64_t device)
{
    if (!entry)
        return false;
    uint32_t tries = scaling_tries(&entry->scaling, device);
    return tries < 2 && entry->runs >= (tries == 0 ? FIRST_TRIAL_RUNS : SECOND_TRIAL_RUNS);
}

static bool is_due_at_any_level(const struct history_match *match, uint64_t device)
{
    return is_due(match->entries[COST_BASIS_PATTERN], device) ||
           is_due(match->entries[COST_BASIS_NAME], device);
}

static bool deserves_trial(const struct history_match *match, enum cost_basis level,
                           uint64_t device, double loss_s)
{
    const struct history_entry *entry = match->entries[level];
    if (!is_due(entry, device) ||
        find_count(match->history, count_key(match->query, level, device)))
        return false;
    const struct history_entry *user = match->entries[COST_BASIS_USER];
    bool is_first = scaling_tries(&entry->scaling, device) == 0;
    return (is_first && loss_s <= trial_share * entry->spent_s) ||
           (user && loss_s <= full_credit_s - user->trial_debt_s);
}

void trial_offer(const struct history_match *match, const struct cost_target *targets, size_t count,
                 struct cost_estimate *estimates)
{
    if (count < 2 || match->basis > COST_BASIS_NAME)
        return;
    size_t best = 0;
    for (size_t i = 1; i < count; i++)
        best = estimates[i].order_s < estimates[best].order_s ? i : best;

    struct cost_estimate *trial = NULL;
    for (size_t i = 0; i < count; i++) {
        double loss_s = estimates[i].order_s - estimates[best].order_s;
        if (targets[i].key == targets[best].key ||
            (trial && trial->order_s <= estimates[i].order_s))
            continue;
        if (estimates[i].p90_s < match->query->time_limit_s &&
            (deserves_trial(match, COST_BASIS_PATTERN, targets[i].key, loss_s) ||
             deserves_trial(match, COST_BASIS_NAME, targets[i].key, loss_s)))
            trial = &estimates[i];
    }
    if (trial) {
        trial->order_s = trial_discount * estimates[best].order_s;
        trial->is_trial = true;
    }
}

bool trial_note_start(struct history *history, const struct cost_query *query,
                      const struct cost_target *target)
{
    bool is_first = false;
    for (enum cost_basis level = COST_BASIS_PATTERN; level <= COST_BASIS_NAME; level++) {
        uint64_t key = count_key(query, level, target->key);
        struct history_count *count = find_count(history, key);
        if (!count) {
            count = TG_NEW(struct history_count);
            count->key = key;
            TABLE_ADD(history->under_way, key, count);
        }
        is_first |= count->attempts++ == 0;
    }
    if (!is_first)
        return false;
    struct history_match match = history_match(history, query);
    return is_due_at_any_level(&match, target->key);
}

void trial_note_end(struct history *history, const struct cost_record *record)
{
    struct cost_query query = cost_record_query(record);
    uint64_t device = cost_record_target(record).key;
    for (enum cost_basis level = COST_BASIS_PATTERN; level <= COST_BASIS_NAME; level++) {
        struct history_count *count = find_count(history, count_key(&query, level, device));
        if (count && --count->attempts == 0) {
            HASH_DEL(history->under_way, count);
            free(count);
        }
    }
}

/* Against the best place where the work has run. */
static double lost_s(const struct history_match *match, double log_s)
{
    double best = log_s;
    for (size_t i = 0; i < match->entries[match->basis]->averages.count; i++)
        best = fmin(best, history_expect(match, match->basis, i));
    return exp(log_s) - exp(best);
}

void trial_settle(const struct history_match *match, uint64_t device,
                  const struct cost_record *record)
{
    struct history_entry *user = match->entries[COST_BASIS_USER];
    if (!user)
        return;
    double debt_s = user->trial_debt_s - trial_share * record->run_s;
    if (is_due_at_any_level(match, device))
        debt_s += lost_s(match, cost_record_log_s(record));
    user->trial_debt_s = (float)TG_CLAMP(debt_s, 0, full_credit_s);
}
