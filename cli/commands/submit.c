#include <errno.h>
#include <string.h>

#include "cli/batch.h"
#include "cli/commands/commands.h"
#include "cli/script.h"

enum {
    JOB_FILE = 1,
    DRY_RUN,
};

static const struct tg_option options[] = {
    {JOB_FILE, "file", "JOBS.yaml", "submit all the jobs of a file, or none", 'f'},
    {DRY_RUN, "dry-run", NULL, "submit nothing, and show where and when it would run", 0},
    {0},
};

static const struct tg_syntax syntax = {
    .usage = "triga submit [OPTIONS] [--] COMMAND...\n"
             "       triga submit [OPTIONS] SCRIPT [ARGUMENT...]\n"
             "       triga submit [OPTIONS] -f JOBS.yaml",
    .summary = "Queues a command, prints the job's id and returns.",
    .groups = {options, submission_options},
    .options_first = true,
    .details = "A job in a file has `command`, `roles`, `infer` or `train`, and these options as "
               "its keys.\n"
               "A script's #SBATCH lines are read as options. The command line overrides both.\n\n"
               "Examples:\n"
               "  triga submit --array 1-100 -- ./simulate --seed {index}\n"
               "  id=$(triga submit --sweep lr=1e-3,3e-4 --collect model.pt --out runs \\\n"
               "           -- python3 train.py --lr {lr})\n"
               "  triga submit --after $id -- python3 compare.py\n"
               "  triga submit --gang 2 --spread --on gpu=8 -- torchrun train.py\n"
               "  triga wait $(triga submit -f pipeline.yaml)",
};

struct request {
    struct cli *cli;
    const char *file;
    bool is_dry_run;
    struct job_settings settings;
};

static int take_option(void *context, int id, const char *value, struct tg_error *err)
{
    struct request *request = context;
    if (id == JOB_FILE && request->file)
        return tg_fail(err, EINVAL,
                       "give one file; a line of --- may part several documents in it");
    if (id == JOB_FILE) {
        request->file = value;
    } else if (id == DRY_RUN) {
        request->is_dry_run = true;
    } else {
        const struct tg_option *option = submission_options;
        while (option->id != id)
            option++;
        struct tg_setting setting = {option, value, 0};
        MESSAGE_ADD(&request->cli->arena, &request->settings, items, setting);
    }
    return 0;
}

static int submit_file(const struct request *request, struct tg_error *err)
{
    struct batch batch = {.cli = request->cli, .is_dry_run = request->is_dry_run};
    if (batch_add_file(&batch, request->file, &request->settings, err) < 0)
        return -1;
    return batch_send(&batch, err);
}

static int submit_command(const struct request *request, int argc, char **argv,
                          struct tg_error *err)
{
    struct submission submission;
    submission_init(&submission, request->cli, TRIGA__JOB_SPEC__KIND__COMMAND);
    int is_script = script_take(&submission, argv[0], &request->settings, err);
    if (is_script < 0 ||
        (!is_script && submission_apply(&submission, NULL, NULL, &request->settings, err) < 0))
        return -1;
    for (int i = 0; i < argc; i++)
        submission_add_argument(&submission, argv[i]);
    if (submission_check(&submission, err) < 0)
        return -1;
    if (!request->is_dry_run)
        return submission_detach(&submission, err);
    struct batch batch = {.cli = request->cli, .is_dry_run = true};
    batch_add(&batch, &submission, NULL);
    return batch_send(&batch, err);
}

int command_submit(struct cli *cli, int argc, char **argv, struct tg_error *err)
{
    struct request request = {.cli = cli};
    int first = cli_parse(cli, &syntax, argc, argv, take_option, &request, err);
    if (first < 0)
        return -1;
    if (request.file && first < argc)
        return tg_fail(err, EINVAL, "unexpected '%s'; with -f, the commands are in the file",
                       argv[first]);
    if (request.file)
        return submit_file(&request, err);
    if (first == argc)
        return tg_fail(err, EINVAL, "the command is missing; give one after --, or -f JOBS.yaml");
    return submit_command(&request, argc - first, argv + first, err);
}
