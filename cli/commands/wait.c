#include <math.h>

#include "cli/commands/commands.h"
#include "cli/describe.h"
#include "cli/download.h"
#include "cli/progress.h"
#include "cli/remote.h"
#include "common/log.h"
#include "proto/folder.h"

static const double redraw_s = 0.2;

static const struct tg_syntax syntax = {
    .usage = "triga wait ID...",
    .summary = "Waits for jobs to end, and exits with 0 only if all are done.",
    .details =
        "On the machine that submitted it, your job with --out has its files brought there.\n"
        "Ctrl-C never cancels, and a restart of the daemon does not end the wait.",
};

static const Triga__JobStatus *await_end(struct cli *cli, Triga__Target target,
                                         struct tg_error *err)
{
    for (bool going = progress_is_visible(); going;) {
        struct tg_arena arena = {0};
        const Triga__JobStatus *status = remote_wait(cli, target, redraw_s, &arena, err);
        going = status && !status->settled;
        if (going)
            describe_progress(status);
        tg_arena_fini(&arena);
    }
    progress_clear();
    return remote_wait(cli, target, INFINITY, &cli->arena, err);
}

/* Returns false if that failed. A newer file that is left alone is no failure of the job's. */
static bool deliver(struct cli *cli, Triga__Target target, const Triga__JobSpec *spec,
                    const Triga__JobStatus *status)
{
    if (!spec || spec->out.len == 0 || !folder_is_from_this_host(spec->submitted_from))
        return true;
    struct tg_error err;
    struct download download = {0};
    if (download_job(&download, cli, target, spec, status, &err) == 0)
        return true;
    tg_complain("%s", err.message);
    return false;
}

int command_wait(struct cli *cli, int argc, char **argv, struct tg_error *err)
{
    Triga__Target *targets;
    int count = cli_parse_targets(cli, &syntax, argc, argv, &targets, err);
    if (count < 0)
        return -1;

    /* All are looked up first, so that a mistyped id is not found out an hour later. */
    const Triga__JobSpec **specs = tg_arena_calloc(&cli->arena, (size_t)count, sizeof *specs);
    for (int i = 0; i < count; i++) {
        const Triga__JobDetails *details = remote_show_patiently(cli, targets[i], err);
        if (!details)
            return -1;
        specs[i] = details->is_own ? details->spec : NULL;
    }

    cli->result = json_array();
    bool all_well = true;
    for (int i = 0; i < count; i++) {
        const Triga__JobStatus *status = await_end(cli, targets[i], err);
        if (!status)
            return -1;
        json_array_append_new(cli->result, describe_status_json(status));
        if (status->state != TRIGA__STATE__DONE)
            describe_bad_end(&targets[i], status);
        if (!deliver(cli, targets[i], specs[i], status) || status->state != TRIGA__STATE__DONE)
            all_well = false;
    }
    return all_well ? EXIT_SUCCESS : EXIT_FAILURE;
}
