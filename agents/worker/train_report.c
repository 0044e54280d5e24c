#include "agents/worker/train_report.h"

#include <inttypes.h>

#include "common/clock.h"
#include "common/json.h"
#include "common/macros.h"
#include "common/units.h"

enum {
    MIN_STEPS_PER_ROW = 1024,
    MAX_CURVE_ROWS = 10000,
    MAX_LOG_LINES = 20
};

void train_report_init(struct train_report *report, const struct train_options *options,
                       const struct learner *learner, FILE *log)
{
    *report = (struct train_report){
        .options = options,
        .learner = learner,
        .log = log,
        .started_s = tg_monotonic_s(),
    };
    tg_buffer_printf(&report->curve, "steps,episodes,mean_return,elapsed_s\n");
    fprintf(log, "Training %s with %s, seed %" PRIu64 ", for at most %" PRIu64 " steps\n",
            options->plan.env->spec.name, options->algorithm->name, options->plan.seed,
            options->plan.max_steps);
    fflush(log);
}

void train_report_fini(struct train_report *report)
{
    tg_buffer_fini(&report->curve);
}

static double elapsed_s(const struct train_report *report)
{
    return tg_monotonic_s() - report->started_s;
}

static void add_row(struct train_report *report)
{
    const struct score *score = report->learner->score;
    tg_buffer_printf(&report->curve, "%" PRIu64 ",%" PRIu64 ",", score->steps, score->episodes);
    if (score->episodes > 0)
        tg_buffer_printf(&report->curve, "%.6g", score_mean(score));
    tg_buffer_printf(&report->curve, ",%.4f\n", elapsed_s(report));
    report->curve_steps = score->steps;
}

static void add_line(struct train_report *report)
{
    const struct score *score = report->learner->score;
    fprintf(report->log, "%10" PRIu64 " steps %7" PRIu64 " episodes", score->steps,
            score->episodes);
    if (score->episodes > 0)
        fprintf(report->log, "   mean return %8.1f", score_mean(score));
    fputc('\n', report->log);
    fflush(report->log);
    report->log_steps = score->steps;
}

bool train_report_update(struct train_report *report)
{
    uint64_t steps = report->learner->score->steps;
    uint64_t budget = report->options->plan.max_steps;
    if (steps - report->curve_steps < TG_MAX(MIN_STEPS_PER_ROW, budget / MAX_CURVE_ROWS))
        return false;
    add_row(report);
    if (steps - report->log_steps >= budget / MAX_LOG_LINES)
        add_line(report);
    return true;
}

void train_report_checkpoint(struct train_report *report, struct checkpoint *checkpoint)
{
    double so_far_s = elapsed_s(report);
    CHECKPOINT_VALUE(checkpoint, "report", "elapsed_s", &so_far_s);
    if (checkpoint->is_loading)
        report->started_s = tg_monotonic_s() - so_far_s;
    CHECKPOINT_VALUE(checkpoint, "report", "curve_steps", &report->curve_steps);
    checkpoint_buffer(checkpoint, "report", "curve", &report->curve);
}

void train_report_progress(const struct train_report *report, const struct worker_task *task)
{
    const struct score *score = report->learner->score;
    struct worker_value mean_return = {"mean_return", score_mean(score)};
    struct worker_progress progress = {
        .done = (double)score->steps,
        .budget = (double)report->options->plan.max_steps,
        .values = &mean_return,
        .value_count = 1,
    };
    task->progress(task->context, &progress);
}

static void log_verdict(const struct train_report *report, double training_s)
{
    const struct learner *learner = report->learner;
    fprintf(report->log, "%s after %" PRIu64 " steps in %s: ",
            learner_has_solved(learner) ? "Solved" : "Not solved", learner->score->steps,
            tg_duration_text(training_s).text);
    if (isnan(learner_goal(learner)))
        fputs("there is no goal; --goal sets one\n", report->log);
    else
        fprintf(report->log, "the goal is a mean return of %g over %d episodes\n",
                learner_goal(learner), SCORE_WINDOW);
    if (learner->cycles_per_update > 0)
        fprintf(report->log, "The FPGA's core took %.1f cycles for each update\n",
                learner->cycles_per_update);
    fflush(report->log);
}

json_t *train_report_finish(struct train_report *report)
{
    const struct train_options *options = report->options;
    const struct score *score = report->learner->score;
    double training_s = elapsed_s(report);
    if (report->curve_steps < score->steps)
        add_row(report);
    if (report->log_steps < score->steps)
        add_line(report);
    log_verdict(report, training_s);

    json_t *summary = json_object();
    json_object_set_new(summary, "env", tg_json_text(options->plan.env->spec.name));
    json_object_set_new(summary, "algo", tg_json_text(options->algorithm->name));
    json_object_set_new(summary, "seed", json_integer((json_int_t)options->plan.seed));
    json_object_set_new(summary, "steps", json_integer((json_int_t)score->steps));
    json_object_set_new(summary, "steps_per_s", tg_json_real((double)score->steps / training_s));
    json_object_set_new(summary, "episodes", json_integer((json_int_t)score->episodes));
    json_object_set_new(summary, "mean_return", tg_json_real(score_mean(score)));
    json_object_set_new(summary, "solved", json_boolean(learner_has_solved(report->learner)));
    if (report->learner->cycles_per_update > 0)
        json_object_set_new(summary, "cycles_per_update",
                            tg_json_real(report->learner->cycles_per_update));
    return summary;
}
