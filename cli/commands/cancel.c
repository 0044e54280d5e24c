#include <errno.h>

#include "cli/commands/commands.h"
#include "cli/describe.h"
#include "cli/interrupt.h"
#include "cli/remote.h"
#include "cli/terminal.h"
#include "common/clock.h"
#include "common/log.h"
#include "proto/status.h"

static const struct tg_syntax syntax = {
    .usage = "triga cancel ID...",
    .summary = "Stops jobs, or with ID.INDEX single tasks, with every process that they started.",
    .details =
        "It returns once the processes are dead, or after 20 seconds if a node is slow to say so.\n"
        "An ID may be a range such as 10-25, which passes over jobs that are not yours.",
};

struct victim {
    Triga__Target target;
    bool is_named; /* rather than found in a range */
    const Triga__Cancelled *answer;
};

struct hunt {
    struct cli *cli;
    struct target_range range; /* the one that is being searched */
    size_t n_victims;
    struct victim *victims;
};

static void add_if_in_range(void *context, const Triga__JobStatus *status)
{
    struct hunt *hunt = context;
    struct victim victim = {.target = target_of_job(status->id)};
    if (status->id >= hunt->range.first.job && status->id <= hunt->range.last)
        MESSAGE_ADD(&hunt->cli->arena, hunt, victims, victim);
}

static int add_victims(struct hunt *hunt, const char *id, struct tg_error *err)
{
    if (target_parse_range(id, &hunt->range, err) < 0)
        return -1;
    if (hunt->range.last)
        return remote_each_job(hunt->cli, false, add_if_in_range, hunt, err);
    struct victim victim = {.target = hunt->range.first, .is_named = true};
    MESSAGE_ADD(&hunt->cli->arena, hunt, victims, victim);
    return 0;
}

/* The last first, so that cancelling one job does not start the next. One bad id does not keep the
 * others running. Returns an exit status, or -1. */
static int cancel_each(struct hunt *hunt, struct tg_error *err)
{
    int exit_status = EXIT_SUCCESS;
    for (size_t i = hunt->n_victims; i-- > 0;) {
        struct victim *victim = &hunt->victims[i];
        victim->answer = remote_cancel(hunt->cli, victim->target, err);
        if (victim->answer || (!victim->is_named && err->code == EACCES))
            continue;
        if (hunt->n_victims == 1 || (err->code != ENOENT && err->code != EACCES))
            return -1;
        tg_complain("%s", err->message);
        exit_status = err->code == ENOENT ? EXIT_REFUSED : EXIT_FAILURE;
    }
    return exit_status;
}

static void describe(struct cli *cli, Triga__Target target, uint32_t cancelled,
                     const Triga__JobStatus *status)
{
    json_t *json = describe_status_json(status);
    json_object_set_new(json, "cancelled_tasks", json_integer(cancelled));
    json_array_append_new(cli->result, json);

    struct target_text id = target_text(target);
    if (!status->settled)
        tg_complain("job %s may still have processes: its node has not confirmed their end",
                    id.text);
    if (cli->json)
        return;
    if (cancelled > 0)
        terminal_say("Cancelled job %s.", id.text);
    else
        terminal_say("Job %s had already ended: it is %s.", id.text,
                     status_state_name(status->state));
}

int command_cancel(struct cli *cli, int argc, char **argv, struct tg_error *err)
{
    int first = cli_parse(cli, &syntax, argc, argv, NULL, NULL, err);
    if (first < 0)
        return -1;
    if (first == argc)
        return cli_refuse_no_id(&syntax, err);
    struct hunt hunt = {.cli = cli};
    for (int i = first; i < argc; i++)
        if (add_victims(&hunt, argv[i], err) < 0)
            return -1;
    int exit_status = cancel_each(&hunt, err);
    if (exit_status < 0)
        return -1;

    cli->result = json_array();
    double deadline_s = tg_monotonic_s() + CANCEL_PATIENCE_S;
    for (size_t i = 0; i < hunt.n_victims; i++) {
        const struct victim *each = &hunt.victims[i];
        if (!each->answer)
            continue;
        const Triga__JobStatus *status =
            remote_wait(cli, each->target, deadline_s - tg_monotonic_s(), &cli->arena, err);
        if (!status)
            return -1;
        describe(cli, each->target, each->answer->tasks, status);
    }
    if (json_array_size(cli->result) == 0 && exit_status == EXIT_SUCCESS)
        tg_complain("no job of yours in that range is queued or running");
    return exit_status;
}
