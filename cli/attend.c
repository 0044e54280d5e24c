#include "cli/attend.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

#include "cli/await.h"
#include "cli/describe.h"
#include "cli/download.h"
#include "cli/interrupt.h"
#include "cli/output.h"
#include "cli/remote.h"
#include "cli/terminal.h"
#include "common/log.h"

enum {
    EARLY_TASKS = 256 /* The outputs of so many inputs are worth fetching while the rest run. */
};

/* What has been fetched: the files of every task before `next_task`. */
struct delivery {
    struct download download;
    uint32_t next_task;
    bool waits_for_end;
};

/* A failure is left for the end, which meets it again and says so. */
static void deliver_early(struct cli *cli, const struct report *report, const Triga__JobStatus *job,
                          struct delivery *delivery)
{
    struct task_span tasks = {delivery->next_task, report->unread.first};
    if (delivery->waits_for_end || tasks.end - tasks.first < EARLY_TASKS)
        return;
    struct tg_error err;
    struct download download = delivery->download;
    if (download_tasks(&download, cli, tasks, report->spec, job, &err) == 0)
        *delivery = (struct delivery){download, tasks.end, false};
    else
        delivery->waits_for_end = true;
}

struct follower {
    struct cli *cli;
    struct report *report;
    struct delivery delivery;
    uint32_t ended_tasks;
};

static int take_new_results(void *context, const Triga__JobStatus *job, struct tg_error *err)
{
    struct follower *follower = context;
    if (describe_tasks_ended(job) == follower->ended_tasks)
        return 0;
    follower->ended_tasks = describe_tasks_ended(job);
    if (report_read(follower->report, follower->cli, true, err) < 0)
        return -1;
    deliver_early(follower->cli, follower->report, job, &follower->delivery);
    return 0;
}

/* Ids start again in a new cluster, so a folder of that name may hold another job's policy. */
static const char *new_folder(const struct report *report, struct tg_arena *arena)
{
    const char *usual = download_default_folder(report->spec, report->job, arena);
    const char *folder = usual;
    for (int number = 2; access(folder, F_OK) == 0; number++)
        folder = tg_arena_format(arena, "%s-%d", usual, number);
    return folder;
}

/* Returns how many files were kept back, or -1. */
static int deliver(struct cli *cli, const struct report *report, const Triga__JobStatus *status,
                   const struct delivery *early, struct tg_error *err)
{
    const Triga__JobSpec *spec = report->spec;
    struct download download = early->download;
    struct task_span rest = {early->next_task, report->unread.end};
    if (spec->out.len == 0 && spec->kind == TRIGA__JOB_SPEC__KIND__INFER) {
        if (report->lacks_scores)
            tg_complain("the model's output is not a list of scores; 'triga fetch %" PRIu64
                        "' or --out gives it as .npy files",
                        report->job);
        return 0;
    }
    if (spec->out.len == 0)
        download.folder = new_folder(report, &cli->arena);
    if (download_tasks(&download, cli, rest, spec, status, err) < 0) {
        err->code = EIO; /* The job has run, so this is no refusal. */
        return tg_fail_within(err, "'triga fetch %" PRIu64 "' can try again", report->job);
    }

    size_t count = download.written + download.identical;
    if (count > 0) {
        tg_complain("saved %zu file%s in %s", count, plural(count), download.folder);
        json_object_set_new(cli->result, "out",
                            tg_json_text(cli_absolute_path(&cli->arena, download.folder, err)));
    }
    return (int)download.kept;
}

/* Makes the job's details the command's result, and returns its status. */
static const Triga__JobStatus *look_up(struct cli *cli, uint64_t job, struct tg_error *err)
{
    Triga__Target target = target_of_job(job);
    const Triga__JobDetails *details = remote_show(cli, target, err);
    if (!details)
        return NULL;
    json_decref(cli->result);
    cli->result = describe_details_json(details, &target);
    return details->status;
}

/* Such as the traceback of a user's environment. The failure itself has been reported, so it does
 * no harm if they cannot be had. */
static void show_errors(struct cli *cli, Triga__Target task)
{
    struct tg_error unused;
    struct output output = {.target = task, .fds = {-1, STDERR_FILENO}};
    output_copy(&output, cli, false, NULL, &unused);
    output_fini(&output);
}

/* `job` is NULL if it was not seen to settle. */
static int conclude(struct cli *cli, struct report *report, const Triga__JobStatus *job,
                    const struct delivery *early, struct tg_error *err)
{
    if (cli->json || !job)
        job = look_up(cli, report->job, err);
    if (!job || report_read(report, cli, false, err) < 0)
        return -1;
    report_add_json(report, cli->result);
    report_print_core(report);
    if (report->spec->kind == TRIGA__JOB_SPEC__KIND__TRAIN && report->has_failure)
        show_errors(cli, target_of_task(report->job, report->spec, report->first_failure));

    int kept = deliver(cli, report, job, early, err);
    if (kept < 0)
        return -1;
    if (job->state == TRIGA__STATE__DONE)
        return kept > 0 ? EXIT_FAILURE : EXIT_SUCCESS;
    if (!interrupt_signal())
        tg_complain("job %" PRIu64 " ended as %s, with %s", report->job,
                    describe_state(job, &cli->arena), describe_tasks(job, &cli->arena));
    return EXIT_FAILURE;
}

int attend(struct submission *submission, struct report *report, struct tg_error *err)
{
    struct cli *cli = submission->cli;
    if (submission_stage(submission, err) < 0)
        return -1;
    interrupt_catch();
    report->job = submission_send(submission, err);
    if (!report->job)
        return -1;
    report->spec = &submission->spec;
    report->is_live = true;
    report->unread = target_tasks(target_of_job(report->job), report->spec);
    cli->patient = true;
    interrupt_arm(cli);

    struct follower follower = {.cli = cli, .report = report};
    follower.delivery.waits_for_end =
        report->spec->kind != TRIGA__JOB_SPEC__KIND__INFER || report->spec->out.len == 0;
    const Triga__JobStatus *job =
        await_settled(cli, target_of_job(report->job), take_new_results, &follower, err);
    if (interrupt_signal())
        interrupt_cancel(cli, report->job);
    int status =
        job || interrupt_signal() ? conclude(cli, report, job, &follower.delivery, err) : -1;
    report_fini(report);
    return interrupt_signal() ? EXIT_SIGNAL + interrupt_signal() : status;
}
