#include "agents/node/account.h"

#include <errno.h>
#include <fts.h>
#include <grp.h>
#include <pwd.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/fs.h"

/* The C library's wrappers change every thread, so this file asks the kernel, which changes one.
 * On 32-bit Arm the calls with the plain names take ids of 16 bits. */
#ifdef SYS_setresuid32
#define ID_CALL(name) SYS_##name##32
#else
#define ID_CALL(name) SYS_##name
#endif

static const long unchanged = -1;

static void find_groups(struct account *account, struct tg_arena *arena)
{
    account->group_count = 1;
    do
        account->groups = tg_arena_calloc(arena, (size_t)account->group_count, sizeof(gid_t));
    while (getgrouplist(account->name, account->gid, account->groups, &account->group_count) < 0);
}

struct account *account_find(const char *name, bool allow_root, struct tg_arena *arena,
                             struct tg_error *err)
{
    const struct passwd *entry = getpwnam(name);
    if (!entry) {
        tg_error_set(err, ENOENT,
                     "there is no account '%s' on this node; add it there, or start the agent "
                     "with --run-as and an account that exists",
                     name);
        return NULL;
    }
    if (entry->pw_uid == 0 && !allow_root) {
        tg_error_set(err, EPERM,
                     "this node runs no job as root; use an ordinary account, or start the agent "
                     "with --allow-root");
        return NULL;
    }
    struct account *account = tg_arena_calloc(arena, 1, sizeof *account);
    account->name = tg_arena_strdup(arena, entry->pw_name);
    account->home = tg_arena_strdup(arena, entry->pw_dir);
    account->uid = entry->pw_uid;
    account->gid = entry->pw_gid;
    find_groups(account, arena);
    return account;
}

/* With the effective user id go all capabilities. setfsuid() would keep the one that opens other
 * users' /proc/PID/cwd. Going on with the wrong rights would be worse than dying. */
void account_enter(const struct account *account)
{
    if (account && (syscall(ID_CALL(setgroups), (long)account->group_count, account->groups) < 0 ||
                    syscall(ID_CALL(setresgid), unchanged, (long)account->gid, unchanged) < 0 ||
                    syscall(ID_CALL(setresuid), unchanged, (long)account->uid, unchanged) < 0))
        abort();
}

void account_leave(const struct account *account)
{
    if (account && (syscall(ID_CALL(setresuid), unchanged, 0L, unchanged) < 0 ||
                    syscall(ID_CALL(setresgid), unchanged, (long)getgid(), unchanged) < 0 ||
                    syscall(ID_CALL(setgroups), 0L, NULL) < 0))
        abort();
}

int account_become(const struct account *account)
{
    if (!account)
        return 0;
    long uid = (long)account->uid;
    long gid = (long)account->gid;
    if (syscall(ID_CALL(setgroups), (long)account->group_count, account->groups) < 0 ||
        syscall(ID_CALL(setresgid), gid, gid, gid) < 0)
        return -1;
    return (int)syscall(ID_CALL(setresuid), uid, uid, uid);
}

void account_give(const struct account *account, int fd)
{
    if (account && fd >= 0 && fchown(fd, account->uid, (gid_t)-1) < 0)
        return; /* The descriptor itself works all the same. */
}

int account_give_folder(const struct account *account, const char *path, struct tg_error *err)
{
    if (!account)
        return 0;
    if (tg_make_folders(path, 0700, err) < 0)
        return -1;
    char *roots[] = {(char *)path, NULL};
    FTS *walk = fts_open(roots, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
    if (!walk)
        return tg_fail_errno(err, "cannot read %s", path);

    /* Children come before their parents, so the way in opens last. */
    int status = 0;
    for (FTSENT *entry; status == 0 && (entry = fts_read(walk));)
        if (entry->fts_info == FTS_DP && lchown(entry->fts_path, account->uid, account->gid) < 0)
            status = tg_fail_errno(err, "cannot give %s to %s", entry->fts_path, account->name);
    fts_close(walk);
    return status;
}

int account_remove_folder(const char *path, struct tg_error *err)
{
    struct stat info;
    if (geteuid() != 0 || lstat(path, &info) < 0 || info.st_uid == 0)
        return tg_remove_tree(path, err);

    /* The owner can empty the folder, but not take it out of its parent. */
    struct account owner = {.uid = info.st_uid, .gid = info.st_gid};
    account_enter(&owner);
    tg_remove_tree(path, err);
    account_leave(&owner);
    return rmdir(path) < 0 ? tg_fail_errno(err, "cannot remove %s", path) : 0;
}
