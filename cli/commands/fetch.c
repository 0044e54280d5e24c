#include <errno.h>

#include "cli/commands/commands.h"
#include "cli/describe.h"
#include "cli/download.h"
#include "cli/interrupt.h"
#include "cli/remote.h"
#include "cli/terminal.h"
#include "common/log.h"
#include "proto/folder.h"
#include "proto/status.h"

enum {
    OPTION_OUT = 1,
    OPTION_FORCE,
};

static const struct tg_option options[] = {
    {OPTION_OUT, "out", "DIR", "put the files there (default: the job's --out, or else here)", 0},
    {OPTION_FORCE, "force", NULL, "also replace files that are newer than the job", 'f'},
    {0},
};

static const struct tg_syntax syntax = {
    .usage = "triga fetch ID [--out DIR] [--force]",
    .summary = "Brings back a job's results and collected files.",
    .groups = {options},
    .details =
        "A job of many tasks gets a folder for each. Exits with 1 if a newer file was kept.\n\n"
        "Examples:\n"
        "  triga fetch 12\n"
        "  triga fetch 12 --out 'runs/lr-{lr}'",
};

static int take_option(void *context, int id, const char *value, struct tg_error *err)
{
    struct download *download = context;
    if (id == OPTION_FORCE) {
        download->force = true;
        return 0;
    }
    download->folder = value;
    return *value ? 0 : tg_fail(err, EINVAL, "the path is empty");
}

static void describe(struct cli *cli, Triga__Target target, const struct download *download)
{
    cli->result =
        json_pack("{s:I, s:o, s:I, s:I, s:I}", "id", (json_int_t)target.job, "out",
                  tg_json_text(download->folder), "written", (json_int_t)download->written,
                  "identical", (json_int_t)download->identical, "kept", (json_int_t)download->kept);
    if (cli->json)
        return;
    if (download->written > 0)
        terminal_say("Wrote %zu file%s in %s", download->written, plural(download->written),
                     download->folder);
    else if (download->identical > 0 && download->kept == 0)
        terminal_say("Everything is up to date in %s", download->folder);
    else if (download->kept == 0)
        terminal_say("Job %s has no files; --collect names those to bring back.",
                     target_text(target).text);
}

int command_fetch(struct cli *cli, int argc, char **argv, struct tg_error *err)
{
    struct download download = {0};
    Triga__Target target;
    if (cli_parse_target(cli, &syntax, argc, argv, take_option, &download, &target, err) < 0)
        return -1;
    const Triga__JobDetails *details = remote_show(cli, target, err);
    if (!details)
        return -1;
    const Triga__JobSpec *spec = details->spec;
    const Triga__JobStatus *status = details->status;
    if (!details->is_own)
        return tg_fail(err, EACCES, "job %s is another user's", target_text(target).text);

    if (!status_has_ended(status->state)) {
        if (describe_tasks_ended(status) == 0)
            return tg_fail(err, EAGAIN,
                           "job %s is still %s; 'triga wait' returns when it has ended",
                           target_text(target).text, status_state_name(status->state));
        tg_complain("job %s has not ended, so some tasks have no files yet",
                    target_text(target).text);
    } else if (!status->settled && !remote_wait(cli, target, CANCEL_PATIENCE_S, &cli->arena, err)) {
        return -1;
    }

    /* The job's --out is a path of the machine that submitted it. */
    if (!download.folder && !folder_is_from_this_host(spec->submitted_from))
        download.folder = download_default_folder(spec, target.job, &cli->arena);
    if (download_job(&download, cli, target, spec, status, err) < 0)
        return -1;
    describe(cli, target, &download);
    return download.kept > 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}
