#include "cli/await.h"
#include "cli/commands/commands.h"
#include "cli/describe.h"
#include "cli/download.h"
#include "cli/remote.h"
#include "common/log.h"
#include "proto/folder.h"

static const struct tg_syntax syntax = {
    .usage = "triga wait ID...",
    .summary = "Waits for jobs to end, and exits with 0 only if all are done.",
    .details =
        "On the machine that submitted it, your job with --out has its files brought there.\n"
        "Ctrl-C never cancels, and a restart of the daemon does not end the wait.",
};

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
    int first = cli_parse(cli, &syntax, argc, argv, NULL, NULL, err);
    if (first < 0)
        return -1;
    if (first == argc)
        return cli_refuse_no_id(&syntax, err);
    int count = argc - first;
    Triga__Target *targets = tg_arena_calloc(&cli->arena, (size_t)count, sizeof *targets);
    for (int i = 0; i < count; i++)
        if (target_parse(argv[first + i], &targets[i], err) < 0)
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
        const Triga__JobStatus *status = await_settled(cli, targets[i], NULL, NULL, err);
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
