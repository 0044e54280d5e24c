#include "sim/train/rival.h"

int rival_load(struct rival *rival, const char *name_or_path, struct tg_error *err)
{
    struct policy *policy = policy_create(name_or_path, err);
    if (!policy)
        return -1;
    const union rl_weights *weights = rl_weights_of(policy);
    *rival = (struct rival){.name = policy->name, .has_weights = weights != NULL};
    if (weights)
        rival->weights = *weights;
    policy_destroy(policy);
    return 0;
}

struct policy *rival_create_policy(const struct rival *rival)
{
    struct tg_error unused; /* the name is a rule's own */
    return rival->has_weights ? rl_create(&rival->weights) : policy_create(rival->name, &unused);
}
