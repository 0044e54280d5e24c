#include "daemon/server/access/users.h"

#include <errno.h>
#include <pwd.h>
#include <stdio.h>
#include <string.h>

#include "common/array.h"
#include "common/macros.h"
#include "db/access.h"

static const char digits[] = "0123456789";
static const uint32_t first_spare_number = 0xF0000000; /* above what systems give to accounts */

struct user {
    uint32_t number;
    char name[64];
};

static TG_ARRAY(struct user) invited;
static struct user accounts[256]; /* remembered, since a look-up may cross the network */

static const char *account_name(uint32_t uid)
{
    struct user *user = &accounts[uid % TG_COUNT(accounts)];
    if (user->number != uid || !user->name[0]) {
        const struct passwd *account = getpwuid(uid);
        user->number = uid;
        if (account)
            snprintf(user->name, sizeof user->name, "%s", account->pw_name);
        else
            snprintf(user->name, sizeof user->name, "%u", uid);
    }
    return user->name;
}

static const struct user *invited_as(const char *name)
{
    TG_FOREACH (user, &invited)
        if (strcmp(user->name, name) == 0)
            return user;
    return NULL;
}

static const struct user *invited_with(uint32_t number)
{
    TG_FOREACH (user, &invited)
        if (user->number == number)
            return user;
    return NULL;
}

static void remember(const struct store_user *row)
{
    struct user user = {.number = row->uid};
    snprintf(user.name, sizeof user.name, "%s", row->name);
    TG_PUSH(&invited, user);
}

void users_load(struct sql *db)
{
    invited.count = 0;
    struct store_user row;
    for (struct sql_rows *rows = store_users(db); SQL_NEXT(rows, &row);)
        remember(&row);
}

static uint32_t spare_number(void)
{
    uint32_t number = first_spare_number;
    TG_FOREACH (user, &invited)
        number = TG_MAX(number, user->number + 1);
    return number;
}

uint32_t users_by_name(struct sql *db, const char *name)
{
    const struct user *known = invited_as(name);
    if (known)
        return known->number;
    const struct passwd *account = getpwnam(name);
    bool is_local = account && !invited_with(account->pw_uid);
    struct store_user row = {is_local ? account->pw_uid : spare_number(), name};
    store_add_user(db, &row);
    remember(&row);
    return row.uid;
}

uint32_t users_by_account(struct sql *db, uint32_t uid)
{
    if (invited.count == 0)
        return uid;
    const char *name = account_name(uid);
    bool has_name = name[strspn(name, digits)] != '\0';

    /* If its uid stands for another name, the account has taken over a deleted one's. */
    return has_name && (invited_as(name) || invited_with(uid)) ? users_by_name(db, name) : uid;
}

char *users_name(uint32_t number, struct tg_arena *arena)
{
    if (number == USERS_NOBODY)
        return tg_arena_strdup(arena, "the cluster");
    const struct user *known = invited_with(number);
    return tg_arena_strdup(arena, known ? known->name : account_name(number));
}

bool users_include(struct sql *db, const char *name)
{
    return invited_as(name) || store_has_invited(db, name) || getpwnam(name);
}

int users_check_name(const char *name, struct tg_error *err)
{
    size_t length =
        strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-@");
    if (name[length] || length >= sizeof accounts[0].name || length == strspn(name, digits) ||
        name[0] == '-' || name[0] == '.')
        return tg_fail(err, EINVAL,
                       "'%s' cannot name a user; give their account's name on the nodes, in up to "
                       "%zu letters, digits, dots, dashes and underscores",
                       name, sizeof accounts[0].name - 1);
    return 0;
}
