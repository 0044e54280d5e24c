#include "daemon/server/learning/policy_stack.h"

#include <errno.h>
#include <math.h>

#include "common/log.h"
#include "policies/rl/file.h"
#include "policies/rl/rl.h"

bool policy_stack_find(struct scheduler *scheduler, uint32_t depth, struct store_policy *found,
                       struct tg_arena *arena)
{
    if (store_find_policy(scheduler->db, depth, found, arena))
        return true;
    if (depth > 0 && !store_find_policy(scheduler->db, depth - 1, found, arena))
        return false;
    const char *configured = scheduler->config->policy;
    *found = (struct store_policy){
        .name = configured,
        .origin = policy_is_built_in(configured) ? "built in" : "configured",
        .since = NAN,
    };
    return true;
}

static struct policy *create(const struct store_policy *row, struct tg_error *err)
{
    if (!row->file)
        return policy_create(row->name, err);
    union rl_weights weights;
    if (rl_file_parse(row->file, &weights, err) == 0)
        return rl_create(&weights);
    tg_error_prefix(err, "%s", row->origin);
    return NULL;
}

struct policy *policy_stack_load(struct scheduler *scheduler, struct tg_error *err)
{
    struct tg_arena arena = {0};
    struct store_policy row = {0};
    struct policy *policy = NULL;
    while (!policy && store_find_policy(scheduler->db, 0, &row, &arena)) {
        policy = create(&row, err);
        if (!policy) {
            tg_log_warning("going back to the policy before: %s", err->message);
            store_pop_policy(scheduler->db);
        }
    }
    if (policy)
        tg_log_info("the policy is %s (%s), which `triga policy` chose in place of --policy %s",
                    policy->name, row.origin, scheduler->config->policy);
    tg_arena_fini(&arena);
    return policy ? policy : policy_create(scheduler->config->policy, err);
}

static void serve(struct scheduler *scheduler, struct policy *policy, const char *origin)
{
    core_set_policy(scheduler->core, scheduler_now(scheduler), policy);
    policy_destroy(scheduler->policy);
    scheduler->policy = policy;
    scheduler_settle(scheduler);
    tg_log_info("the policy is %s (%s)", policy->name, origin);
}

int policy_stack_push(struct scheduler *scheduler, const char *name, const char *origin,
                      const char *file, struct tg_error *err)
{
    struct store_policy row = {
        .name = name, .origin = origin, .file = file, .since = scheduler_now(scheduler)};
    struct policy *policy = create(&row, err);
    if (!policy)
        return -1;
    row.name = policy->name;
    store_push_policy(scheduler->db, &row);
    serve(scheduler, policy, origin);
    return 0;
}

int policy_stack_pop(struct scheduler *scheduler, struct tg_error *err)
{
    struct tg_arena arena = {0};
    struct store_policy row;
    struct policy *policy = NULL;
    if (policy_stack_find(scheduler, 1, &row, &arena))
        policy = create(&row, err);
    else
        tg_error_set(err, EINVAL, "there is no earlier policy to go back to");
    if (policy) {
        store_pop_policy(scheduler->db);
        serve(scheduler, policy, row.origin);
    }
    tg_arena_fini(&arena);
    return policy ? 0 : -1;
}
