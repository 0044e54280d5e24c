/* The cost model that needs no training: moving averages of the logarithm of the run time per unit
 * of work. An estimate comes from the closest level of the signature that has ever run.
 *
 * The close levels keep one average per target. A target that such a level has not tried is scaled
 * from those that it has, by how slow each device model has been for everybody. The loose levels
 * always scale: they mix unlike jobs, so a device that happened to get short ones would look fast.
 */
#include "policies/cost.h"

#include <math.h>

#include "common/array.h"
#include "common/macros.h"
#include "policies/table.h"

enum {
    MAX_ENTRIES = 1 << 16, /* beyond this, those that ran longest ago are forgotten */
    TELLING_RUNS = 3,      /* of one signature, that count towards a device's slowness */
};

static const double blind_guess_s = 60;
static const double shortest_s = 1e-6;
static const double p90_deviations = 1.2816;
static const double scaling_spread = 0.5;

static const struct {
    double weight; /* of a new run */
    double spread; /* assumed before there are runs to measure it on */
} levels[] = {
    [COST_BASIS_EXACT] = {0.3, 0.3},     [COST_BASIS_PATTERN] = {0.3, 0.7},
    [COST_BASIS_NAME] = {0.3, 1.2},      [COST_BASIS_USER] = {0.1, 2},
    [COST_BASIS_EVERYONE] = {0.05, 2.5}, [COST_BASIS_NONE] = {0, 2.5},
};

struct device {
    uint64_t key;
    double slowness; /* logarithmic; starts from the nominal speed */
    uint32_t comparisons;
    UT_hash_handle hh;
};

struct average {
    const struct device *device; /* NULL at the loose levels */
    uint32_t milli;
    uint32_t runs;
    double mean;
    double variance;
    double setup_s;
};

struct entry {
    uint64_t key;
    uint32_t runs;
    TG_ARRAY(struct average) averages;
    UT_hash_handle hh;
};

struct history {
    struct cost_model model;
    struct entry *entries; /* in the order of their last runs */
    struct device *devices;
};

static uint64_t level_key(const struct signature *signature, double size, enum cost_basis level)
{
    /* Seconds per task and seconds per unit of work must not be averaged together. */
    uint64_t hash = level == COST_BASIS_EVERYONE ? 0 : signature->levels[level];
    return tg_mix64(hash) + 2 * (uint64_t)level + (size > 0);
}

static struct entry *find_entry(const struct history *history, uint64_t key)
{
    struct entry *entry;
    TABLE_FIND(history->entries, key, entry);
    return entry;
}

static struct device *find_device(const struct history *history, uint64_t key)
{
    struct device *device;
    TABLE_FIND(history->devices, key, device);
    return device;
}

static struct average *find_average(const struct entry *entry, const struct device *device,
                                    uint32_t milli)
{
    TG_FOREACH (average, &entry->averages)
        if (average->device == device && average->milli == milli)
            return average;
    return NULL;
}

/* The entry's averages as one, on a device of slowness 0. Those of `like` count most. */
static struct average blend(const struct entry *entry, const struct device *like)
{
    struct average sum = {0};
    double total = 0;
    TG_FOREACH (average, &entry->averages) {
        double weight = TG_MIN(average->runs, 8U) * (like && average->device == like ? 100 : 1);
        sum.mean += weight * (average->mean - (average->device ? average->device->slowness : 0));
        sum.variance += weight * average->variance;
        sum.setup_s += weight * average->setup_s;
        total += weight;
    }
    return (struct average){.runs = entry->runs,
                            .mean = sum.mean / total,
                            .variance = sum.variance / total,
                            .setup_s = sum.setup_s / total};
}

static double spread_of(const struct average *average, enum cost_basis level, bool scaled)
{
    double samples = average->runs ? TG_MIN(average->runs - 1, 8U) : 0;
    double assumed = levels[level].spread * levels[level].spread;
    double variance = (assumed + samples * average->variance) / (1 + samples);
    return sqrt(variance + (scaled ? scaling_spread * scaling_spread : 0));
}

static struct cost_estimate estimate_on(const struct history *history, const struct entry *entry,
                                        enum cost_basis level, const struct cost_query *query,
                                        const struct cost_target *target)
{
    const struct device *device = find_device(history, target->key);
    uint32_t milli = target->device_milli ? target->device_milli : target->cpu_milli;
    const struct average *own = entry && device ? find_average(entry, device, milli) : NULL;

    struct average average = {.mean = log(blind_guess_s)};
    if (entry)
        average = own ? *own : blend(entry, device);
    if (!own)
        average.mean += device ? device->slowness : -log(target->speed);

    double work = entry && query->size > 0 ? query->size : 1;
    double likely_s = TG_MAX(exp(average.mean) * work, shortest_s);
    double spread = spread_of(&average, level, !own);
    double p90_s = likely_s * exp(p90_deviations * spread);
    double watts = target->watts * target->device_milli / SHAPE_WHOLE;
    likely_s = TG_MIN(likely_s, query->time_limit_s);
    return (struct cost_estimate){
        .likely_s = likely_s,
        .order_s = likely_s,
        .p90_s = TG_MIN(p90_s, query->time_limit_s),
        .spread = spread,
        .setup_s = average.setup_s,
        .energy_j = watts > 0 ? watts * likely_s : NAN,
        .basis = level,
        .runs = entry ? entry->runs : 0,
        .device_runs = own ? own->runs : 0,
    };
}

static void predict(struct cost_model *model, const struct cost_query *query,
                    const struct cost_target *targets, size_t count,
                    struct cost_estimate *estimates)
{
    const struct history *history = TG_CONTAINER(model, struct history, model);
    const struct entry *entry = NULL;
    enum cost_basis level = COST_BASIS_EXACT;
    for (; level < COST_BASIS_NONE; level++) {
        entry = find_entry(history, level_key(query->signature, query->size, level));
        if (entry)
            break;
    }
    for (size_t i = 0; i < count; i++)
        estimates[i] = estimate_on(history, entry, level, query, &targets[i]);
}

static void entry_destroy(struct entry *entry)
{
    TG_ARRAY_FREE(&entry->averages);
    free(entry);
}

/* Finds or makes the entry, and makes it the last to be forgotten. */
static struct entry *touch_entry(struct history *history, uint64_t key)
{
    struct entry *entry = find_entry(history, key);
    if (entry) {
        HASH_DEL(history->entries, entry);
    } else if (HASH_COUNT(history->entries) == MAX_ENTRIES) {
        entry = history->entries;
        HASH_DEL(history->entries, entry);
        entry->runs = 0;
        entry->averages.count = 0;
    } else {
        entry = TG_NEW(struct entry);
    }
    entry->key = key;
    TABLE_ADD(history->entries, key, entry);
    return entry;
}

static void add_run(struct entry *entry, enum cost_basis level, const struct average *run)
{
    struct average *average = find_average(entry, run->device, run->milli);
    entry->runs++;
    if (!average) {
        TG_PUSH(&entry->averages, *run);
        return;
    }
    average->runs++;
    double weight = fmax(1.0 / average->runs, levels[level].weight);
    double error = run->mean - average->mean;
    average->mean += weight * error;
    average->variance = (1 - weight) * (average->variance + weight * error * error);
    average->setup_s += weight * (run->setup_s - average->setup_s);
}

/* Compares a run with the same work on other devices. Only a signature's first few runs on a
 * device tell, so that one job that is repeated all day does not speak for all the others. */
static void learn_slowness(const struct entry *entry, struct device *device, double log_time)
{
    double elsewhere = 0;
    size_t others = 0;
    TG_FOREACH (average, &entry->averages) {
        if (average->device != device) {
            elsewhere += average->mean - average->device->slowness;
            others++;
        } else if (average->runs >= TELLING_RUNS) {
            return;
        }
    }
    if (!others)
        return;
    device->comparisons++;
    double weight = fmax(1.0 / (device->comparisons + 1), 0.05);
    device->slowness += weight * (log_time - elsewhere / (double)others - device->slowness);
}

static struct cost_target target_of(const struct cost_record *record)
{
    return (struct cost_target){
        .key = cost_device_key(record->type, record->model, record->simulated),
        .speed = record->speed > 0 ? record->speed : 1,
        .cpu_milli = record->cpu_milli,
        .device_milli = record->device_milli,
    };
}

/* A run that was cut short teaches only if it was already longer than expected. */
static bool teaches(struct cost_model *model, const struct cost_record *record,
                    const struct cost_target *target)
{
    if (record->tasks == 0 || !isfinite(record->run_s))
        return false;
    if (record->end != COST_END_CUT)
        return record->end == COST_END_DONE;

    struct cost_query query = {
        .signature = &record->signature, .size = record->size, .time_limit_s = INFINITY};
    struct cost_estimate expected;
    predict(model, &query, target, 1, &expected);
    return record->run_s / record->tasks > expected.likely_s;
}

static struct device *get_device(struct history *history, const struct cost_target *target)
{
    struct device *device = find_device(history, target->key);
    if (!device) {
        device = TG_NEW(struct device);
        device->key = target->key;
        device->slowness = -log(target->speed);
        TABLE_ADD(history->devices, key, device);
    }
    return device;
}

static void observe(struct cost_model *model, const struct cost_record *record)
{
    struct history *history = TG_CONTAINER(model, struct history, model);
    struct cost_target target = target_of(record);
    if (!teaches(model, record, &target))
        return;

    struct device *device = get_device(history, &target);
    double task_s = fmax(record->run_s / record->tasks, shortest_s);
    struct average run = {
        .device = device,
        .milli = record->device_milli ? record->device_milli : record->cpu_milli,
        .runs = 1,
        .mean = log(task_s / (record->size > 0 ? record->size : 1)),
        .setup_s = fmax(record->staging_s, 0) + fmax(record->load_s, 0),
    };
    for (enum cost_basis level = COST_BASIS_EXACT; level < COST_BASIS_NONE; level++) {
        struct entry *entry =
            touch_entry(history, level_key(&record->signature, record->size, level));
        if (level == COST_BASIS_PATTERN)
            learn_slowness(entry, device, run.mean);
        if (level == COST_BASIS_USER)
            run = (struct average){.runs = 1, .mean = run.mean - device->slowness};
        add_run(entry, level, &run);
    }
    model->generation++;
}

static void destroy(struct cost_model *model)
{
    struct history *history = TG_CONTAINER(model, struct history, model);
    TABLE_DESTROY(history->entries, entry_destroy);
    TABLE_DESTROY(history->devices, free);
    free(history);
}

struct cost_model *cost_history_create(void)
{
    struct history *history = TG_NEW(struct history);
    history->model =
        (struct cost_model){.predict = predict, .observe = observe, .destroy = destroy};
    return &history->model;
}
