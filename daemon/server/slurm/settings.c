#include "daemon/server/slurm/settings.h"

#include <errno.h>
#include <math.h>
#include <string.h>

#include "common/macros.h"
#include "common/text.h"
#include "common/units.h"

enum {
    MOST = SLURM_FIRST_OPTION,
    PARTITION,
    SHAPE,
    LENGTH,
    IDLE,
    POLL,
    ARGUMENT,
    AGENT,
    AGENT_ARGUMENT,
};

enum {
    MAX_ALLOCATIONS = 1000,
    MAX_TIME_S = 365 * 86400,
};

const struct slurm_settings slurm_default_settings = {
    .shape.cpu_milli = SHAPE_WHOLE,
    .length_s = 3600,
    .idle_s = 300,
    .poll_s = 30,
};

const struct tg_option slurm_options[] = {
    {MOST, "slurm", "N", "when jobs wait, ask Slurm for up to this many nodes (default 0)", 0},
    {PARTITION, "slurm-partition", "NAME", "where to ask (default: Slurm's)", 0},
    {SHAPE, "slurm-shape", "SHAPE", "each allocation, as in cpu=8,mem=32G,gpu=1 (default cpu=1)",
     0},
    {LENGTH, "slurm-time", "TIME", "the length of each (default 1h)", 0},
    {IDLE, "slurm-idle", "TIME", "give one back after this long without work (default 5m)", 0},
    {POLL, "slurm-poll", "TIME", "how often to run squeue (default 30s)", 0},
    {ARGUMENT, "slurm-arg", "OPTION", "for sbatch, as in --account=lab; repeatable", 0},
    {AGENT, "slurm-agent", "PATH", "triga-agent on Slurm's nodes (default: beside trigad)", 0},
    {AGENT_ARGUMENT, "slurm-agent-arg", "OPTION", "for that agent; repeatable", 0},
    {0},
};

double slurm_lifetime_s(const struct slurm_settings *settings)
{
    return settings->length_s - fmin(settings->length_s / 10, 30);
}

static int parse_count(const char *value, uint32_t *most, struct tg_error *err)
{
    int64_t count;
    if (tg_parse_integer(value, 0, MAX_ALLOCATIONS, &count, err) < 0)
        return -1;
    *most = (uint32_t)count;
    return 0;
}

static int parse_shape(const char *value, struct shape *shape, struct tg_error *err)
{
    if (shape_parse(value, shape, err) < 0)
        return -1;
    bool has_gpus = strcmp(shape->device_type, "gpu") == 0;
    if (has_gpus && shape->device_milli == 0)
        shape->device_milli = SHAPE_WHOLE;
    if (shape->cpu_milli == 0)
        shape->cpu_milli = TG_MAX(shape->device_milli, (uint32_t)SHAPE_WHOLE);
    if (shape->cpu_milli % SHAPE_WHOLE || shape->device_milli % SHAPE_WHOLE)
        return tg_fail(err, EINVAL, "Slurm gives only whole CPUs and GPUs");
    if ((*shape->device_type && !has_gpus) || *shape->node || shape->span)
        return tg_fail(err, EINVAL, "use only cpu, mem, gpu, gpumem, model and label");
    return 0;
}

static int parse_time(const char *value, double least_s, double *seconds, struct tg_error *err)
{
    if (tg_parse_duration(value, seconds, err) < 0)
        return -1;
    if (*seconds < least_s || *seconds > MAX_TIME_S)
        return tg_fail(err, EINVAL, "use from %s to a year", tg_duration_text(least_s).text);
    return 0;
}

static int add_word(struct slurm_words *words, const char *value, struct tg_error *err)
{
    if (value[0] != '-')
        return tg_fail(err, EINVAL, "give an option and its value as one word, as in --name=value");
    if (words->count == SLURM_MAX_WORDS)
        return tg_fail(err, EINVAL, "there may be at most %d", SLURM_MAX_WORDS);
    words->items[words->count++] = value;
    return 0;
}

/* With these an allocation would not be one job, on this cluster, of a known length. */
static int add_sbatch_argument(struct slurm_words *words, const char *value, struct tg_error *err)
{
    static const char *const barred[] = {"--array", "-a",         "--clusters",
                                         "-M",      "--time-min", "--wrap"};
    for (size_t i = 0; i < TG_COUNT(barred); i++)
        if (tg_text_starts_with(value, barred[i]))
            return tg_fail(err, EINVAL,
                           "triga cannot follow allocations made with %s; leave it out", barred[i]);
    return add_word(words, value, err);
}

int slurm_take_option(void *context, int id, const char *value, struct tg_error *err)
{
    struct slurm_settings *settings = context;
    settings->states_most |= id == MOST;
    settings->states_more |= id != MOST;
    switch (id) {
    case MOST:
        return parse_count(value, &settings->most, err);
    case PARTITION:
        settings->partition = value;
        return 0;
    case SHAPE:
        return parse_shape(value, &settings->shape, err);
    case LENGTH:
        return parse_time(value, 1, &settings->length_s, err);
    case IDLE:
        return parse_time(value, 0.1, &settings->idle_s, err);
    case POLL:
        return parse_time(value, 0.05, &settings->poll_s, err);
    case ARGUMENT:
        return add_sbatch_argument(&settings->sbatch_arguments, value, err);
    case AGENT:
        settings->agent = value;
        return value[0] == '/' ? 0 : tg_fail(err, EINVAL, "give a full path, not '%s'", value);
    default:
        return add_word(&settings->agent_arguments, value, err);
    }
}

int slurm_check_settings(const struct slurm_settings *settings, struct tg_error *err)
{
    if (settings->states_more && !settings->states_most)
        return tg_fail(err, EINVAL,
                       "Slurm's options do nothing without --slurm N, the most nodes to ask for");
    return 0;
}
