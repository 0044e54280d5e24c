#include "daemon/server/slurm/need.h"

#include <math.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "common/macros.h"

enum {
    MOST_JOBS_ALIKE = 1024,
    MOST_JOBS = 4096,
};

/* Tasks known to be shorter share a slot, since a further node would come too late to help. */
static const double slot_s = 60;

struct tally {
    const struct slurm_settings *settings;
    double allocations;
    size_t jobs;
};

static bool serves(const struct slurm_settings *settings, uint32_t user)
{
    for (size_t i = 0; i < settings->agent_arguments.count; i++)
        if (strcmp(settings->agent_arguments.items[i], "--system") == 0)
            return true;
    return user == geteuid();
}

/* Each label of either list is followed by a comma. */
static bool has_labels(const char *offered, const char *wanted)
{
    for (; *wanted; wanted = strchr(wanted, ',') + 1) {
        size_t length = strcspn(wanted, ",") + 1;
        bool found = strncmp(wanted, SLURM_LABEL ",", length) == 0;
        for (const char *label = offered; *label; label = strchr(label, ',') + 1)
            found |= strncmp(wanted, label, length) == 0;
        if (!found)
            return false;
    }
    return true;
}

static double ratio(uint64_t wanted, uint64_t offered)
{
    if (wanted == 0)
        return 0;
    return offered > 0 ? (double)wanted / (double)offered : INFINITY;
}

static double share_of_gpus(const struct shape *offered, const struct shape *wanted)
{
    double of_one = ratio(wanted->device_memory_bytes, offered->device_memory_bytes);
    if (strcasecmp(wanted->device_type, offered->device_type) != 0 || of_one > 1)
        return INFINITY;
    double milli = fmax(wanted->device_milli, of_one * SHAPE_WHOLE);
    return (milli > 0 ? milli : SHAPE_WHOLE) / offered->device_milli;
}

/* How much of an allocation one task takes. What the settings do not state is not counted on. */
static double share_of(const struct shape *offered, const struct shape *wanted)
{
    bool models_compare = !*wanted->device_type == !*offered->device_type;
    if (*wanted->node || !has_labels(offered->labels, wanted->labels) ||
        !shape_model_matches(wanted->model, models_compare ? offered->model : ""))
        return INFINITY;
    uint32_t cpu_milli =
        wanted->cpu_milli || *wanted->device_type ? wanted->cpu_milli : SHAPE_WHOLE;
    double share = fmax(ratio(cpu_milli, offered->cpu_milli),
                        ratio(wanted->memory_bytes, offered->memory_bytes));
    return *wanted->device_type ? fmax(share, share_of_gpus(offered, wanted)) : share;
}

static double least_share(const struct slurm_settings *settings, const struct core_waiting *job)
{
    double least = INFINITY;
    for (size_t i = 0; i < job->option_count; i++)
        least = fmin(least, share_of(&settings->shape, &job->options[i]));
    return least;
}

enum slurm_fit slurm_fit(const struct slurm_settings *settings, const struct core_waiting *job)
{
    if (!serves(settings, job->user))
        return SLURM_OTHER_USER;
    if (least_share(settings, job) > 1)
        return SLURM_TOO_LARGE;
    return job->needed_s < slurm_lifetime_s(settings) ? SLURM_FITS : SLURM_TOO_LONG;
}

static bool count(void *context, const struct core_waiting *job)
{
    struct tally *tally = context;
    if (slurm_fit(tally->settings, job) == SLURM_FITS) {
        double slots_in_one = floor(1 / least_share(tally->settings, job) + 1e-9);
        double slots = job->tasks * (job->predicted_s > 0 ? fmin(job->predicted_s / slot_s, 1) : 1);
        tally->allocations += slots / slots_in_one;
    }
    return ++tally->jobs < MOST_JOBS && tally->allocations < tally->settings->most;
}

uint32_t slurm_allocations_needed(const struct slurm_settings *settings, struct core *core,
                                  double now)
{
    struct tally tally = {.settings = settings};
    core_each_waiting(core, now, MOST_JOBS_ALIKE, count, &tally);
    double rounding = 1 - 1e-9; /* Ten tenths are one allocation. */
    return (uint32_t)fmin(ceil(tally.allocations * rounding), settings->most);
}
