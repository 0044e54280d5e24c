/* The picture of a comparison: how soon jobs were complete, and how busy the cluster was. */
#include "sim/comparison.h"

#include <math.h>

#include "common/macros.h"
#include "common/units.h"
#include "sim/chart.h"

enum {
    MOST_TICKS = 8
};

static const double day_s = 24 * 3600;

/* The ticks of a logarithmic axis. */
static const struct mark {
    double seconds;
    const char *label;
} marks[] = {
    {0.001, "1 ms"},      {0.01, "10 ms"},  {0.1, "0.1 s"},     {1, "1 s"},
    {10, "10 s"},         {60, "1 min"},    {600, "10 min"},    {3600, "1 h"},
    {21600, "6 h"},       {86400, "1 day"}, {604800, "1 week"}, {2592000, "30 days"},
    {31536000, "1 year"},
};

struct range {
    double low;
    double high;
};

static double completion_s(const struct comparison *comparison, const struct contestant *contestant,
                           size_t job)
{
    return contestant->log.outcomes.items[job].ended_at - comparison->replay.jobs[job].submitted_at;
}

/* From the mark below the shortest completion time, to beyond the longest. */
static struct range completion_range(const struct comparison *comparison)
{
    struct range seen = {INFINITY, 0};
    TG_FOREACH (contestant, &comparison->contestants) {
        for (size_t i = 0; i < comparison->replay.job_count; i++) {
            double seconds = completion_s(comparison, contestant, i);
            seen.low = seconds > 0 ? fmin(seen.low, seconds) : seen.low;
            seen.high = fmax(seen.high, seconds);
        }
    }
    double low = marks[0].seconds;
    for (size_t i = 0; i < TG_COUNT(marks) && marks[i].seconds < seen.low; i++)
        low = marks[i].seconds;
    return (struct range){low, fmax(1.2 * seen.high, 10 * low)};
}

static double log_position(struct range range, double seconds)
{
    return log(fmax(seconds, range.low) / range.low) / log(range.high / range.low);
}

static void draw_completion(struct chart *chart, const struct comparison *comparison)
{
    struct range range = completion_range(comparison);
    chart_add_panel(chart, "Jobs complete", "time since submission");
    for (const struct mark *mark = marks; mark < marks + TG_COUNT(marks); mark++)
        if (mark->seconds >= range.low && mark->seconds <= range.high)
            chart_add_tick(chart, log_position(range, mark->seconds), mark->label);

    TG_FOREACH (contestant, &comparison->contestants) {
        double shares[CHART_POINTS] = {0};
        for (size_t i = 0; i < comparison->replay.job_count; i++) {
            double seconds = completion_s(comparison, contestant, i);
            if (!isnan(seconds))
                shares[(size_t)ceil(log_position(range, seconds) * (CHART_POINTS - 1))] +=
                    1 / (double)contestant->metrics.jobs;
        }
        for (size_t i = 1; i < CHART_POINTS; i++)
            shares[i] += shares[i - 1];
        chart_add_line(chart, (size_t)(contestant - comparison->contestants.items), shares);
    }
}

static struct mark unit_for(double span_s)
{
    if (span_s >= 3 * day_s)
        return (struct mark){day_s, "days since the first arrival"};
    if (span_s >= 3 * 3600)
        return (struct mark){3600, "hours since the first arrival"};
    if (span_s >= 3 * 60)
        return (struct mark){60, "minutes since the first arrival"};
    return (struct mark){1, "seconds since the first arrival"};
}

/* 1, 2 or 5 times a power of ten. */
static double round_step(double least)
{
    double power = pow(10, floor(log10(least)));
    if (least <= 2 * power)
        return 2 * power;
    return least <= 5 * power ? 5 * power : 10 * power;
}

static void add_busy_time(double shares[CHART_POINTS], double from, double to, double share)
{
    for (int i = (int)from; i < CHART_POINTS && i < to; i++)
        shares[i] += share * (fmin(to, i + 1) - fmax(from, i));
}

static struct range replay_range(const struct comparison *comparison)
{
    struct range range = {INFINITY, -INFINITY};
    TG_FOREACH (contestant, &comparison->contestants) {
        TG_FOREACH (booking, &contestant->log.bookings) {
            range.low = fmin(range.low, booking->started_at);
            range.high = fmax(range.high, booking->ended_at);
        }
    }
    return range.high > range.low ? range : (struct range){0, 1};
}

static void draw_utilisation(struct chart *chart, const struct comparison *comparison)
{
    bool of_devices = replay_used_devices(&comparison->contestants.items[0].log);
    double capacity_milli = (double)sim_cluster_milli(comparison->replay.cluster, of_devices);

    struct range range = replay_range(comparison);
    double span_s = range.high - range.low;
    struct mark unit = unit_for(span_s);
    double step = round_step(span_s / unit.seconds / MOST_TICKS);
    chart_add_panel(chart, of_devices ? "Devices in use" : "CPUs in use", unit.label);
    for (int i = 0; i * step * unit.seconds <= span_s; i++) {
        struct tg_short_text label;
        snprintf(label.text, sizeof label.text, "%g", i * step);
        chart_add_tick(chart, i * step * unit.seconds / span_s, label.text);
    }

    double point_s = span_s / CHART_POINTS;
    TG_FOREACH (contestant, &comparison->contestants) {
        double shares[CHART_POINTS] = {0};
        TG_FOREACH (booking, &contestant->log.bookings)
            if (replay_booking_counts(booking, of_devices) &&
                booking->ended_at > booking->started_at)
                add_busy_time(shares, (booking->started_at - range.low) / point_s,
                              (booking->ended_at - range.low) / point_s,
                              booking->milli / capacity_milli);
        chart_add_line(chart, (size_t)(contestant - comparison->contestants.items), shares);
    }
}

int comparison_plot(const struct comparison *comparison, const char *path, struct tg_error *err)
{
    struct chart chart;
    char *title =
        tg_format("%s trace: %zu jobs, simulated with %s estimates", comparison->trace->format,
                  comparison->contestants.items[0].metrics.jobs, comparison->estimates_name);
    chart_init(&chart, 2, comparison->contestants.count, title);
    free(title);

    TG_FOREACH (contestant, &comparison->contestants) {
        const char *slash = strrchr(contestant->name, '/');
        char *label = tg_format("%s: mean %s", slash ? slash + 1 : contestant->name,
                                tg_duration_text(contestant->metrics.mean_completion_s).text);
        chart_add_legend(&chart, (size_t)(contestant - comparison->contestants.items), label);
        free(label);
    }
    draw_completion(&chart, comparison);
    draw_utilisation(&chart, comparison);
    return chart_finish(&chart, path, err);
}
