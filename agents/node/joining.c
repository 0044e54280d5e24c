#include "agents/node/joining.h"

#include <errno.h>
#include <unistd.h>

#include "agents/node/seek.h"
#include "common/log.h"
#include "common/pidfile.h"
#include "proto/invitation.h"

enum {
    FOLDER = 1,
    NAME,
};

static const struct tg_option options[] = {
    {FOLDER, "dir", "DIR", "the agent's folder (default: " SETTINGS_SYSTEM_FOLDER ")", 0},
    {NAME, "name", "NAME", "the node's name (default: the host's)", 0},
    {0},
};

static const struct tg_syntax syntax = {
    .usage = "triga-agent join INVITATION [OPTIONS]",
    .summary = "Make this machine a node of the cluster that 'triga invite' was run on.",
    .details = "It keeps a token in DIR, where the agent finds it; a packaged one is waiting for\n"
               "that. An INVITATION of - is read from standard input, which keeps it out of the\n"
               "list of processes.",
    .groups = {options},
};

struct wishes {
    const char *folder;
    const char *name;
};

static int take_option(void *context, int id, const char *value, struct tg_error *err)
{
    struct wishes *wishes = context;
    *(id == FOLDER ? &wishes->folder : &wishes->name) = value;
    return value[0] ? 0 : tg_fail(err, EINVAL, "the value is empty");
}

static void advise(const char *folder, struct tg_arena *arena)
{
    if (!tg_pidfile_holder(tg_arena_format(arena, "%s/triga-agent.pid", folder)))
        printf("No agent is running yet; start one with: triga-agent --dir %s%s\n", folder,
               geteuid() == 0 ? " --system" : "");
}

static int join(int argc, char **argv, struct tg_arena *arena, struct tg_error *err)
{
    struct wishes wishes = {SETTINGS_SYSTEM_FOLDER, seek_host_name()};
    int first = tg_parse_options(&syntax, argc, argv, take_option, &wishes, err);
    if (first < 0)
        return -1;
    if (first != argc - 1)
        return tg_fail(err, EINVAL, "give one invitation; the usage is: %s", syntax.usage);

    const char *path = tg_arena_format(arena, "%s/" SEEK_CREDENTIALS_NAME, wishes.folder);
    struct invitation invitation;
    struct credentials credentials;
    if (invitation_read(argv[first], &invitation, err) < 0 ||
        invitation_redeem(&invitation, wishes.name, path, &credentials, err) < 0)
        return -1;
    printf("Joined %s as node %s.\n", credentials.server, credentials.name);
    advise(wishes.folder, arena);
    return 0;
}

int joining_main(int argc, char **argv)
{
    struct tg_arena arena = {0};
    struct tg_error err;
    int status = join(argc, argv, &arena, &err);
    tg_arena_fini(&arena);
    if (status == 0)
        return 0;
    tg_complain("%s", err.message);
    return err.code == EINVAL ? 2 : 1;
}
