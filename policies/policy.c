#include "policies/policy.h"

#include <errno.h>
#include <strings.h>

#include "common/buffer.h"
#include "common/macros.h"
#include "policies/rules.h"

static const struct {
    const char *name;
    struct policy *(*create)(void);
} policies[] = {
    {"advantage", advantage_create},
    {"fifo", fifo_create},
};

struct policy *policy_create(const char *name, struct tg_error *err)
{
    for (size_t i = 0; i < TG_COUNT(policies); i++)
        if (strcasecmp(name, policies[i].name) == 0)
            return policies[i].create();

    struct tg_buffer names = {0};
    for (size_t i = 0; i < TG_COUNT(policies); i++)
        tg_buffer_printf(&names, "%s%s", i ? ", " : "", policies[i].name);
    tg_error_set(err, EINVAL, "there is no policy '%s'; choose from %s", name,
                 tg_buffer_text(&names));
    tg_buffer_fini(&names);
    return NULL;
}

void policy_destroy(struct policy *policy)
{
    if (policy)
        policy->destroy(policy);
}
