/* Events and questions about users and groups. */
#include "daemon/core/sharing.h"

#include <errno.h>

#include "common/macros.h"
#include "daemon/core/fair.h"

static void set_limits(struct account *account, const struct core_limit *limits, size_t count)
{
    TG_FOREACH (meter, &account->meters)
        meter->limit = CORE_NO_LIMIT;
    for (size_t i = 0; i < count; i++)
        account_meter(account, limits[i].resource)->limit = limits[i].most;
    account->has_limits = count > 0;
}

void core_put_user(struct core *core, uint32_t user, const struct core_terms *terms)
{
    struct account *account = accounts_user(&core->accounts, user);
    account->weight = terms->weight;
    set_limits(account, terms->limits, terms->limit_count);
    account_leave_groups(account);
    for (size_t i = 0; i < terms->group_count; i++)
        account_join_group(account, accounts_group(&core->accounts, terms->groups[i]));

    TG_FOREACH (node, &core->cluster.reserved)
        cluster_node_changed(&core->cluster, *node);
}

void core_put_group(struct core *core, const char *group, const struct core_limit *limits,
                    size_t limit_count)
{
    set_limits(accounts_group(&core->accounts, group), limits, limit_count);
}

bool core_within_limits(const struct core *core, uint32_t user, const struct shape *shape,
                        struct tg_error *why_not)
{
    const struct account *account = accounts_find_user(&core->accounts, user);
    if (!account)
        return true;
    struct claim claim = shape_least_claim(shape, 1);
    struct blocker blocker = account_blocker(account, &claim, 1, 0);
    if (!blocker.is_for_good)
        return true;
    why_not->code = EINVAL;
    blocker_describe(&blocker, why_not->message, sizeof why_not->message);
    return false;
}

size_t core_user_jobs(const struct core *core, uint32_t user)
{
    const struct account *account = accounts_find_user(&core->accounts, user);
    return account ? account->jobs : 0;
}

size_t core_group_jobs(const struct core *core, const char *group)
{
    const struct account *account = accounts_find_group(&core->accounts, group);
    size_t jobs = 0;
    for (size_t i = 0; account && i < account->members.count; i++)
        jobs += account->members.items[i]->jobs;
    return jobs;
}

size_t core_user_count(const struct core *core)
{
    return core->accounts.users.count;
}

uint32_t core_user_id(const struct core *core, size_t index)
{
    return (uint32_t)core->accounts.users.items[index]->user;
}

bool core_usage(const struct core *core, double now, uint32_t user, struct core_usage *usage)
{
    struct account *account = accounts_find_user(&core->accounts, user);
    if (!account)
        return false;
    usage->weight = account->weight;
    usage->share = fair_share_used(core, account, now);
    usage->meter_count = TG_MIN(account->meters.count, (size_t)CORE_MAX_RESOURCES);

    struct lapse lapse = account_lapse(account, now);
    for (size_t i = 0; i < usage->meter_count; i++) {
        const struct meter *meter = &account->meters.items[i];
        usage->meters[i] = (struct core_meter){
            .resource = meter->resource,
            .held = meter->held,
            .limit = meter->limit,
            .total = meter_total(meter, &lapse),
            .recent = meter_recent(meter, &lapse),
        };
    }
    return true;
}

bool core_next_used(struct core *core, uint32_t *user)
{
    if (core->accounts.used.count == 0)
        return false;
    struct account *account = core->accounts.used.items[--core->accounts.used.count];
    account->is_listed_as_used = false;
    *user = (uint32_t)account->user;
    return true;
}

void core_restore_meter(struct core *core, uint32_t user, const struct core_meter *meter, double at)
{
    struct account *account = accounts_user(&core->accounts, user);
    struct meter *restored = account_meter(account, meter->resource);
    restored->total = meter->total;
    restored->recent = meter->recent;
    account->metered_at = fmax(account->metered_at, at);
}
