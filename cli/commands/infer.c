#include <errno.h>

#include "cli/attend.h"
#include "cli/commands/commands.h"
#include "cli/compare.h"
#include "cli/recipe.h"
#include "cli/task_inputs.h"
#include "cli/terminal.h"
#include "cli/worker.h"
#include "common/input_list.h"
#include "common/log.h"
#include "proto/limits.h"

enum {
    OPTION_LABELS = 1,
    OPTION_COMPARE,
    OPTION_DETACH,
    OPTION_LOGITS,
    OPTION_TOP,
    OPTION_RESIZE,
    OPTION_MEAN,
    OPTION_STD,
    OPTION_INPUT_LAYER,
    OPTION_BGR,
};

/* In the order of their ids. Those after --detach are the worker's to judge. */
static const struct tg_option options[] = {
    {OPTION_LABELS, "labels", "FILE", "the names of the classes (default: those in the model)", 0},
    {OPTION_COMPARE, "compare", NULL, "run on each kind of device, or each --on, and compare", 0},
    {OPTION_DETACH, "detach", NULL, "print the job's id and return", 0},
    {OPTION_LOGITS, "logits", NULL, "stop before a final softmax", 0},
    {OPTION_TOP, "top", "N", "show the N best classes (default 3)", 0},
    {OPTION_RESIZE, "resize", "MODE", "stretch (the default), crop or pad", 0},
    {OPTION_MEAN, "mean", "M", "give the model (pixel - M) / S; one number, or three", 0},
    {OPTION_STD, "std", "S", "see --mean", 0},
    {OPTION_INPUT_LAYER, "input-layer", "WHERE", "on an FPGA, run it on the cpu or the core", 0},
    {OPTION_BGR, "bgr", NULL, "the model takes blue first", 0},
    {0},
};

/* The common options that mean something when the tasks are inputs. */
static const char *const common_options[] = {
    "on",      "out",      "name",  "after", "priority", "deadline", "time",
    "retries", "no-rerun", "input", "env",   "env-all",  NULL,
};

static const char usage[] = "triga infer MODEL INPUT... [OPTIONS]";

struct inference {
    struct submission submission;
    const char *labels;
    bool compare;
    bool detach;
    bool states_shapes;
    const struct recipe *recipe; /* If it has one, the job is made ready but not sent. */
};

static int take_option(void *context, int id, const char *value, struct tg_error *err)
{
    struct inference *inference = context;
    struct submission *submission = &inference->submission;
    if (id > OPTION_BGR)
        return submission_take_option(submission, id, value, err);
    if (id == OPTION_LABELS)
        inference->labels = value;
    else if (id == OPTION_COMPARE)
        inference->compare = true;
    else if (id == OPTION_DETACH)
        inference->detach = true;
    else
        submission_add_option(submission, options[id - 1].name, value);
    return 0;
}

/* The worker is asked about the files where they are. The job finds them under fixed names, so
 * that a worker stays warm, and costs are learned, for a model whatever it is called. Returns as
 * worker_check() does. */
static int add_model(struct inference *inference, const char *model, struct tg_error *err)
{
    struct submission *submission = &inference->submission;
    const struct {
        const char *option;
        const char *path;
        const char *name;
    } files[] = {{"model", model, "model.tflite"}, {"labels", inference->labels, "labels.txt"}};

    size_t file_count = inference->labels ? 2 : 1;
    size_t other_arguments = submission->spec.n_argv;
    for (size_t i = 0; i < file_count; i++)
        submission_add_option(submission, files[i].option, files[i].path);
    int outputs = worker_check(submission, err);
    if (outputs < 0)
        return -1;

    submission->spec.n_argv = other_arguments;
    for (size_t i = 0; i < file_count; i++) {
        if (!upload_add_familiar_file(&submission->inputs, files[i].path, files[i].name, err))
            return -1;
        submission_add_option(submission, files[i].option, files[i].name);
    }
    submission->spec.program = submission->inputs.manifest.files[0]->digest;
    if (submission->spec.name.len == 0)
        submission->spec.name = bytes_of(basename(model));
    return outputs;
}

static int run_job(struct inference *inference, const struct tg_input_list *list, char **errors,
                   struct tg_error *err)
{
    struct submission *submission = &inference->submission;
    Triga__JobSpec *spec = &submission->spec;
    spec->task_input_count = (uint32_t)list->inputs.count;
    submission->task_count = spec->task_input_count;
    if (inference->recipe && inference->recipe->is_dry_run)
        return 0;
    spec->task_inputs = task_inputs_store(submission->cli, list, list->inputs.count, errors, err);
    if (!spec->task_inputs)
        return -1;
    if (!inference->detach && !inference->compare && !inference->recipe)
        return attend(submission, &(struct report){.inputs = list, .errors = errors}, err);

    for (size_t i = 0; i < list->inputs.count; i++)
        if (errors[i])
            tg_complain("%s", errors[i]);
    if (inference->recipe)
        return 0;
    if (inference->detach)
        return submission_detach(submission, err);
    char *first = task_inputs_store(submission->cli, list, 1, errors, err);
    return first ? compare_devices(submission, inference->states_shapes, first, err) : -1;
}

static int submit_inputs(struct inference *inference, const struct tg_input_list *list,
                         struct tg_error *err)
{
    struct submission *submission = &inference->submission;
    Triga__JobSpec *spec = &submission->spec;
    if (list->inputs.count > MAX_MANIFEST_FILES)
        return tg_fail(err, EINVAL, "a job may have at most %d inputs, not %zu; split them",
                       MAX_MANIFEST_FILES, list->inputs.count);
    if (spec->out.len > 0 && tg_input_list_check_folder(list, bytes_text(spec->out), err) < 0)
        return -1;
    if (list->skipped_count > 0)
        tg_complain("skipped %zu file%s of other types", list->skipped_count,
                    plural(list->skipped_count));

    char **errors = tg_calloc(list->inputs.count, sizeof *errors);
    int status = run_job(inference, list, errors, err);
    for (size_t i = 0; i < list->inputs.count; i++)
        free(errors[i]);
    free(errors);
    return status;
}

static struct tg_syntax make_syntax(struct tg_arena *arena)
{
    return (struct tg_syntax){
        .usage = usage,
        .summary = "Runs a quantised .tflite or an .onnx model on .npy files, images, or folders.",
        .groups = {options, submission_pick_options(common_options, arena)},
        .details = "With --out, each input's outputs are written as NumPy files.\n\n"
                   "Examples:\n"
                   "  triga infer mobilenet.tflite photos --top 1\n"
                   "  triga infer keywords.tflite clips/*.npy --logits --out logits",
    };
}

static int take_operands(struct inference *inference, int count, char **operands,
                         struct tg_error *err)
{
    struct submission *submission = &inference->submission;
    if (count < 2)
        return tg_fail(err, EINVAL, "a model and inputs are needed; the usage is: %s", usage);
    if (inference->compare && (inference->detach || submission->spec.out.len > 0))
        return tg_fail(err, EINVAL,
                       "--compare waits and keeps no files; leave out --detach and --out");
    inference->states_shapes = submission->spec.n_on > 0;
    if (submission_check(submission, err) < 0)
        return -1;
    int outputs = add_model(inference, operands[0], err);
    if (outputs < 0)
        return -1;

    struct tg_input_list list;
    int status = tg_input_list_init(&list, operands + 1, (size_t)count - 1, (size_t)outputs, err);
    if (status == 0)
        status = submit_inputs(inference, &list, err);
    tg_input_list_fini(&list);
    return status;
}

struct submission *infer_from_recipe(const struct recipe *recipe, struct tg_error *err)
{
    struct inference *inference = tg_arena_calloc(&recipe->cli->arena, 1, sizeof *inference);
    inference->recipe = recipe;
    submission_init(&inference->submission, recipe->cli, TRIGA__JOB_SPEC__KIND__INFER);
    struct tg_syntax syntax = make_syntax(&recipe->cli->arena);
    int count;
    char **operands = recipe_parse(recipe, &syntax, take_option, inference, &count, err);
    if (!operands)
        return NULL;
    if (take_operands(inference, count, operands, err) < 0) {
        tg_error_prefix(err, "%s", recipe->origin);
        return NULL;
    }
    return &inference->submission;
}

int command_infer(struct cli *cli, int argc, char **argv, struct tg_error *err)
{
    struct inference inference = {0};
    submission_init(&inference.submission, cli, TRIGA__JOB_SPEC__KIND__INFER);
    struct tg_syntax syntax = make_syntax(&cli->arena);
    int first = cli_parse(cli, &syntax, argc, argv, take_option, &inference, err);
    return first < 0 ? -1 : take_operands(&inference, argc - first, argv + first, err);
}
