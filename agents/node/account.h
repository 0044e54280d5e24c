/* account.h - the accounts that a system agent runs jobs as, and acting with their rights.
 *
 * The agent and its shepherds stay root, so that no job can signal them or touch their state. The
 * price is one rule: whatever path a job could have changed is used only between account_enter()
 * and account_leave(), so that no link can lead to more than the job could reach by itself.
 *
 * Every function accepts NULL for the agent's own account, and then changes nothing. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "common/arena.h"

struct account {
    const char *name;
    const char *home;
    uid_t uid;
    gid_t gid;
    gid_t *groups;
    int group_count;
};

/* In the arena. Blocks while a directory service does. Root, under any name, needs `allow_root`. */
struct account *account_find(const char *name, bool allow_root, struct tg_arena *arena,
                             struct tg_error *err);

/* Lends the calling thread the account's rights in place of root's, until it leaves. The calls do
 * not nest, and keep errno. */
void account_enter(const struct account *account);
void account_leave(const struct account *account);

/* For good. Makes system calls only, so it may follow vfork(). Sets errno on failure. */
int account_become(const struct account *account);

/* Makes a pipe or a terminal the account's, without which it could not open /dev/stdout. */
void account_give(const struct account *account, int fd);

/* Makes the folder, if need be, and gives the account every folder in it. Its files stay root's.
 * Until this returns, it must be out of every job's reach. */
int account_give_folder(const struct account *account, const char *path, struct tg_error *err);

/* Removes a folder that may have been given away, with the rights of whoever has it. */
int account_remove_folder(const char *path, struct tg_error *err);
