#include "daemon/server/users.h"

#include <pwd.h>
#include <stdio.h>

#include "common/macros.h"

static struct user {
    uint32_t uid;
    char name[64];
} remembered[256];

char *users_name(uint32_t uid, struct tg_arena *arena)
{
    struct user *user = &remembered[uid % TG_COUNT(remembered)];
    if (user->uid != uid || !user->name[0]) {
        const struct passwd *account = getpwuid(uid);
        user->uid = uid;
        if (account)
            snprintf(user->name, sizeof user->name, "%s", account->pw_name);
        else
            snprintf(user->name, sizeof user->name, "%u", uid);
    }
    return tg_arena_strdup(arena, user->name);
}
