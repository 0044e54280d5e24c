#include "agents/node/custody.h"

#include <errno.h>
#include <pwd.h>
#include <unistd.h>

#include "agents/node/account.h"
#include "proto/message.h"

enum {
    SYSTEM = CUSTODY_FIRST_OPTION,
    RUN_AS,
    ALLOW_ROOT,
};

const struct tg_option custody_options[] = {
    {SYSTEM, "system", NULL, "serve everybody, running each job as its submitter; needs root", 0},
    {RUN_AS, "run-as", "ACCOUNT", "as --system, but run every job as this account", 0},
    {ALLOW_ROOT, "allow-root", NULL, "let a system agent run jobs as root", 0},
    {0},
};

int custody_take_option(void *context, int id, const char *value, struct tg_error *err)
{
    struct custody *custody = context;
    (void)err;
    switch (id) {
    case SYSTEM:
        custody->system = true;
        return 0;
    case RUN_AS:
        custody->system = true;
        custody->run_as = value;
        return 0;
    default:
        custody->allow_root = true;
        return 0;
    }
}

int custody_check(const struct custody *custody, struct tg_error *err)
{
    if (!custody->run_as)
        return 0;
    struct tg_arena arena = {0};
    bool found = account_find(custody->run_as, custody->allow_root, &arena, err) != NULL;
    tg_arena_fini(&arena);
    if (found)
        return 0;
    err->code = EINVAL;
    return tg_fail_within(err, "--run-as");
}

int custody_prepare(struct custody *custody, struct tg_error *err)
{
    if (custody->system && (getuid() != 0 || geteuid() != 0))
        return tg_fail(err, EPERM,
                       "only root can run jobs as other accounts; start the agent as root, or "
                       "without --system and --run-as");

    /* A container's user may have no entry in the password file. */
    const struct passwd *own = getpwuid(geteuid());
    custody->own_home = tg_strdup(own ? own->pw_dir : "/");
    custody->own_user = own ? tg_strdup(own->pw_name) : tg_format("%u", (unsigned)geteuid());
    return 0;
}

void custody_describe(const struct custody *custody, Triga__NodeInfo *info)
{
    info->serves_everyone = custody->system;
    info->account = (char *)custody->own_user;
}

void custody_impose(const struct custody *custody, Triga__Assignment *assignment)
{
    assignment->other_account = custody->system;
    assignment->allow_root = custody->allow_root;
    if (custody->system) {
        assignment->user = bytes_of(custody->run_as ? custody->run_as : assignment->start->user);
    } else {
        assignment->user = bytes_of(custody->own_user);
        assignment->home = bytes_of(custody->own_home);
    }
}
