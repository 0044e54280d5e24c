#include "daemon/core/overheads.h"

#include <assert.h>
#include <math.h>

#include "common/alloc.h"
#include "common/macros.h"
#include "policies/cost/table.h"

enum {
    MOST_KINDS = 1 << 14 /* beyond this, those that were met first are forgotten */
};

static const double newest_weight = 0.3;

/* A start that takes less than this, or this share of a cold one, found the node warm. */
static const double least_cold_s = 0.01;
static const double least_cold_share = 0.25;

/* Of one kind of work: its moves, or its cold starts on one model of device. */
struct overhead {
    uint64_t key;
    struct move_cost move;
    double cold_s;
    UT_hash_handle hh;
};

void overheads_fini(struct overheads *overheads)
{
    TABLE_DESTROY(overheads->table, free);
}

static uint64_t key_of(const struct signature *signature, uint64_t device_key)
{
    return tg_mix64(signature->levels[SIGNATURE_PATTERN]) + device_key;
}

static struct overhead *find(const struct overheads *overheads, uint64_t key)
{
    struct overhead *overhead;
    TABLE_FIND(overheads->table, key, overhead);
    return overhead;
}

static struct overhead *get(struct overheads *overheads, uint64_t key)
{
    struct overhead *overhead = find(overheads, key);
    if (overhead)
        return overhead;
    if (HASH_COUNT(overheads->table) == MOST_KINDS) {
        struct overhead *oldest = overheads->table;
        assert(!oldest->hh.prev);
        HASH_DEL(overheads->table, oldest);
        free(oldest);
    }
    overhead = TG_NEW(struct overhead);
    overhead->key = key;
    TABLE_ADD(overheads->table, key, overhead);
    return overhead;
}

static void blend(double *average, double sample, bool is_first)
{
    *average += (is_first ? 1 : newest_weight) * (sample - *average);
}

static void learn_move(struct move_cost *cost, const struct cost_record *record)
{
    if (record->stop_s > 0) {
        blend(&cost->lost_s, record->lost_s, cost->stop_s == 0);
        blend(&cost->stop_s, record->stop_s, cost->stop_s == 0);
    }
    if (record->resume_s > 0)
        blend(&cost->resume_s, record->resume_s, cost->resume_s == 0);
}

static void learn_cold_start(struct overheads *overheads, const struct cost_record *record)
{
    double setup_s = record->staging_s + record->load_s;
    if (!(setup_s >= least_cold_s))
        return;
    uint64_t device_key = cost_device_key(record->type, record->model, record->simulated);
    double *cold_s = &get(overheads, key_of(&record->signature, device_key))->cold_s;
    if (setup_s >= least_cold_share * *cold_s)
        blend(cold_s, setup_s, *cold_s == 0);
}

void overheads_learn(struct overheads *overheads, const struct cost_record *record)
{
    if (record->stop_s > 0 || record->resume_s > 0) {
        learn_move(&get(overheads, key_of(&record->signature, 0))->move, record);

        /* A program that fails to save says nothing of how others fare. */
        struct cost_record saving = *record;
        saving.lost_s = 0;
        learn_move(&overheads->usual, &saving);
    }
    if (!(record->resume_s > 0))
        learn_cold_start(overheads, record);
}

static double first_known(double own_s, double usual_s, double assumed_s)
{
    if (own_s > 0)
        return own_s;
    return usual_s > 0 ? usual_s : assumed_s;
}

double overheads_move_s(const struct overheads *overheads, const struct signature *signature,
                        double assumed_s)
{
    const struct overhead *known = find(overheads, key_of(signature, 0));
    struct move_cost own = known ? known->move : (struct move_cost){0};
    return first_known(own.stop_s, overheads->usual.stop_s, assumed_s / 2) + own.lost_s +
           first_known(own.resume_s, overheads->usual.resume_s, assumed_s / 2);
}

double overheads_cold_s(const struct overheads *overheads, const struct signature *signature,
                        uint64_t device_key)
{
    const struct overhead *known = find(overheads, key_of(signature, device_key));
    return known ? known->cold_s : 0;
}
