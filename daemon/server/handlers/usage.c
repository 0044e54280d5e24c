/* usage.c - who has used what. Anybody may ask, as anybody may list the jobs. */
#include "daemon/server/handlers/handlers.h"

#include <math.h>

#include "common/macros.h"

static double unit_of(const char *resource)
{
    return strcmp(resource, CORE_MEMORY_RESOURCE) == 0 ? 1 : SHAPE_WHOLE;
}

static void add_limit(struct call *call, Triga__Usage__Account *account, const char *name,
                      uint64_t most, double unit)
{
    if (most == CORE_NO_LIMIT)
        return;
    Triga__Usage__Limit *limit = CALL_NEW(call, usage__limit);
    limit->name = (char *)name;
    limit->most = (double)most / unit;
    MESSAGE_ADD(&call->arena, account, limits, limit);
}

static Triga__Usage__Account *describe_terms(struct call *call, const struct terms *terms)
{
    Triga__Usage__Account *account = CALL_NEW(call, usage__account);
    account->name = (char *)terms->name;
    account->weight = NAN;
    account->recent_share = NAN;
    for (size_t i = 0; i < terms->limit_count; i++)
        add_limit(call, account, terms->limits[i].resource, terms->limits[i].most,
                  unit_of(terms->limits[i].resource));
    add_limit(call, account, "queued", terms->queued, 1);
    add_limit(call, account, "stored", terms->stored_bytes, 1);
    return account;
}

static void add_use(struct call *call, Triga__Usage__Account *account, const char *resource,
                    double held, double used_s)
{
    size_t index = 0;
    while (index < account->n_meters && strcmp(account->meters[index]->resource, resource) != 0)
        index++;
    if (index == account->n_meters) {
        Triga__Usage__Meter *added = CALL_NEW(call, usage__meter);
        added->resource = tg_arena_strdup(&call->arena, resource);
        MESSAGE_ADD(&call->arena, account, meters, added);
    }
    account->meters[index]->held += held / unit_of(resource);
    account->meters[index]->used_s += used_s / unit_of(resource);
}

static void add_user(struct scheduler *scheduler, struct call *call, uint32_t uid,
                     uint32_t first_day)
{
    const struct member *member = sharing_member(scheduler, uid);
    struct core_usage usage;
    core_usage(scheduler->core, scheduler_now(scheduler), uid, &usage);
    Triga__Usage *reply = call->reply.usage;
    Triga__Usage__Account *account = describe_terms(call, &member->terms);
    account->weight = usage.weight;
    account->recent_share = usage.share;
    account->jobs = core_user_jobs(scheduler->core, uid);
    MESSAGE_ADD(&call->arena, reply, users, account);
    TG_FOREACH (group, &member->groups)
        MESSAGE_ADD(&call->arena, account, groups, (char *)(*group)->name);

    for (const struct core_meter *meter = usage.meters; meter < usage.meters + usage.meter_count;
         meter++) {
        double used_s =
            meter->total - store_total_before(scheduler->db, uid, meter->resource, first_day);
        add_use(call, account, meter->resource, (double)meter->held, used_s);
        TG_FOREACH (group, &member->groups)
            add_use(call, reply->groups[*group - scheduler->sharing.groups.items], meter->resource,
                    (double)meter->held, used_s);
    }
}

int handle_show_usage(struct scheduler *scheduler, struct call *call,
                      struct tg_error *err TG_UNUSED)
{
    uint32_t tomorrow = sharing_day(scheduler_now(scheduler)) + 1;
    uint32_t first_day = tomorrow - TG_MIN(call->request->show_usage->days, tomorrow);
    Triga__Usage *reply = CALL_REPLY(call, USAGE, usage, usage);
    reply->half_life_s = scheduler->config->sharing.half_life_s;

    sharing_member(scheduler, call->uid); /* so that a newcomer sees their limits */
    TG_FOREACH (group, &scheduler->sharing.groups) {
        Triga__Usage__Account *account = describe_terms(call, group);
        account->jobs = core_group_jobs(scheduler->core, group->name);
        MESSAGE_ADD(&call->arena, reply, groups, account);
    }
    for (size_t i = 0; i < core_user_count(scheduler->core); i++)
        add_user(scheduler, call, core_user_id(scheduler->core, i), first_day);
    return CALL_DONE;
}
