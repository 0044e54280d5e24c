#include "daemon/core/attempt.h"

#include <utlist.h>

#include "daemon/core/estimate.h"

enum {
    MOST_REVISED = 128
};

static const double least_left_s = 0.001;

/* An overrun is looked at again once this much of its revised time has gone by. */
static const double revision_share = 0.25;

static bool is_revised_before(const void *a, const void *b)
{
    const struct attempt *first = a;
    const struct attempt *second = b;
    return first->revise_at != second->revise_at ? first->revise_at < second->revise_at
                                                 : first->shown.id < second->shown.id;
}

static const struct heap_order by_revision = {is_revised_before, offsetof(struct attempt, slot)};

void attempts_free_closed(struct attempts *attempts)
{
    while (attempts->closed) {
        struct attempt *attempt = attempts->closed;
        attempts->closed = attempt->next;
        placement_fini(&attempt->placement);
        TG_ARRAY_FREE(&attempt->remaining);
        free(attempt->bookings);
        free(attempt->grounds);
        free(attempt->left);
        free(attempt);
    }
}

void attempts_fini(struct attempts *attempts)
{
    attempts_free_closed(attempts);
    TG_ARRAY_FREE(&attempts->by_revision);
}

struct attempt *attempts_find(const struct attempts *attempts, uint64_t id)
{
    struct attempt *attempt;
    TABLE_FIND(attempts->table, id, attempt);
    return attempt;
}

bool job_has_live_attempt(const struct job *job)
{
    const struct attempt *attempt = job->progress ? job->progress->attempts : NULL;
    while (attempt && attempt->shown.superseded)
        attempt = attempt->next;
    return attempt != NULL;
}

static void describe_pool(struct attempt *attempt)
{
    const struct core_share *share = attempt->shown.shares;
    const struct pool *pool =
        share->device_count ? share_device(share, 0)->pool : attempt->bookings->node->cpu_pool;
    attempt->pool = pool;
    attempt->shown.type = pool ? pool->type : "";
    attempt->shown.model = pool ? pool->model : "";
    attempt->shown.simulated = pool && pool->simulated;
}

static void charge(struct attempts *attempts, struct attempt *attempt, double ends_at)
{
    struct job *job = attempt->job;
    const struct request_key *key = job->request->key;
    const struct shape *shape =
        &key->options[attempt->shown.option < key->option_count ? attempt->shown.option : 0];
    uint64_t device_milli = 0;
    TG_FOREACH (share, &attempt->placement.shares)
        device_milli += (uint64_t)share->device_count * share->device_milli;

    attempt->payer = job->request->account;
    attempt->claim = shape_claim(shape, attempt->pool, device_milli);
    attempt->charged_s = ends_at - attempt->shown.started_at;
    account_charge(attempt->payer, &attempt->claim, attempt->shown.started_at);
    account_stop_keeping(attempt->payer, job->id);
    job_progress(job)->running++;
    attempts->charged++;
    attempts->charged_s += attempt->charged_s;
}

void attempts_discharge(struct attempts *attempts, struct attempt *attempt, double now)
{
    if (!attempt->payer)
        return;
    account_discharge(attempt->payer, &attempt->claim, now);
    attempt->payer = NULL;
    attempt->job->progress->running--;
    attempts->charged--;
    attempts->charged_s = attempts->charged ? attempts->charged_s - attempt->charged_s : 0;
}

struct attempt *attempts_open(struct attempts *attempts, struct cluster *cluster, struct job *job,
                              const struct core_attempt *shown, struct placement placement,
                              double ends_at)
{
    struct attempt *attempt = TG_NEW(struct attempt);
    attempt->shown = *shown;
    attempt->shown.shares = placement.shares.items;
    attempt->shown.share_count = placement.shares.count;
    attempt->job = job;
    attempt->placement = placement;
    attempt->revise_at = ends_at;

    attempt->bookings = tg_calloc(placement.shares.count, sizeof *attempt->bookings);
    for (size_t i = 0; i < placement.shares.count; i++) {
        const struct core_share *share = &placement.shares.items[i];
        attempt->bookings[i] = (struct booking){
            .share = share,
            .node = cluster_find(cluster, share->node),
            .attempt = shown->id,
            .job = shown->job,
            .payer = job ? job->request->account : NULL,
            .ends_at = ends_at,
        };
        cluster_book(cluster, &attempt->bookings[i]);
        if (job && job->warm_is_files)
            cluster_note_staged(cluster, attempt->bookings[i].node, job->warm);
    }
    describe_pool(attempt);

    TABLE_ADD(attempts->table, shown.id, attempt);
    heap_push(&attempts->by_revision, attempt, by_revision);
    if (job)
        DL_APPEND(job_progress(job)->attempts, attempt);
    if (attempt_is_evicted(attempt))
        DL_APPEND2(attempts->leaving, attempt, prev_movable, next_movable);
    else if (job && job->checkpoints)
        DL_APPEND2(attempts->movable, attempt, prev_movable, next_movable);
    if (job && !shown->superseded)
        charge(attempts, attempt, ends_at);
    if (attempts->next_id <= shown->id)
        attempts->next_id = shown->id + 1;
    return attempt;
}

static void unlist(struct attempts *attempts, struct attempt *attempt)
{
    struct attempt **list = attempt_is_evicted(attempt) ? &attempts->leaving : &attempts->movable;
    if (attempt->prev_movable)
        DL_DELETE2(*list, attempt, prev_movable, next_movable);
}

void attempts_mark_evicted(struct attempts *attempts, struct attempt *attempt,
                           const struct core_eviction *eviction)
{
    unlist(attempts, attempt);
    attempt->shown.eviction = *eviction;
    DL_APPEND2(attempts->leaving, attempt, prev_movable, next_movable);
}

void attempts_close(struct attempts *attempts, struct cluster *cluster, struct attempt *attempt)
{
    for (size_t i = 0; i < attempt->shown.share_count; i++)
        cluster_release(cluster, &attempt->bookings[i]);
    HASH_DEL(attempts->table, attempt);
    unlist(attempts, attempt);
    heap_remove(&attempts->by_revision, attempt, by_revision);
    if (attempt->job)
        DL_DELETE(attempt->job->progress->attempts, attempt);
    attempt->job = NULL;
    LL_PREPEND(attempts->closed, attempt);
}

/* The attempt must have a pool. */
static struct cost_target granted(const struct attempt *attempt)
{
    const struct pool *pool = attempt->pool;
    struct cost_target target = {
        .type = pool->type,
        .model = pool->model,
        .key = pool->key,
        .simulated = pool->simulated,
        .speed = pool->speed,
        .watts = pool->watts,
    };
    TG_FOREACH (share, &attempt->placement.shares) {
        target.cpu_milli += share->cpu_milli;
        target.device_milli += share->device_count * share->device_milli;
        target.memory_bytes += share->memory_bytes;
    }
    return target;
}

double attempt_time_left(const struct attempt *attempt, struct cost_model *cost, double now)
{
    double elapsed_s = now - attempt->shown.started_at;
    const struct job *job = attempt->job;
    if (!job || !attempt->pool || attempt->shown.range.count > 1)
        return elapsed_s;

    double left_s = elapsed_s;
    if (cost->revise) {
        struct cost_query query = estimate_query(job, now);
        struct cost_target target = granted(attempt);
        left_s = cost->revise(cost, &query, &target, elapsed_s + attempt->earlier.work_s);
    }
    if (cost_pace_is_known(&attempt->pace))
        left_s =
            cost_pace_left_s(&attempt->pace, now, isnan(attempt->shown.predicted_s) ? NAN : left_s);
    elapsed_s += attempt->earlier.ran_s;
    return elapsed_s < job->time_limit_s ? fmin(left_s, job->time_limit_s - elapsed_s) : left_s;
}

void attempt_announce(const struct attempt *attempt, struct cost_model *cost)
{
    if (!cost->started || !attempt->job || !attempt->pool)
        return;
    struct cost_query query = estimate_query(attempt->job, attempt->shown.started_at);
    struct cost_target target = granted(attempt);
    cost->started(cost, &query, &target);
}

void attempts_expect_end(struct attempts *attempts, struct cluster *cluster,
                         struct attempt *attempt, double now, double left_s)
{
    left_s = fmax(left_s, least_left_s);
    for (size_t i = 0; i < attempt->shown.share_count; i++)
        cluster_expect_end(cluster, &attempt->bookings[i], now + left_s);
    attempt->revise_at = now + revision_share * left_s;
    heap_update(&attempts->by_revision, attempt, by_revision);
}

size_t attempts_revise(struct attempts *attempts, struct cluster *cluster, struct cost_model *cost,
                       double now)
{
    size_t count = 0;
    for (; count < MOST_REVISED; count++) {
        struct attempt *attempt = heap_first(&attempts->by_revision);
        if (!attempt || attempt->revise_at >= now)
            break;
        attempts_expect_end(attempts, cluster, attempt, now, attempt_time_left(attempt, cost, now));
    }
    return count;
}

/* A range may have ended in several ways. The record is of the one that teaches most. */
static enum cost_end telling_end(const struct attempt *attempt, bool lost)
{
    static const enum cost_end ends[] = {COST_END_DONE, COST_END_CUT, COST_END_FAILED,
                                         COST_END_LOST};
    for (size_t i = 0; i < sizeof ends / sizeof *ends; i++)
        if (attempt->tallies[ends[i]].tasks)
            return ends[i];
    return lost || attempt->shown.superseded ? COST_END_LOST : COST_END_CUT;
}

static void record_device(struct cost_record *record, const struct attempt *attempt)
{
    struct cost_target target = granted(attempt);
    memcpy(record->type, attempt->pool->type, sizeof record->type);
    memcpy(record->model, attempt->pool->model, sizeof record->model);
    record->simulated = target.simulated;
    record->speed = target.speed;
    record->cpu_milli = target.cpu_milli;
    record->device_milli = target.device_milli;
    record->memory_bytes = target.memory_bytes;

    /* What a resumed task did before is in the tallies, but was paid for by earlier attempts. */
    double run_s = attempt->tallies[record->end].tasks ? -attempt->earlier.work_s : 0;
    for (enum cost_end end = COST_END_DONE; end <= COST_END_LOST; end++)
        run_s += attempt->tallies[end].run_s;
    if (attempt_is_evicted(attempt) && run_s == 0)
        run_s = attempt->evicted_run_s;
    if (attempt->power_readings > 0)
        target.watts = attempt->power_sum_w / attempt->power_readings;
    if (isnan(record->energy_j) && run_s > 0)
        record->energy_j = cost_target_watts(&target) * run_s;
}

void attempt_write_record(struct attempt *attempt, const struct core_attempt_end *end, double now)
{
    struct cost_record *record = &attempt->record;
    const struct job *job = attempt->job;
    *record = (struct cost_record){
        .job = attempt->shown.job,
        .time_limit_s = INFINITY,
        .end = telling_end(attempt, end->lost),
        .predicted_s = attempt->shown.predicted_s,
        .staging_s = end->staging_s,
        .load_s = end->load_s,
        .energy_j = end->energy_j > 0 ? end->energy_j : NAN,
        .started_at = attempt->shown.started_at,
        .ended_at = now,
    };
    if (attempt->pool)
        record_device(record, attempt);
    if (attempt->earlier.ran_s > 0)
        record->resume_s = end->staging_s + end->load_s;
    if (attempt->evicted_run_s > 0) {
        record->stop_s = now - attempt->shown.eviction.at;
        record->lost_s = fmax(attempt->evicted_run_s - attempt->shown.saved_s, 0);
    }
    if (!job)
        return;
    record->user = job->request->key->user;
    record->task_count = job->task_count;
    record->signature = job->signature;
    record->size = job->size;
    record->time_limit_s = job->time_limit_s;
    record->submitted_at = job->submitted_at;

    /* A gang is predicted by rank 0's device, so the others have nothing to teach. */
    if (attempt->pool && (!job->gang || attempt->shown.range.first == 0)) {
        record->tasks = attempt->tallies[record->end].tasks;
        record->run_s = attempt->tallies[record->end].run_s;
    }
}
