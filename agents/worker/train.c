/* The `train` kind: one task trains one policy. */
#include <errno.h>

#include "agents/rl/distributed/lockstep.h"
#include "agents/worker/eviction.h"
#include "agents/worker/local_gang.h"
#include "agents/worker/train_gang.h"
#include "agents/worker/train_saves.h"
#include "common/alloc.h"
#include "common/json.h"
#include "common/log.h"
#include "common/macros.h"

static const char usage[] = "triga-worker train ENV --algo NAME [OPTIONS]\n"
                            "  As the command of triga, but here and with no cluster.\n";

static int add_forms(const struct train_saves *saves, json_t *summary, struct tg_error *err)
{
    const struct train_options *options = saves->options;
    if (!forms_are_wanted(&options->forms))
        return 0;
    struct evaluation_plan plan = EVALUATION_DEFAULTS;
    json_t *forms = forms_evaluate(&options->forms, saves->learner->policy, options->plan.env,
                                   &plan, learner_goal(saves->learner), err);
    if (!forms)
        return -1;
    forms_print(forms, saves->report->log);
    return json_object_set_new(summary, "forms", forms);
}

static json_t *train_and_save(struct train_saves *saves, struct tg_error *err)
{
    struct learner *learner = saves->learner;
    const struct worker_task *task = saves->task;
    uint64_t budget = saves->options->plan.max_steps;
    if (train_saves_begin(saves, err) < 0)
        return NULL;
    while (!learner_is_finished(learner, budget)) {
        if (saves->options->plan.team)
            lockstep_announce_advance(saves->options->plan.team);
        if (learner->ops->advance(learner, err) < 0)
            return NULL;
        if (train_report_update(saves->report))
            train_report_progress(saves->report, task);
        if (train_saves_update(saves, err) < 0)
            return NULL;
    }

    train_report_progress(saves->report, task);
    json_t *summary = train_report_finish(saves->report);
    if (train_saves_finish(saves, err) < 0 || add_forms(saves, summary, err) < 0) {
        json_decref(summary);
        return NULL;
    }
    return summary;
}

static json_t *train_learner(struct learner *learner, const struct train_options *options,
                             const struct worker_task *task, struct tg_error *err)
{
    learner->has_goal = options->has_goal;
    learner->goal = options->goal;

    struct train_report report;
    train_report_init(&report, options, learner, options->json ? stderr : stdout);
    struct train_saves saves = {
        .options = options, .task = task, .learner = learner, .report = &report};
    json_t *summary = train_and_save(&saves, err);
    train_report_fini(&report);
    return summary;
}

static json_t *run_learner(const struct train_options *options, const struct worker_task *task,
                           struct tg_error *err)
{
    if (options->gang.scheme.kind != SCHEME_NONE)
        return train_in_gang(options, task, train_learner, err);
    struct learner *learner = learner_create(options->algorithm, &options->plan, err);
    if (!learner)
        return NULL;
    json_t *summary = train_learner(learner, options, task, err);
    learner->ops->destroy(learner);
    return summary;
}

/* Only some tasks of a large sweep are checked, so one may be given a device that cannot run it. */
static void leave_unfit_device(struct train_options *options)
{
    struct learner_plan *plan = &options->plan;
    struct tg_error refusal;
    if (learner_check_device(options->algorithm, plan, &refusal) == 0)
        return;
    printf("Using the CPU instead of the %s: %s\n", plan->device, refusal.message);
    plan->device = NULL;
}

/* Each task opens the environment afresh, as the user's files may differ under the same names. */
static json_t *train(const struct train_options *parsed, const struct worker_task *task,
                     struct tg_error *err)
{
    struct train_options options = *parsed;
    options.env.survey = !task->member || task->member->rank == 0;
    if (train_open_environment(&options, err) < 0)
        return NULL;
    if (!options.is_alone)
        leave_unfit_device(&options);
    json_t *summary = run_learner(&options, task, err);
    env_close(options.plan.env);
    return summary;
}

static json_t *list_files(const char *const *files)
{
    json_t *list = json_array();
    for (; *files; files++)
        json_array_append_new(list, tg_json_text(*files));
    return list;
}

/* Adds the device's shape if it can run the plan, and otherwise why not. */
static void offer_device(const struct learner_device *device, const struct learner_plan *plan,
                         json_t *answer)
{
    json_t *refusals = json_object();
    struct tg_error refusal;
    if (device->check(plan, &refusal) == 0)
        json_array_append_new(json_object_get(answer, "devices"), json_string(device->shape));
    else
        json_object_set_new(refusals, device->type, tg_json_text(refusal.message));
    json_object_set_new(answer, "refusals", refusals);
}

static json_t *check(int argc, char **argv, struct tg_error *err)
{
    struct train_options options;
    if (train_parse_options(argc, argv, false, &options, err) < 0 ||
        train_open_environment(&options, err) < 0) {
        err->code = EINVAL; /* An environment that cannot even be made is refused input too. */
        return NULL;
    }
    const struct learner_plan *plan = &options.plan;
    json_int_t steps = (json_int_t)plan->max_steps;
    char *note = tg_format("%s with %s, seed %lld, for at most %lld steps", plan->env->spec.name,
                           options.algorithm->name, (long long)plan->seed, (long long)steps);
    json_t *answer = json_pack("{s:I, s:[s], s:o, s:b}", "work", steps, "devices", "cpu", "note",
                               tg_json_text(note), "checkpoints", true);
    if (options.gang.scheme.kind != SCHEME_NONE)
        json_object_set_new(answer, "roles", scheme_roles(&options.gang.scheme));
    else if (options.algorithm->device)
        offer_device(options.algorithm->device, plan, answer);
    if (plan->env->files)
        json_object_set_new(answer, "files", list_files(plan->env->files));
    free(note);
    env_close(plan->env);
    return answer;
}

static void *load(int argc, char **argv, const struct worker_grant *grant, struct tg_error *err)
{
    struct train_options options;
    if (train_parse_options(argc, argv, false, &options, err) < 0)
        return NULL;
    options.env.staged = true;
    options.env.processes = grant->threads;
    train_choose_device(&options, grant->device_type);
    options.plan.device_share = grant->device_share;
    return tg_memdup(&options, sizeof options);
}

static json_t *run(void *state, const struct worker_task *task, struct tg_error *err)
{
    return train(state, task, err);
}

static void ignore_progress(void *context TG_UNUSED,
                            const struct worker_progress *progress TG_UNUSED)
{
}

/* Otherwise every member would find the same mistake, and report it. */
static int check_before_forking(const struct train_options *parsed, struct tg_error *err)
{
    struct train_options options = *parsed;
    if (train_open_environment(&options, err) < 0)
        return -1;
    env_close(options.plan.env);
    return 0;
}

static json_t *train_here(const struct train_options *options, struct worker_task task,
                          struct tg_error *err)
{
    if (options->gang.scheme.kind == SCHEME_NONE)
        return train(options, &task, err);
    struct local_gang gang;
    if (check_before_forking(options, err) < 0 ||
        local_gang_start(&gang, scheme_most_members(&options->gang.scheme), err) < 0)
        return NULL;
    task.member = &gang.member;
    return local_gang_end(&gang, train(options, &task, err), err);
}

static int run_alone(int argc, char **argv, struct tg_error *err)
{
    struct train_options options;
    if (train_parse_options(argc, argv, true, &options, err) < 0)
        return -1;

    struct worker_task task = {
        .output_folder = options.out_folder,
        .checkpoint_folder = options.checkpoint_folder,
        .progress = ignore_progress,
    };
    if (task.checkpoint_folder)
        eviction_listen();
    json_t *summary = train_here(&options, task, err);
    if (!summary && err->code == ECANCELED) {
        tg_complain("%s; the same command goes on from there", err->message);
        if (options.json)
            tg_json_print(json_pack("{s:b}", "evicted", true));
        return 0;
    }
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
