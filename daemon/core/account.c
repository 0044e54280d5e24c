/* The books of account.h. limit.c has the rest. */
#include "daemon/core/account.h"

#include <math.h>
#include <stdio.h>

static void account_destroy(struct account *account)
{
    TG_ARRAY_FREE(&account->groups);
    TG_ARRAY_FREE(&account->members);
    TG_ARRAY_FREE(&account->meters);
    free(account->group);
    free(account);
}

void accounts_fini(struct accounts *accounts)
{
    TABLE_DESTROY(accounts->by_user, account_destroy);
    TABLE_DESTROY(accounts->by_group, account_destroy);
    TG_ARRAY_FREE(&accounts->users);
    TG_ARRAY_FREE(&accounts->used);
    TG_ARRAY_FREE(&accounts->keeping);
}

struct account *accounts_find_user(const struct accounts *accounts, uint64_t user)
{
    struct account *account;
    TABLE_FIND(accounts->by_user, user, account);
    return account;
}

struct account *accounts_find_group(const struct accounts *accounts, const char *name)
{
    struct account *account;
    HASH_FIND_STR(accounts->by_group, name, account);
    return account;
}

static struct account *account_create(struct accounts *accounts)
{
    struct account *account = TG_NEW(struct account);
    account->table = accounts;
    account->weight = 1;
    account->favoured_at = -INFINITY;
    return account;
}

struct account *accounts_user(struct accounts *accounts, uint32_t user)
{
    struct account *account = accounts_find_user(accounts, user);
    if (!account) {
        account = account_create(accounts);
        account->user = user;
        TABLE_ADD(accounts->by_user, user, account);
        TG_PUSH(&accounts->users, account);
    }
    return account;
}

struct account *accounts_group(struct accounts *accounts, const char *name)
{
    struct account *account = accounts_find_group(accounts, name);
    if (!account) {
        account = account_create(accounts);
        account->group = tg_strdup(name);
        HASH_ADD_KEYPTR(hh, accounts->by_group, account->group, strlen(name), account);
    }
    return account;
}

struct meter *account_meter(struct account *account, const char *resource)
{
    TG_FOREACH (meter, &account->meters)
        if (strcmp(meter->resource, resource) == 0)
            return meter;
    struct meter added = {.limit = CORE_NO_LIMIT};
    snprintf(added.resource, sizeof added.resource, "%s", resource);
    TG_PUSH(&account->meters, added);
    account->capacity_version = 0;
    return &account->meters.items[account->meters.count - 1];
}

void account_leave_groups(struct account *user)
{
    TG_FOREACH (each, &user->groups) {
        struct account *group = *each;
        TG_FOREACH (meter, &user->meters)
            account_meter(group, meter->resource)->held -= meter->held;
        size_t index = 0;
        while (group->members.items[index] != user)
            index++;
        TG_REMOVE(&group->members, index);
    }
    user->groups.count = 0;
}

void account_join_group(struct account *user, struct account *group)
{
    if (account_includes(group, (uint32_t)user->user))
        return;
    TG_PUSH(&user->groups, group);
    TG_PUSH(&group->members, user);
    TG_FOREACH (meter, &user->meters)
        account_meter(group, meter->resource)->held += meter->held;
}

bool account_includes(const struct account *account, uint32_t user)
{
    if (!account->group)
        return account->user == user;
    const struct account *member = accounts_find_user(account->table, user);
    for (size_t i = 0; member && i < member->groups.count; i++)
        if (member->groups.items[i] == account)
            return true;
    return false;
}

struct lapse account_lapse(const struct account *account, double now)
{
    struct lapse lapse = {.seconds = fmax(now - account->metered_at, 0)};
    double life_s = account->table->half_life_s / M_LN2;
    if (life_s > 0) {
        double lost = -expm1(-lapse.seconds / life_s);
        lapse.decay = 1 - lost;
        lapse.decayed_s = lost * life_s;
    }
    return lapse;
}

static void read_meters(struct account *user, double now)
{
    if (now <= user->metered_at)
        return;
    struct lapse lapse = account_lapse(user, now);
    TG_FOREACH (meter, &user->meters) {
        meter->total = meter_total(meter, &lapse);
        meter->recent = meter_recent(meter, &lapse);
    }
    user->metered_at = now;
}

static void add_held(struct account *user, const char *resource, int64_t amount)
{
    if (amount == 0)
        return;
    account_meter(user, resource)->held += (uint64_t)amount;
    TG_FOREACH (group, &user->groups)
        account_meter(*group, resource)->held += (uint64_t)amount;
}

static void add_claim(struct account *user, const struct claim *claim, int64_t sign, double now)
{
    read_meters(user, now);
    add_held(user, CORE_RUNNING_RESOURCE, sign * SHAPE_WHOLE * (int64_t)claim->attempts);
    add_held(user, CORE_CPU_RESOURCE, sign * (int64_t)claim->cpu_milli);
    add_held(user, CORE_MEMORY_RESOURCE, sign * (int64_t)claim->memory_bytes);
    if (claim->device_type)
        add_held(user, claim->device_type, sign * (int64_t)claim->device_milli);
}

void account_charge(struct account *user, const struct claim *claim, double now)
{
    add_claim(user, claim, 1, now);
}

void account_discharge(struct account *user, const struct claim *claim, double now)
{
    add_claim(user, claim, -1, now);
    if (!user->is_listed_as_used)
        TG_PUSH(&user->table->used, user);
    user->is_listed_as_used = true;
}
