#include "policies/policy.h"

#include <errno.h>
#include <string.h>
#include <strings.h>

#include "common/buffer.h"
#include "common/macros.h"
#include "policies/rl/file.h"
#include "policies/rl/rl.h"
#include "policies/rules.h"

static struct policy *shipped_create(void)
{
    union rl_weights weights = rl_weights_shipped();
    return rl_create(&weights);
}

static const struct built_in {
    const char *name;
    struct policy *(*create)(void);
} policies[] = {
    {"rl", shipped_create}, {"advantage", advantage_create},
    {"eft", eft_create},    {"saf", saf_create},
    {"spf", spf_create},    {"easy", easy_create},
    {"fifo", fifo_create},
};

static const struct built_in *find(const char *name)
{
    for (size_t i = 0; i < TG_COUNT(policies); i++)
        if (strcasecmp(name, policies[i].name) == 0)
            return &policies[i];
    return NULL;
}

bool policy_is_built_in(const char *name)
{
    return find(name) != NULL;
}

struct policy *policy_create(const char *name_or_path, struct tg_error *err)
{
    const struct built_in *built_in = find(name_or_path);
    if (built_in)
        return built_in->create();

    union rl_weights weights;
    if (rl_file_read(name_or_path, &weights, err) == 0)
        return rl_create(&weights);
    if (err->code != ENOENT || strpbrk(name_or_path, "/."))
        return NULL;

    struct tg_buffer names = {0};
    for (size_t i = 0; i < TG_COUNT(policies); i++)
        tg_buffer_printf(&names, "%s%s", i ? ", " : "", policies[i].name);
    tg_error_set(err, EINVAL, "there is no policy '%s'; choose from %s, or name a policy file",
                 name_or_path, tg_buffer_text(&names));
    tg_buffer_fini(&names);
    return NULL;
}

void policy_destroy(struct policy *policy)
{
    if (policy)
        policy->destroy(policy);
}
