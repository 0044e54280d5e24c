#include "sim/comparison.h"

#include <math.h>

#include "common/json.h"
#include "common/macros.h"
#include "common/text.h"
#include "common/units.h"

enum {
    LABEL_WIDTH = 22,
    COLUMN_WIDTH = 11,
};

static struct tg_short_text number_text(double value, int decimals, const char *unit)
{
    struct tg_short_text out = {"-"};
    if (isfinite(value))
        snprintf(out.text, sizeof out.text, "%.*f%s", decimals, value, unit);
    return out;
}

static struct tg_short_text ratio_text(double value)
{
    return number_text(value, value < 100 ? 2 : 0, "");
}

static struct tg_short_text percent_text(double share)
{
    return number_text(100 * share, 1, "%");
}

static struct tg_short_text energy_text(double joules)
{
    double watt_hours = joules / 3600;
    if (watt_hours >= 1e6)
        return number_text(watt_hours / 1e6, 2, " MWh");
    return watt_hours >= 1e3 ? number_text(watt_hours / 1e3, 2, " kWh")
                             : number_text(watt_hours, 2, " Wh");
}

#define MEASURE(member) #member, offsetof(struct replay_metrics, member)

static const struct measure {
    const char *key;
    size_t offset;
    const char *label;
    struct tg_short_text (*text)(double value);
    bool is_optional; /* It gets no row while it is unknown. */
} measures[] = {
    {MEASURE(mean_completion_s), "mean completion", tg_duration_text, false},
    {MEASURE(mean_bounded_slowdown), "mean bounded slowdown", ratio_text, false},
    {MEASURE(p99_wait_s), "p99 wait", tg_duration_text, false},
    {MEASURE(makespan_s), "makespan", tg_duration_text, false},
    {MEASURE(jobs_per_hour), "jobs per hour", ratio_text, false},
    {MEASURE(utilisation), "utilisation", percent_text, false},
    {MEASURE(imbalance), "imbalance", percent_text, false},
    {MEASURE(energy_j), "energy", energy_text, false},
    {MEASURE(stranded), "stranded devices", percent_text, true},
    {MEASURE(evictions_per_job), "evictions per job", ratio_text, true},
    {MEASURE(missed_deadlines), "missed deadlines", percent_text, true},
};

static double value_of(const struct measure *measure, const struct contestant *contestant)
{
    return *(const double *)((const char *)&contestant->metrics + measure->offset);
}

static size_t count_dropped(const struct comparison *comparison,
                            const struct contestant *contestant)
{
    return trace_skipped_rows(comparison->trace) + contestant->metrics.dropped;
}

static void print_cell(const struct contestant *contestant, const char *text)
{
    char *printable = tg_text_printable(text);
    printf(" %*s", (int)TG_MAX(strlen(contestant->name) + 1, (size_t)COLUMN_WIDTH), printable);
    free(printable);
}

void comparison_print(const struct comparison *comparison)
{
    const struct contestant *first = comparison->contestants.items;
    size_t nodes = comparison->replay.cluster->nodes.count;
    printf("%s trace: %zu jobs, %zu dropped. Simulated on %zu %s, with %s estimates.\n\n",
           comparison->trace->format, first->metrics.jobs, count_dropped(comparison, first), nodes,
           nodes == 1 ? "node" : "nodes", comparison->estimates_name);

    printf("%-*s", LABEL_WIDTH, "");
    TG_FOREACH (contestant, &comparison->contestants)
        print_cell(contestant, contestant->name);
    for (size_t i = 0; i < TG_COUNT(measures); i++) {
        if (measures[i].is_optional && isnan(value_of(&measures[i], first)))
            continue;
        printf("\n%-*s", LABEL_WIDTH, measures[i].label);
        TG_FOREACH (contestant, &comparison->contestants)
            print_cell(contestant, measures[i].text(value_of(&measures[i], contestant)).text);
    }
    putchar('\n');
}

void comparison_print_dropped(const struct comparison *comparison)
{
    trace_print_skips(comparison->trace, stderr);
    replay_print_misfits(&comparison->contestants.items[0].log, stderr);
}

static void add_reason(json_t *reasons, const char *reason, size_t count)
{
    if (count > 0)
        json_object_set_new(reasons, reason, json_integer((json_int_t)count));
}

static json_t *reasons_json(const struct trace *trace, const struct contestant *contestant)
{
    json_t *reasons = json_object();
    size_t misfits = contestant->log.misfits;
    TG_FOREACH (skip, &trace->skips)
        add_reason(reasons, skip->reason, skip->count);
    add_reason(reasons, REPLAY_MISFIT, misfits);
    add_reason(reasons, "it was not started in the replay", contestant->metrics.dropped - misfits);
    return reasons;
}

static json_t *contestant_json(const struct comparison *comparison,
                               const struct contestant *contestant)
{
    json_t *object =
        json_pack("{s:o, s:s, s:s, s:b, s:I, s:I, s:o}", "policy", tg_json_text(contestant->name),
                  "format", comparison->trace->format, "estimates", comparison->estimates_name,
                  "simulated", true, "jobs", (json_int_t)contestant->metrics.jobs, "dropped",
                  (json_int_t)count_dropped(comparison, contestant), "dropped_by_reason",
                  reasons_json(comparison->trace, contestant));
    for (size_t i = 0; i < TG_COUNT(measures); i++)
        json_object_set_new(object, measures[i].key,
                            tg_json_real(value_of(&measures[i], contestant)));
    return object;
}

void comparison_print_json(const struct comparison *comparison)
{
    if (comparison->contestants.count == 1) {
        tg_json_print(contestant_json(comparison, comparison->contestants.items));
        return;
    }
    json_t *all = json_array();
    TG_FOREACH (contestant, &comparison->contestants)
        json_array_append_new(all, contestant_json(comparison, contestant));
    tg_json_print(all);
}
