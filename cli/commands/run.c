#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "cli/commands/commands.h"
#include "cli/console.h"
#include "cli/describe.h"
#include "cli/download.h"
#include "cli/input.h"
#include "cli/interrupt.h"
#include "cli/output.h"
#include "cli/remote.h"
#include "cli/submission.h"
#include "common/log.h"

enum {
    EXPLAIN_AFTER_S = 1,
    PTY = 1,
};

static const struct tg_option run_options[] = {
    {PTY, "pty", NULL, "give the command a terminal", 0},
    {0},
};

static const struct tg_syntax run_syntax = {
    .usage = "triga run [OPTIONS] [--] COMMAND...",
    .summary = "Runs a command on the cluster, with its input and output forwarded.",
    .groups = {run_options, submission_options},
    .options_first = true,
    .details = "Exits with the job's status, 128+N after signal N, and 125 for its own errors.\n"
               "Ctrl-C cancels the job, but with --pty it goes to the command once that runs.\n"
               "Under --json, the job's output goes to standard error.\n\n"
               "Examples:\n"
               "  triga run --on gpu --on cpu=8 -- python3 train.py\n"
               "  triga run --input src --collect build/app -- make -C src\n"
               "  triga run --pty --on gpu -- bash\n"
               "  sort words.txt | triga run -- uniq -c",
};

static int take_option(void *context, int id, const char *value, struct tg_error *err)
{
    struct submission *submission = context;
    if (id != PTY)
        return submission_take_option(submission, id, value, err);
    submission->spec.terminal = console_open(&submission->cli->arena);
    submission->spec.no_rerun = true; /* What was typed at one run must not be typed at another. */
    return 0;
}

static int parse_command(struct submission *submission, struct cli *cli, int argc, char **argv,
                         struct tg_error *err)
{
    submission_init(submission, cli, TRIGA__JOB_SPEC__KIND__COMMAND);
    int first = cli_parse(cli, &run_syntax, argc, argv, take_option, submission, err);
    if (first < 0)
        return -1;
    if (first == argc)
        return tg_fail(err, EINVAL, "the command is missing; the usage is: %s", run_syntax.usage);
    for (int i = first; i < argc; i++)
        submission_add_argument(submission, argv[i]);
    if (submission_check(submission, err) < 0)
        return -1;
    if (submission->spec.terminal && (submission->task_count > 1 || submission->spec.retries > 0))
        return tg_fail(
            err, EINVAL,
            "--pty is for one run of one task; leave out --array, --sweep, --gang and --retries");
    return 0;
}

static void explain_wait(struct cli *cli, Triga__Target target)
{
    struct tg_error unused;
    const Triga__Explanation *why = remote_why(cli, target, &unused);
    if (why && why->status->state == TRIGA__STATE__QUEUED)
        tg_complain("job %" PRIu64 " is waiting. %s", target.job, why->text);
}

/* Returns the job's last status, or NULL after an error or a signal. */
static Triga__JobStatus *follow(struct cli *cli, struct output *output, struct tg_error *err)
{
    Triga__JobStatus *settled = NULL;
    if (isatty(STDERR_FILENO))
        interrupt_after(cli, EXPLAIN_AFTER_S);
    while (output_copy(output, cli, true, &settled, err) < 0 && err->code == EINTR) {
        interrupt_clear();
        if (interrupt_signal())
            return NULL;
        if (!output->started)
            explain_wait(cli, output->target);
    }
    interrupt_clear();
    return settled;
}

/* What the job wrote and left as it stopped is still the user's. */
static Triga__JobStatus *cancel(struct cli *cli, struct output *output, struct tg_error *err)
{
    Triga__JobStatus *status = interrupt_cancel(cli, output->target.job);
    if (status && !output->broken)
        output_copy(output, cli, false, NULL, err);
    return status;
}

static int exit_status_of(Triga__Target target, const Triga__JobStatus *status)
{
    if (status->state == TRIGA__STATE__DONE)
        return EXIT_SUCCESS;
    /* A command that exits by itself has said what it wanted to. */
    if (strcmp(status->reason, "nonzero_exit") != 0 || describe_task_total(status) > 1)
        describe_bad_end(&target, status);
    return status->exit_code > 0 ? status->exit_code : EXIT_RUN_ERROR;
}

static int conclude(struct cli *cli, const Triga__JobSpec *spec, const Triga__JobStatus *status,
                    struct tg_error *err)
{
    Triga__Target target = target_of_job(status->id);
    if (cli->json) {
        const Triga__JobDetails *details = remote_show(cli, target, err);
        if (!details)
            return -1;
        json_decref(cli->result);
        cli->result = describe_details_json(details, &target);
    }
    int exit_status = interrupt_signal() ? 0 : exit_status_of(target, status);
    struct download download = {0};
    if (download_job(&download, cli, target, spec, status, err) < 0)
        return tg_fail_within(err, "'triga fetch %" PRIu64 "' can try again", target.job);
    return exit_status == 0 && download.kept > 0 ? EXIT_RUN_ERROR : exit_status;
}

static int stay_with(struct submission *submission, uint64_t job, struct tg_error *err)
{
    struct cli *cli = submission->cli;
    struct output output = {.target = target_of_job(job),
                            .spec = &submission->spec,
                            .fds = {cli->json ? STDERR_FILENO : STDOUT_FILENO, STDERR_FILENO}};
    if (submission->task_count > 1) /* Labels are for people; a pipe gets the lines as they are. */
        output.style = isatty(output.fds[0]) ? OUTPUT_LABELLED : OUTPUT_LINES;

    struct tg_error unused;
    const Triga__JobStatus *status = follow(cli, &output, err);
    console_restore();
    bool failed = !status;
    if (failed && (interrupt_signal() || output.broken))
        status = cancel(cli, &output, &unused);
    output_fini(&output);

    int exit_status =
        status ? conclude(cli, &submission->spec, status, failed ? &unused : err) : -1;
    if (interrupt_signal())
        return EXIT_SIGNAL + interrupt_signal();
    return failed ? -1 : exit_status;
}

int command_run(struct cli *cli, int argc, char **argv, struct tg_error *err)
{
    struct submission submission;
    if (parse_command(&submission, cli, argc, argv, err) < 0 ||
        submission_stage(&submission, err) < 0)
        return -1;
    submission.spec.forward_input =
        submission.spec.terminal || (submission.task_count == 1 && input_is_worth_forwarding());

    /* A signal waits until the id is known, or there would be a job that nobody cancels. */
    interrupt_catch();
    uint64_t job = submission_send(&submission, err);
    if (!job)
        return -1;
    cli->patient = true;
    interrupt_arm(cli);
    if (submission.spec.forward_input)
        input_forward(cli->address, job, submission.spec.terminal != NULL);
    return stay_with(&submission, job, err);
}
