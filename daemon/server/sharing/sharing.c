#include "daemon/server/sharing/sharing.h"

#include <errno.h>
#include <inttypes.h>

#include "common/units.h"
#include "daemon/server/access/users.h"
#include "daemon/server/scheduler.h"

static void member_destroy(struct member *member)
{
    TG_ARRAY_FREE(&member->groups);
    free(member);
}

void sharing_fini(struct sharing *sharing)
{
    TABLE_DESTROY(sharing->members, member_destroy);
    TG_ARRAY_FREE(&sharing->groups);
}

/* Returns how many. */
static size_t list_limits(const struct terms *terms, struct core_limit limits[TERMS_MAX_LIMITS])
{
    size_t count = 0;
    for (size_t i = 0; i < terms->limit_count; i++)
        if (terms->limits[i].most != CORE_NO_LIMIT)
            limits[count++] = (struct core_limit){terms->limits[i].resource, terms->limits[i].most};
    return count;
}

static void tell_core(struct core *core, const struct member *member)
{
    struct core_limit limits[TERMS_MAX_LIMITS];
    TG_ARRAY(const char *) groups = {0};
    TG_FOREACH (group, &member->groups)
        TG_PUSH(&groups, (*group)->name);
    struct core_terms terms = {
        .weight = member->terms.weight,
        .limits = limits,
        .limit_count = list_limits(&member->terms, limits),
        .groups = groups.items,
        .group_count = groups.count,
    };
    core_put_user(core, (uint32_t)member->uid, &terms);
    TG_ARRAY_FREE(&groups);
}

const struct member *sharing_member(struct scheduler *scheduler, uint32_t uid)
{
    struct sharing *sharing = &scheduler->sharing;
    uint64_t key = uid;
    struct member *member;
    TABLE_FIND(sharing->members, key, member);
    if (member)
        return member;

    struct tg_arena arena = {0};
    member = TG_NEW(struct member);
    member->uid = uid;
    member->terms = terms_of_user(&scheduler->config->sharing, users_name(uid, &arena));
    tg_arena_fini(&arena);
    TG_FOREACH (group, &sharing->groups)
        if (terms_include(group, member->terms.name))
            TG_PUSH(&member->groups, group);
    TABLE_ADD(sharing->members, uid, member);
    tell_core(scheduler->core, member);
    return member;
}

const struct terms *sharing_find_group(const struct sharing *sharing, const char *name)
{
    TG_FOREACH (group, &sharing->groups)
        if (strcmp(group->name, name) == 0)
            return group;
    return NULL;
}

void sharing_apply(struct scheduler *scheduler)
{
    struct sharing *sharing = &scheduler->sharing;
    const struct sharing_settings *settings = &scheduler->config->sharing;
    sharing_fini(sharing);
    for (size_t i = 0; i < settings->groups.count; i++)
        TG_PUSH(&sharing->groups, terms_of_group(settings, i));
    TG_FOREACH (group, &sharing->groups) {
        struct core_limit limits[TERMS_MAX_LIMITS];
        core_put_group(scheduler->core, group->name, limits, list_limits(group, limits));
    }
    for (size_t i = 0; i < core_user_count(scheduler->core); i++)
        sharing_member(scheduler, core_user_id(scheduler->core, i));
    scheduler->pass_due = true;
}

static int check_queued(const char *kind, const struct terms *terms, size_t jobs, size_t added,
                        struct tg_error *err)
{
    if (jobs + added <= terms->queued)
        return 0;
    return tg_fail(err, EINVAL,
                   "%s %s may have %" PRIu64 " unfinished jobs, and has %zu; wait for some, or "
                   "make many into one with --array",
                   kind, terms->name, terms->queued, jobs);
}

int sharing_check_queue(struct scheduler *scheduler, uint32_t uid, size_t added,
                        struct tg_error *err)
{
    const struct member *member = sharing_member(scheduler, uid);
    TG_FOREACH (group, &member->groups)
        if ((*group)->queued != CORE_NO_LIMIT &&
            check_queued("group", *group, core_group_jobs(scheduler->core, (*group)->name), added,
                         err) < 0)
            return -1;
    return check_queued("user", &member->terms, core_user_jobs(scheduler->core, uid), added, err);
}

int sharing_check_time(struct scheduler *scheduler, uint32_t uid, double limit_s,
                       struct tg_error *err)
{
    const struct terms *terms = &sharing_member(scheduler, uid)->terms;
    if (terms->max_time_s == 0 || (limit_s > 0 && limit_s <= terms->max_time_s))
        return 0;
    return tg_fail(err, EINVAL, "--time: the most that user %s may ask for is %s", terms->name,
                   tg_duration_text(terms->max_time_s).text);
}

static int check_options(struct scheduler *scheduler, const struct core_job *job,
                         struct tg_error *err)
{
    for (size_t i = 0; i < job->option_count; i++)
        if (core_within_limits(scheduler->core, job->user, &job->options[i], err))
            return 0;
    return tg_fail_within(err, "the job could never start");
}

int sharing_admit(struct scheduler *scheduler, struct store_job *row, struct core_job *job,
                  struct tg_error *err)
{
    const struct terms *terms = &sharing_member(scheduler, row->uid)->terms;
    if (row->time_limit_s == 0) {
        bool fits = terms->max_time_s == 0 || terms->default_time_s <= terms->max_time_s;
        row->time_limit_s =
            terms->default_time_s > 0 && fits ? terms->default_time_s : terms->max_time_s;
        job->time_limit_s = row->time_limit_s;
    }
    if (sharing_check_time(scheduler, row->uid, row->time_limit_s, err) < 0 ||
        sharing_check_queue(scheduler, row->uid, 1, err) < 0)
        return -1;
    return check_options(scheduler, job, err);
}

static bool is_bound_by(const struct member *member, const struct terms *terms)
{
    TG_FOREACH (group, &member->groups)
        if (*group == terms)
            return true;
    return terms == &member->terms;
}

static void add_quota(struct quotas *quotas, const struct sharing *sharing, const char *kind,
                      const struct terms *terms, struct tg_arena *arena)
{
    if (terms->stored_bytes == CORE_NO_LIMIT)
        return;
    TG_ARRAY(uint32_t) uids = {0};
    for (const struct member *member = sharing->members; member; member = member->hh.next)
        if (is_bound_by(member, terms))
            TG_PUSH(&uids, (uint32_t)member->uid);
    quotas->items[quotas->count++] = (struct quota){
        .owner = tg_arena_format(arena, "%s %s", kind, terms->name),
        .most_bytes = terms->stored_bytes,
        .uids = tg_arena_memdup(arena, uids.items, uids.count * sizeof *uids.items),
        .uid_count = uids.count,
    };
    TG_ARRAY_FREE(&uids);
}

struct quotas sharing_quotas(struct scheduler *scheduler, const uint32_t *uid,
                             struct tg_arena *arena)
{
    const struct sharing *sharing = &scheduler->sharing;
    const struct member *only = uid ? sharing_member(scheduler, *uid) : NULL;
    size_t most = sharing->groups.count + (only ? 1 : HASH_COUNT(sharing->members));
    struct quotas quotas = {tg_arena_calloc(arena, most, sizeof *quotas.items), 0};
    for (const struct member *member = only ? only : sharing->members; member;
         member = only ? NULL : member->hh.next)
        add_quota(&quotas, sharing, "user", &member->terms, arena);
    TG_FOREACH (group, &sharing->groups)
        if (!only || is_bound_by(only, group))
            add_quota(&quotas, sharing, "group", group, arena);
    return quotas;
}
