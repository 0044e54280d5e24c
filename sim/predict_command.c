/* triga sim predict. */
#include <errno.h>
#include <math.h>
#include <strings.h>

#include "common/fs.h"
#include "common/json.h"
#include "common/options.h"
#include "policies/cost/learner.h"
#include "sim/commands.h"
#include "sim/predict.h"

enum {
    MODEL = 1,
    SPEEDS,
    PREDICTIONS,
    JSON,
};

enum {
    WARM_UP_PARTS = 5 /* the first of this many is not judged */
};

static const struct tg_option options[] = {
    {MODEL, "model", "NAME", "boosted (the default), or history alone", 0},
    {SPEEDS, "speeds", "FILE", "the speed table of a Gavel trace", 0},
    {PREDICTIONS, "predictions", "FILE", "write each job's true and predicted times, as CSV", 0},
    {JSON, "json", NULL, "print the result as JSON", 0},
    {0},
};

static const struct tg_syntax syntax = {
    .usage = "triga sim predict TRACE... [OPTIONS]",
    .summary = "Measures how well run times would have been predicted.",
    .details =
        "Each job is predicted when it arrives, from the jobs that had started or ended by then;\n"
        "no job waits. The first fifth is a warm-up. Several files are one history, in order.",
    .groups = {options},
};

struct request {
    bool history_alone;
    const char *speeds;
    const char *predictions;
    bool json;
};

static int take_option(void *context, int id, const char *value, struct tg_error *err)
{
    struct request *request = context;
    switch (id) {
    case MODEL:
        request->history_alone = strcasecmp(value, "history") == 0;
        if (!request->history_alone && strcasecmp(value, "boosted") != 0)
            return tg_fail(err, EINVAL, "'%s' is not a model; use boosted or history", value);
        return 0;
    case SPEEDS:
        request->speeds = value;
        return 0;
    case PREDICTIONS:
        return command_take_output(value, &request->predictions, err);
    default:
        request->json = true;
        return 0;
    }
}

/* One for each job, for the caller to free. */
static struct cost_outcome *predict_trace(const struct trace *trace, bool history_alone)
{
    size_t count = trace->jobs.count;
    struct cost_record *records = tg_calloc(count, sizeof *records);
    struct cost_outcome *outcomes = tg_calloc(count, sizeof *outcomes);
    for (size_t i = 0; i < count; i++)
        records[i] = predict_record_of(&trace->jobs.items[i], i);
    struct cost_model *model = history_alone ? cost_history_create() : learner_create();
    predict_records(records, count, model, outcomes);
    cost_model_destroy(model);
    free(records);
    return outcomes;
}

static int write_predictions(const char *path, const struct trace *trace,
                             const struct cost_outcome *outcomes, struct tg_error *err)
{
    struct tg_buffer text = {0};
    tg_buffer_printf(&text, "submitted_at,run_s,likely_s,order_s,p90_s\n");
    for (size_t i = 0; i < trace->jobs.count; i++)
        tg_buffer_printf(&text, "%.3f,%.9g,%.9g,%.9g,%.9g\n", trace->jobs.items[i].submitted_at,
                         outcomes[i].true_s, outcomes[i].likely_s, outcomes[i].order_s,
                         outcomes[i].p90_s);
    int status = tg_replace_file(path, text.data, text.size, 0666, err);
    tg_buffer_fini(&text);
    return status;
}

static void print_json(const struct trace *trace, size_t judged, const struct cost_score *score)
{
    json_t *json = json_object();
    json_object_set_new(json, "jobs", json_integer((json_int_t)judged));
    json_object_set_new(json, "trace_jobs", json_integer((json_int_t)trace->jobs.count));
    json_object_set_new(json, "dropped", json_integer((json_int_t)trace_skipped_rows(trace)));
    json_object_set_new(json, "median_abs_log2_error", tg_json_real(score->median_abs_log2_error));
    json_object_set_new(json, "within_2x", tg_json_real(score->within_2x));
    json_object_set_new(json, "spearman", tg_json_real(score->spearman));
    json_object_set_new(json, "p90_coverage", tg_json_real(score->p90_coverage));
    tg_json_print(json);
}

static void print_text(const struct trace *trace, size_t judged, const struct cost_score *score)
{
    printf("%s trace: %zu of %zu jobs judged\n", trace->format, judged, trace->jobs.count);
    if (judged == 0)
        return;
    printf("  median |log2 error|    %.3f, a factor of %.2f\n", score->median_abs_log2_error,
           exp2(score->median_abs_log2_error));
    printf("  within a factor of 2   %.1f%%\n", 100 * score->within_2x);
    if (!isnan(score->spearman))
        printf("  rank correlation       %.3f\n", score->spearman);
    printf("  under 90th percentile  %.1f%%\n", 100 * score->p90_coverage);
}

static void report(const struct trace *trace, const struct cost_outcome *outcomes, bool as_json)
{
    /* Other schedulers count whole seconds, so their shortest times are mostly rounding. */
    double shortest_s = trace->is_own ? 1e-6 : 1;
    struct cost_outcomes judged = {0};
    for (size_t i = trace->jobs.count / WARM_UP_PARTS; i < trace->jobs.count; i++)
        if (outcomes[i].true_s >= shortest_s)
            TG_PUSH(&judged, outcomes[i]);
    struct cost_score score = cost_score(&judged);
    trace_print_skips(trace, stderr);
    (as_json ? print_json : print_text)(trace, judged.count, &score);
    TG_ARRAY_FREE(&judged);
}

int command_predict(int argc, char **argv, struct tg_error *err)
{
    struct request request = {0};
    int first = tg_parse_options(&syntax, argc, argv, take_option, &request, err);
    if (first < 0)
        return -1;
    if (first == argc)
        return tg_fail(err, EINVAL, "name a trace; 'triga sim predict --help' says more");
    struct trace *trace =
        trace_read((const char *const *)argv + first, (size_t)(argc - first), request.speeds, err);
    if (!trace)
        return -1;

    struct cost_outcome *outcomes = predict_trace(trace, request.history_alone);
    int status =
        request.predictions ? write_predictions(request.predictions, trace, outcomes, err) : 0;
    if (status == 0)
        report(trace, outcomes, request.json);
    free(outcomes);
    trace_destroy(trace);
    return status;
}
