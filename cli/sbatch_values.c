#include "cli/sbatch_values.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "common/macros.h"
#include "common/units.h"

enum {
    MAX_COUNT = 1000000
};

static int parse_memory(const char *text, int64_t *mebibytes, struct tg_arena *arena,
                        struct tg_error *err)
{
    bool has_unit = text[strspn(text, "0123456789")] != '\0';
    uint64_t bytes;
    if (tg_parse_size(has_unit ? text : tg_arena_format(arena, "%sM", text), &bytes, err) < 0)
        return -1;
    *mebibytes = (int64_t)((bytes + TG_MIB - 1) / TG_MIB);
    return 0;
}

int sbatch_take_amount(struct sbatch_resources *resources, enum sbatch_amount amount,
                       const char *text, struct tg_arena *arena, struct tg_error *err)
{
    int64_t *value = &resources->amounts[amount];
    if (amount >= SBATCH_MEMORY)
        return parse_memory(text, value, arena, err);
    if (amount == SBATCH_NODES) /* It may be a range, whose lower end will do. */
        text = tg_arena_memdup(arena, text, strcspn(text, "-"));
    if (amount >= SBATCH_GPUS && (strchr(text, ':') || isalpha((unsigned char)*text))) {
        size_t length = strcspn(text, ":");
        resources->gpu_model = tg_arena_memdup(arena, text, length);
        text = text[length] ? text + length + 1 : "1";
    }
    return tg_parse_integer(text, amount >= SBATCH_GPUS ? 0 : 1, MAX_COUNT, value, err);
}

int sbatch_parse_time(const char *text, int64_t *seconds, struct tg_error *err)
{
    *seconds = 0;
    if (strcasecmp(text, "unlimited") == 0 || strcasecmp(text, "infinite") == 0)
        return 0;
    static const int64_t units_s[] = {86400, 3600, 60, 1};
    size_t colons = 0;
    for (const char *c = text; *c; c++)
        colons += *c == ':';
    size_t unit = strchr(text, '-') ? 0 : colons == 2 ? 1 : 2;
    for (const char *at = text; unit < TG_COUNT(units_s); unit++) {
        size_t digits = strspn(at, "0123456789");
        if (digits == 0 || digits > 9)
            break;
        *seconds += strtol(at, NULL, 10) * units_s[unit];
        at += digits;
        if (!*at)
            return 0;
        if (*at++ != (unit == 0 ? '-' : ':'))
            break;
    }
    return tg_fail(err, EINVAL, "'%s' is not a time; write MINUTES, H:MM:SS or DAYS-H:MM:SS", text);
}

static int64_t per_node(const struct sbatch_resources *resources, int64_t total)
{
    int64_t nodes = TG_MAX(resources->amounts[SBATCH_NODES], 1);
    return (total + nodes - 1) / nodes;
}

static int64_t tasks_per_node(const struct sbatch_resources *resources)
{
    const int64_t *amounts = resources->amounts;
    return amounts[SBATCH_TASKS] ? per_node(resources, amounts[SBATCH_TASKS])
                                 : TG_MAX(amounts[SBATCH_TASKS_PER_NODE], 1);
}

static int64_t gpus_of(const struct sbatch_resources *resources)
{
    const int64_t *amounts = resources->amounts;
    if (amounts[SBATCH_GPUS_PER_NODE])
        return amounts[SBATCH_GPUS_PER_NODE];
    return amounts[SBATCH_GPUS] ? per_node(resources, amounts[SBATCH_GPUS])
                                : amounts[SBATCH_GPUS_PER_TASK] * tasks_per_node(resources);
}

const char *sbatch_shape(const struct sbatch_resources *resources, struct tg_arena *arena)
{
    const int64_t *amounts = resources->amounts;
    double tasks = (double)tasks_per_node(resources);
    double gpus = (double)gpus_of(resources);
    double cpus = tasks * (double)TG_MAX(amounts[SBATCH_CPUS_PER_TASK], 1);
    if (amounts[SBATCH_CPUS_PER_GPU] && gpus > 0)
        cpus = gpus * (double)amounts[SBATCH_CPUS_PER_GPU];
    double mebibytes = (double)amounts[SBATCH_MEMORY];
    if (mebibytes == 0)
        mebibytes = cpus * (double)amounts[SBATCH_MEMORY_PER_CPU] +
                    gpus * (double)amounts[SBATCH_MEMORY_PER_GPU];

    /* A GPU brings its share of the node's CPUs, unless the script states them. */
    bool states_cpus = gpus == 0 || cpus > 1 || amounts[SBATCH_CPUS_PER_TASK];
    const char *text = states_cpus ? tg_arena_format(arena, ",cpu=%.0f", cpus) : "";
    if (gpus > 0)
        text = tg_arena_format(arena, "%s,gpu=%.0f", text, gpus);
    if (gpus > 0 && resources->gpu_model)
        text = tg_arena_format(arena, "%s,model=%s", text, resources->gpu_model);
    if (mebibytes > 0)
        text = tg_arena_format(arena, "%s,mem=%.0fM", text, mebibytes);
    if (resources->node)
        text = tg_arena_format(arena, "%s,node=%s", text, resources->node);
    return tg_arena_format(arena, "%s%s", text + 1, resources->labels ? resources->labels : "");
}
