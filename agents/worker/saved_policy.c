#include "agents/worker/saved_policy.h"

#include <errno.h>
#include <sys/stat.h>

#include "agents/rl/policy_file.h"

void saved_policy_fini(struct saved_policy *saved)
{
    env_close(saved->type);
    policy_destroy(saved->policy);
    tg_arena_fini(&saved->arena);
}

int saved_policy_name(struct saved_policy *saved, const struct tg_syntax *syntax, int count,
                      char **operands, struct tg_error *err)
{
    if (count < 1 || count > 2)
        return tg_fail(err, EINVAL, "one policy is needed; the usage is: %s", syntax->usage);
    saved->path = operands[0];
    saved->env.name = count == 2 ? operands[1] : NULL;
    return 0;
}

int saved_policy_load(struct saved_policy *saved, struct tg_error *err)
{
    struct stat info;
    if (stat(saved->path, &info) == 0 && S_ISDIR(info.st_mode))
        saved->path = tg_arena_format(&saved->arena, "%s/policy.triga", saved->path);
    saved->policy = policy_load(saved->path, err);
    if (saved->policy)
        return 0;
    err->code = EINVAL; /* A file that is missing is refused input too. */
    return -1;
}

int saved_policy_open(struct saved_policy *saved, const char *recorded_name,
                      const char *recorded_arguments, struct tg_error *err)
{
    struct env_request *env = &saved->env;
    env->recorded = !env->name;
    if (env->recorded && !recorded_name)
        return tg_fail(err, EINVAL, "%s does not name its environment; add it", saved->path);
    if (env->recorded)
        env->name = recorded_name;
    if (env->recorded && !env->arguments)
        env->arguments = recorded_arguments;
    if (env->arguments && !*env->arguments)
        env->arguments = NULL;
    saved->type = env_open(env, err);
    return saved->type ? 0 : -1;
}
