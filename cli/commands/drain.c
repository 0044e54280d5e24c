/* drain.c - `drain`, `resume` and `remove`. */
#include <errno.h>

#include "cli/commands/commands.h"
#include "cli/remote.h"
#include "cli/terminal.h"
#include "common/macros.h"

static const struct tg_option drain_options[] = {
    {1, "reason", "TEXT", "shown by 'triga nodes' and 'triga why'", 0},
    {0},
};

static const struct tg_syntax syntaxes[] = {
    [TRIGA__CHANGE_NODE__ACTION__DRAIN] =
        {
            .usage = "triga drain NODE [--reason TEXT]",
            .summary = "Gives a node no new work until it is resumed.",
            .details =
                "Jobs with --checkpoint move, if another node could run them. The rest carry on.",
            .groups = {drain_options},
        },
    [TRIGA__CHANGE_NODE__ACTION__RESUME] =
        {
            .usage = "triga resume NODE",
            .summary =
                "Gives a drained or quarantined node work again, or lets a removed one join again.",
        },
    [TRIGA__CHANGE_NODE__ACTION__REMOVE] =
        {
            .usage = "triga remove NODE",
            .summary = "Takes a node out of the cluster. Its agent exits.",
            .details = "A connected node must be idle. The tasks of one that is not connected run\n"
                       "again elsewhere.",
        },
};

static int take_reason(void *context, TG_UNUSED int id, const char *value,
                       TG_UNUSED struct tg_error *err)
{
    Triga__ChangeNode *change = context;
    change->reason = bytes_of(value);
    return 0;
}

static void describe(const Triga__ChangeNode *change, const Triga__NodeChanged *changed)
{
    uint32_t busy = changed->attempts;
    if (change->action == TRIGA__CHANGE_NODE__ACTION__REMOVE)
        terminal_say("Removed node %s.", change->node);
    else if (changed->removed)
        terminal_say("Node %s may join again: start its agent.", change->node);
    else if (change->action == TRIGA__CHANGE_NODE__ACTION__RESUME)
        terminal_say("Node %s takes work again.", change->node);
    else if (busy > 0)
        terminal_say("Node %s is draining, with %u slot%s still busy.", change->node, busy,
                     plural(busy));
    else
        terminal_say("Node %s is drained.", change->node);
}

static int change_node(struct cli *cli, Triga__ChangeNode__Action action, int argc, char **argv,
                       struct tg_error *err)
{
    const struct tg_syntax *syntax = &syntaxes[action];
    Triga__ChangeNode change = TRIGA__CHANGE_NODE__INIT;
    int first = cli_parse(cli, syntax, argc, argv, take_reason, &change, err);
    if (first < 0)
        return -1;
    if (first + 1 != argc)
        return tg_fail(err, EINVAL, "name one node; the usage is: %s", syntax->usage);
    change.node = argv[first];
    change.action = action;

    Triga__Request *request = REMOTE_REQUEST(CHANGE_NODE, .change_node = &change);
    const Triga__Reply *reply = remote_call(cli, request, err);
    if (!reply)
        return -1;
    const Triga__NodeChanged *changed = reply->node_changed;
    cli->result = json_pack("{s:o, s:b, s:b, s:i}", "name", tg_json_text(change.node), "drained",
                            action == TRIGA__CHANGE_NODE__ACTION__DRAIN, "removed",
                            changed->removed, "attempts", (int)changed->attempts);
    if (!cli->json)
        describe(&change, changed);
    return 0;
}

int command_drain(struct cli *cli, int argc, char **argv, struct tg_error *err)
{
    return change_node(cli, TRIGA__CHANGE_NODE__ACTION__DRAIN, argc, argv, err);
}

int command_resume(struct cli *cli, int argc, char **argv, struct tg_error *err)
{
    return change_node(cli, TRIGA__CHANGE_NODE__ACTION__RESUME, argc, argv, err);
}

int command_remove(struct cli *cli, int argc, char **argv, struct tg_error *err)
{
    return change_node(cli, TRIGA__CHANGE_NODE__ACTION__REMOVE, argc, argv, err);
}
