/* The limits of account.h. A user is bound by their own account and by each of their groups'. */
#include "daemon/core/account.h"

#include <inttypes.h>
#include <stdio.h>

#include "common/units.h"

static uint64_t amount_of(const struct claim *claim, const char *resource)
{
    if (strcmp(resource, CORE_RUNNING_RESOURCE) == 0)
        return SHAPE_WHOLE * claim->attempts;
    if (strcmp(resource, CORE_CPU_RESOURCE) == 0)
        return claim->cpu_milli;
    if (strcmp(resource, CORE_MEMORY_RESOURCE) == 0)
        return claim->memory_bytes;
    bool is_its_device = claim->device_type && strcmp(resource, claim->device_type) == 0;
    return is_its_device ? claim->device_milli : 0;
}

static uint64_t wanted_of(const struct meter *meter, const struct claim *claims, size_t count)
{
    uint64_t wanted = 0;
    for (size_t i = 0; i < count && meter->limit != CORE_NO_LIMIT; i++)
        wanted += amount_of(&claims[i], meter->resource);
    return wanted;
}

/* A limit that is passed for good tells more than one that is only full. */
static void find_blocker(struct blocker *found, const struct account *account,
                         const struct claim *claims, size_t count, uint64_t job)
{
    bool is_behind = account->kept_for && account->kept_for != job;
    TG_FOREACH (meter, &account->meters) {
        uint64_t wanted = wanted_of(meter, claims, count);
        uint64_t taken = meter->held + (is_behind ? meter->kept : 0);
        bool is_for_good = wanted > meter->limit;
        if (wanted && taken + wanted > meter->limit &&
            (!found->meter || (is_for_good && !found->is_for_good)))
            *found = (struct blocker){account, meter, is_for_good};
    }
}

struct blocker account_blocker(const struct account *user, const struct claim *claims, size_t count,
                               uint64_t job)
{
    struct blocker found = {0};
    find_blocker(&found, user, claims, count, job);
    TG_FOREACH (group, &user->groups)
        find_blocker(&found, *group, claims, count, job);
    return found;
}

static struct tg_short_text amount_text(const struct meter *meter, uint64_t amount)
{
    if (strcmp(meter->resource, CORE_MEMORY_RESOURCE) == 0)
        return tg_size_text(amount);
    struct tg_short_text number;
    snprintf(number.text, sizeof number.text, "%.10g", (double)amount / SHAPE_WHOLE);
    return number;
}

void blocker_describe(const struct blocker *blocker, char *text, size_t size)
{
    const struct account *account = blocker->account;
    const struct meter *meter = blocker->meter;
    char standing[128] = "and it asks for more";
    if (!blocker->is_for_good)
        snprintf(standing, sizeof standing, "with %s in use", amount_text(meter, meter->held).text);
    char next[64] = "";
    if (!blocker->is_for_good && account->kept_for && meter->kept)
        snprintf(next, sizeof next, "; job %" PRIu64 " is next in line", account->kept_for);
    snprintf(text, size, "%s%.64s has a limit of %s=%s, %s%s",
             account->group ? "group " : "its user", account->group ? account->group : "",
             meter->resource, amount_text(meter, meter->limit).text, standing, next);
}

static void keep(struct account *account, const struct claim *claims, size_t count, uint64_t job)
{
    if (account->kept_for || !account->has_limits)
        return;
    uint64_t any = 0;
    TG_FOREACH (meter, &account->meters) {
        meter->kept = wanted_of(meter, claims, count);
        any |= meter->kept;
    }
    if (any) {
        account->kept_for = job;
        TG_PUSH(&account->table->keeping, account);
    }
}

void account_keep(struct account *user, const struct claim *claims, size_t count, uint64_t job)
{
    keep(user, claims, count, job);
    TG_FOREACH (group, &user->groups)
        keep(*group, claims, count, job);
}

void account_stop_keeping(struct account *user, uint64_t job)
{
    if (user->kept_for == job)
        user->kept_for = 0;
    TG_FOREACH (group, &user->groups)
        if ((*group)->kept_for == job)
            (*group)->kept_for = 0;
}

void accounts_stop_keeping(struct accounts *accounts)
{
    TG_FOREACH (account, &accounts->keeping)
        (*account)->kept_for = 0;
    accounts->keeping.count = 0;
}
