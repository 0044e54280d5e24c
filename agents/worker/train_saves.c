#include "agents/worker/train_saves.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "agents/rl/distributed/lockstep.h"
#include "agents/rl/policy_file.h"
#include "agents/worker/eviction.h"
#include "agents/worker/policy_export.h"
#include "common/clock.h"
#include "common/fs.h"
#include "common/macros.h"

static const char checkpoint_name[] = "checkpoint.triga";
static const char model_name[] = "policy.tflite";

static char *path_in(const char *folder, const char *name)
{
    return tg_format("%s/%s", folder, name);
}

static int save_curve(const struct train_saves *saves, struct tg_error *err)
{
    const struct tg_buffer *curve = &saves->report->curve;
    char *path = path_in(saves->task->output_folder, "curve.csv");
    int status = tg_make_parent_folders(path, 0777, err);
    if (status == 0)
        status = tg_replace_file(path, curve->data, curve->size, 0666, err);
    free(path);
    return status;
}

/* A model from an earlier run in the folder would pass for that of the new policy. */
static void remove_model(const struct train_saves *saves)
{
    char *path = path_in(saves->task->output_folder, model_name);
    unlink(path);
    free(path);
}

static int save_outputs(const struct train_saves *saves, struct tg_error *err)
{
    if (!saves->task->output_folder)
        return 0;
    char *path = path_in(saves->task->output_folder, "policy.triga");
    int status = save_curve(saves, err) < 0 ? -1 : policy_save(saves->learner->policy, path, err);
    if (status == 0)
        remove_model(saves);
    free(path);
    return status;
}

/* A run that is cancelled or timed out keeps its last outputs, so they are saved a quarter of the
 * run so far apart, within bounds. */
static void schedule_outputs(struct train_saves *saves)
{
    double now_s = tg_monotonic_s();
    saves->outputs_due_s = now_s + TG_CLAMP((now_s - saves->started_s) / 4, 0.2, 30);
}

static void schedule_checkpoint(struct train_saves *saves)
{
    saves->checkpoint_due_s = tg_monotonic_s() + saves->options->checkpoint_every_s;
}

static int transfer(const struct train_saves *saves, struct checkpoint *checkpoint,
                    struct tg_error *err)
{
    struct tg_buffer run = {0};
    train_describe_run(saves->options, &run);
    char *ours = tg_strdup(run.data);
    checkpoint_buffer(checkpoint, "run", "arguments", &run);
    if (strcmp(ours, run.data) != 0)
        tg_error_set(&checkpoint->failure, EINVAL,
                     "it belongs to the run '%.400s', not '%.400s'; name another folder", run.data,
                     ours);
    free(ours);
    tg_buffer_fini(&run);

    saves->learner->ops->checkpoint(saves->learner, checkpoint);
    if (saves->options->plan.team)
        lockstep_checkpoint(saves->options->plan.team, checkpoint);
    train_report_checkpoint(saves->report, checkpoint);
    return checkpoint_status(checkpoint, err);
}

/* The last checkpoint must stand until this one would survive a power cut. */
static int write_durably(const struct checkpoint *checkpoint, const char *path,
                         struct tg_error *err)
{
    char *draft = tg_format("%s.draft", path);
    int status = checkpoint_write(checkpoint, draft, err) < 0 ? -1 : tg_sync_path(draft, err);
    if (status == 0 && rename(draft, path) < 0)
        status = tg_fail_errno(err, "cannot write %s", path);
    free(draft);
    return status;
}

static int save_checkpoint(const struct train_saves *saves, struct tg_error *err)
{
    if (!saves->task->checkpoint_folder)
        return 0;
    struct checkpoint checkpoint = {0};
    char *path = path_in(saves->task->checkpoint_folder, checkpoint_name);
    int status = transfer(saves, &checkpoint, err);
    if (status == 0 && saves->options->is_alone)
        status = write_durably(&checkpoint, path, err);
    else if (status == 0) /* The daemon syncs its copy. */
        status = checkpoint_write(&checkpoint, path, err);
    free(path);
    checkpoint_fini(&checkpoint);
    return status;
}

/* While the marker stands the node may be copying the folder, so this round is skipped. */
static int publish_checkpoint(const struct train_saves *saves, struct tg_error *err)
{
    if (!saves->task->checkpoint_folder || saves->options->is_alone)
        return save_checkpoint(saves, err);
    char *marker = path_in(saves->task->checkpoint_folder, ".publish");
    int status = 0;
    if (access(marker, F_OK) < 0)
        status = save_checkpoint(saves, err) < 0 ? -1 : tg_replace_file(marker, "", 0, 0666, err);
    free(marker);
    return status;
}

static int load_checkpoint(const struct train_saves *saves, const char *path, struct tg_error *err)
{
    struct checkpoint checkpoint = {0};
    int status = checkpoint_read(&checkpoint, path, err);
    if (status == 0 && transfer(saves, &checkpoint, err) < 0)
        status = tg_fail_within(err, "cannot resume from %s", path);
    checkpoint_fini(&checkpoint);
    if (status == 0) {
        fprintf(saves->report->log, "Resuming after %" PRIu64 " steps\n",
                saves->learner->score->steps);
        fflush(saves->report->log);
    }
    return status;
}

static int resume(const struct train_saves *saves, struct tg_error *err)
{
    char *path = path_in(saves->task->checkpoint_folder, checkpoint_name);
    int status = access(path, F_OK) == 0 ? load_checkpoint(saves, path, err)
                                         : tg_make_parent_folders(path, 0777, err);
    free(path);
    return status;
}

int train_saves_begin(struct train_saves *saves, struct tg_error *err)
{
    if (saves->task->checkpoint_folder && resume(saves, err) < 0)
        return -1;
    saves->started_s = tg_monotonic_s();
    schedule_outputs(saves);
    schedule_checkpoint(saves);
    return saves->task->output_folder ? save_curve(saves, err) : 0;
}

int train_saves_update(struct train_saves *saves, struct tg_error *err)
{
    if (saves->task->checkpoint_folder && eviction_is_due()) {
        if (save_checkpoint(saves, err) < 0 || save_outputs(saves, err) < 0)
            return -1;
        return tg_fail(err, ECANCELED, "it gave way after %" PRIu64 " steps",
                       saves->learner->score->steps);
    }
    double now_s = tg_monotonic_s();
    if (now_s >= saves->outputs_due_s) {
        if (save_outputs(saves, err) < 0)
            return -1;
        schedule_outputs(saves);
    }
    if (now_s >= saves->checkpoint_due_s) {
        if (publish_checkpoint(saves, err) < 0)
            return -1;
        schedule_checkpoint(saves);
    }
    return 0;
}

int train_saves_finish(struct train_saves *saves, struct tg_error *err)
{
    const struct learner *learner = saves->learner;
    if (save_outputs(saves, err) < 0)
        return -1;
    /* The same command with a larger budget can go on from here. */
    if (saves->options->is_alone && save_checkpoint(saves, err) < 0)
        return -1;
    if (!saves->task->output_folder || !policy_is_exportable(learner->policy))
        return 0;

    char *path = path_in(saves->task->output_folder, model_name);
    uint64_t steps = TG_MIN(learner->score->steps, (uint64_t)CALIBRATION_STEPS);
    int status = policy_export(learner->policy, saves->options->plan.env, steps, path, err);
    free(path);
    return status;
}
