/* The `train` kind: one task trains one policy. */
#include "agents/rl/policy_file.h"
#include "agents/worker/kind.h"
#include "agents/worker/train_report.h"
#include "common/clock.h"
#include "common/fs.h"
#include "common/json.h"
#include "common/macros.h"

static const char usage[] = "triga-worker train ENV --algo NAME [OPTIONS]\n"
                            "  As the command of triga, but here and with no cluster.\n";

/* "FOLDER/NAME" or "FOLDER/STEM.NAME", for the caller to free. */
static char *output_path(const struct worker_task *task, const char *name)
{
    return tg_format("%s/%s", task->output_folder, name);
}

static int save_curve(const struct tg_buffer *curve, const struct worker_task *task,
                      struct tg_error *err)
{
    if (!task->output_folder)
        return 0;
    char *path = output_path(task, "curve.csv");
    int result = tg_make_parent_folders(path, 0777, err);
    if (result == 0)
        result = tg_replace_file(path, curve->data, curve->size, 0666, err);
    free(path);
    return result;
}

static int save_policy(const struct policy *policy, const struct worker_task *task,
                       struct tg_error *err)
{
    if (!task->output_folder)
        return 0;
    char *path = output_path(task, "policy.triga");
    int result = policy_save(policy, path, err);
    free(path);
    return result;
}

static int save(const struct learner *learner, const struct train_report *report,
                const struct worker_task *task, struct tg_error *err)
{
    if (save_curve(&report->curve, task, err) < 0)
        return -1;
    return save_policy(learner->policy, task, err);
}

/* A run that is cancelled or timed out keeps its last save, so the saves are a quarter of the run
 * so far apart, within bounds. */
static double next_save_s(double started_s)
{
    double now_s = tg_monotonic_s();
    return now_s + TG_CLAMP((now_s - started_s) / 4, 0.2, 30);
}

static json_t *train_and_save(struct learner *learner, struct train_report *report,
                              const struct worker_task *task, struct tg_error *err)
{
    /* The empty curve shows, before any work is done, that the folder can be written. */
    if (save_curve(&report->curve, task, err) < 0)
        return NULL;

    uint64_t budget = report->options->plan.max_steps;
    double started_s = tg_monotonic_s();
    double save_s = next_save_s(started_s);
    while (!learner_is_finished(learner, budget)) {
        if (learner->type->advance(learner, err) < 0)
            return NULL;
        if (train_report_update(report))
            task->progress(task->context, (double)learner->score->steps, (double)budget);
        if (tg_monotonic_s() >= save_s) {
            if (save(learner, report, task, err) < 0)
                return NULL;
            save_s = next_save_s(started_s);
        }
    }

    json_t *summary = train_report_finish(report);
    if (save(learner, report, task, err) < 0) {
        json_decref(summary);
        return NULL;
    }
    return summary;
}

static json_t *train(const struct train_options *options, const struct worker_task *task,
                     struct tg_error *err)
{
    struct learner *learner = options->algorithm->create(&options->plan, err);
    if (!learner)
        return NULL;
    struct train_report report;
    train_report_init(&report, options, learner, options->json ? stderr : stdout);
    json_t *summary = train_and_save(learner, &report, task, err);
    train_report_fini(&report);
    learner->type->destroy(learner);
    return summary;
}

static json_t *check(int argc, char **argv, struct tg_error *err)
{
    struct train_options options;
    if (train_parse_options(argc, argv, false, &options, err) < 0)
        return NULL;
    const struct learner_plan *plan = &options.plan;
    json_int_t steps = (json_int_t)plan->max_steps;
    json_t *note =
        json_sprintf("%s with %s, seed %lld, for at most %lld steps", plan->env->spec.name,
                     options.algorithm->name, (long long)plan->seed, (long long)steps);
    return json_pack("{s:I, s:[s], s:o}", "work", steps, "devices", "cpu", "note", note);
}

static void *load(int argc, char **argv, const struct worker_grant *grant TG_UNUSED,
                  struct tg_error *err)
{
    struct train_options options;
    if (train_parse_options(argc, argv, false, &options, err) < 0)
        return NULL;
    return tg_memdup(&options, sizeof options);
}

static json_t *run(void *state, const struct worker_task *task, struct tg_error *err)
{
    return train(state, task, err);
}

static void ignore_progress(void *context TG_UNUSED, double done TG_UNUSED, double total TG_UNUSED)
{
}

static int run_alone(int argc, char **argv, struct tg_error *err)
{
    struct train_options options;
    if (train_parse_options(argc, argv, true, &options, err) < 0)
        return -1;

    struct worker_task task = {
        .output_folder = options.out_folder,
        .progress = ignore_progress,
    };
    json_t *summary = train(&options, &task, err);
    if (!summary)
        return -1;
    if (options.json)
        tg_json_print(summary);
    else
        json_decref(summary);
    return 0;
}

const struct worker_kind worker_train = {
    .name = "train",
    .usage = usage,
    .check = check,
    .load = load,
    .run = run,
    .unload = free,
    .run_alone = run_alone,
};
