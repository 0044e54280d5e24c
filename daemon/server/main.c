/* trigad - the daemon. It works inside its folder, so every path of its own is relative. */
#include <errno.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/fs.h"
#include "common/log.h"
#include "common/pidfile.h"
#include "daemon/server/server.h"
#include "daemon/server/storage/upkeep.h"
#include "db/sql.h"
#include "policies/policy.h"
#include "proto/folder.h"

static int enter_folder(const char *folder, struct tg_error *err)
{
    if (tg_make_folders(folder, 0700, err) < 0)
        return -1;
    if (chdir(folder) < 0)
        return tg_fail_errno(err, "cannot enter %s", folder);
    if (folder_is_on_network("."))
        return tg_fail(err, EINVAL,
                       "%s is on a network file system, where SQLite cannot keep a database safe; "
                       "set TRIGA_DIR or --dir to a folder on a local disk",
                       folder);
    return tg_pidfile_claim("trigad.pid", err);
}

/* Only making the policy shows whether its name or its file is good. */
static int check(const struct config *config, const struct tg_config *source)
{
    struct tg_error err;
    struct policy *policy = policy_create(config->policy, &err);
    if (!policy) {
        tg_complain("policy: %s", err.message);
        return 2;
    }
    policy_destroy(policy);
    tg_config_say_valid(source);
    return 0;
}

static int run(struct tg_config *source)
{
    struct tg_error err;
    struct config config;
    if (config_parse(&config, source, &err) < 0) {
        tg_complain("%s", err.message);
        return 2;
    }
    if (source->only_check)
        return check(&config, source);
    umask(027);
    sql_prepare_for_threads();
    signal(SIGHUP, SIG_IGN); /* until there is something to reload */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN); /* A limit on file size then fails a commit, like a full disk. */
    if (enter_folder(config.folder, &err) < 0 || server_run(&config, source, &err) < 0) {
        tg_complain("%s", err.message);
        return 1;
    }
    return 0;
}

int main(int argc, char **argv)
{
    if (upkeep_is_asked_for(argc, argv))
        return upkeep_main(argv);
    struct tg_config source = {.argc = argc, .argv = argv};
    int status = run(&source);
    tg_config_fini(&source);
    return status;
}
