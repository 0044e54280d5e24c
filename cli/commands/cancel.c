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
        "It returns once the processes are dead, or after 20 seconds if a node is slow to say so.",
};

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
    Triga__Target *targets;
    int count = cli_parse_targets(cli, &syntax, argc, argv, &targets, err);
    if (count < 0)
        return -1;

    /* The last first, so that cancelling one job does not start the next. One bad id does not
     * keep the others running. */
    const Triga__Cancelled **answers = tg_arena_calloc(&cli->arena, (size_t)count, sizeof *answers);
    int exit_status = EXIT_SUCCESS;
    for (int i = count - 1; i >= 0; i--) {
        answers[i] = remote_cancel(cli, targets[i], err);
        if (!answers[i] && (count == 1 || (err->code != ENOENT && err->code != EACCES)))
            return -1;
        if (!answers[i]) {
            tg_complain("%s", err->message);
            exit_status = err->code == ENOENT ? EXIT_REFUSED : EXIT_FAILURE;
        }
    }

    cli->result = json_array();
    double deadline_s = tg_monotonic_s() + CANCEL_PATIENCE_S;
    for (int i = 0; i < count; i++) {
        if (!answers[i])
            continue;
        const Triga__JobStatus *status =
            remote_wait(cli, targets[i], deadline_s - tg_monotonic_s(), &cli->arena, err);
        if (!status)
            return -1;
        describe(cli, targets[i], answers[i]->tasks, status);
    }
    return exit_status;
}
