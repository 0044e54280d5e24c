#include "sim/readers/slurm_text.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "common/alloc.h"
#include "common/macros.h"

static const double largest_number = 1e12;

bool slurm_is_unset(const char *text)
{
    static const char *const words[] = {
        "", "Unknown", "None", "N/A", "UNLIMITED", "INFINITE", "INVALID", "Partition_Limit",
    };
    for (size_t i = 0; i < TG_COUNT(words); i++)
        if (strcasecmp(text, words[i]) == 0)
            return true;
    return false;
}

/* Moves `text` past the number. */
static bool take_number(const char **text, double *value)
{
    if (!isdigit((unsigned char)**text))
        return false;
    char *end;
    *value = strtod(*text, &end);
    *text = end;
    return *value <= largest_number;
}

bool slurm_parse_duration(const char *text, double *seconds)
{
    double days = 0;
    bool has_days = strchr(text, '-') != NULL;
    if (has_days && (!take_number(&text, &days) || *text++ != '-'))
        return false;

    int parts = 0;
    *seconds = 0;
    do {
        double part;
        if (!take_number(&text, &part))
            return false;
        *seconds = *seconds * 60 + part;
        parts++;
    } while (*text == ':' && *++text);
    *seconds += days * 24 * 3600;
    return !*text && *seconds <= largest_number && (parts == 3 || (parts == 2 && !has_days));
}

bool slurm_parse_memory(const char *text, double *bytes, const char **rest)
{
    static const char units[] = "KMGTP";
    if (!take_number(&text, bytes))
        return false;
    const char *unit = *text ? strchr(units, toupper((unsigned char)*text)) : NULL;
    *bytes = ldexp(*bytes, unit ? 10 * (int)(unit - units + 1) : 20);
    *rest = text + (unit != NULL);
    return true;
}

/* Slurm shortens large counts too: 2K is 2048. */
static bool parse_count(const char *text, double *count)
{
    if (!take_number(&text, count))
        return false;
    if (toupper((unsigned char)*text) != 'K')
        return !*text;
    *count *= 1024;
    return !text[1];
}

/* `typed` sums the GPUs that are listed by model, which a list may or may not also total. */
static bool parse_resource(char *item, struct slurm_resources *resources, double *typed)
{
    char *value = strchr(item, '=') ? strchr(item, '=') : strrchr(item, ':');
    if (!value)
        return false;
    *value++ = '\0';
    const char *name = item + strspn(item, " ");
    if (strncasecmp(name, "gres/", strlen("gres/")) == 0)
        name += strlen("gres/");

    const char *rest;
    if (strcasecmp(name, "mem") == 0)
        return slurm_parse_memory(value, &resources->memory_bytes, &rest) && !*rest;
    if (strcasecmp(name, "cpu") == 0)
        return parse_count(value, &resources->cpus);
    if (strcasecmp(name, "gpu") == 0)
        return parse_count(value, &resources->gpus);
    if (strncasecmp(name, "gpu:", strlen("gpu:")) != 0)
        return true;

    double count;
    if (!parse_count(value, &count))
        return false;
    *typed += count;
    snprintf(resources->gpu_model, sizeof resources->gpu_model, "%s", name + strlen("gpu:"));
    return true;
}

bool slurm_parse_resources(const char *text, struct slurm_resources *resources)
{
    if (slurm_is_unset(text))
        return true;
    char *copy = tg_strdup(text);
    double typed = 0;
    bool is_valid = true;
    for (char *rest = copy; rest && is_valid;)
        is_valid = parse_resource(strsep(&rest, ","), resources, &typed);
    resources->gpus = fmax(resources->gpus, typed);
    free(copy);
    return is_valid;
}
