#include "agents/rl/env.h"

#include <errno.h>
#include <string.h>
#include <strings.h>

#include "agents/rl/envs/classic.h"
#include "agents/rl/envs/tag.h"
#include "agents/rl/foreign/foreign.h"
#include "common/alloc.h"
#include "common/fs.h"
#include "common/macros.h"
#include "common/text.h"

static const struct env_type *const built_in[] = {
    &classic_acrobot.type,
    &classic_cartpole.type,
    &classic_mountain_car.type,
    &classic_pendulum.type,
    &tag_env,
};

const struct env_type *env_find(const char *name)
{
    for (size_t i = 0; i < TG_COUNT(built_in); i++) {
        if (strcasecmp(name, built_in[i]->spec.name) == 0)
            return built_in[i];
    }
    return NULL;
}

static void add_built_in_names(struct tg_error *err)
{
    struct tg_buffer text = {0};
    tg_buffer_printf(&text, "%s (built in: ", err->message);
    for (size_t i = 0; i < TG_COUNT(built_in); i++)
        tg_buffer_printf(&text, "%s%s", i ? ", " : "", built_in[i]->spec.name);
    tg_error_set(err, EINVAL, "%s)", text.data);
    tg_buffer_fini(&text);
}

const struct env_type *env_open(const struct env_request *request, struct tg_error *err)
{
    const char *name = request->name;
    const struct env_type *type = env_find(name);
    if (type && request->arguments) {
        tg_error_set(err, EINVAL,
                     "the built-in %s takes no --env-args; Gymnasium's is gymnasium:%s",
                     type->spec.name, type->spec.name);
        return NULL;
    }
    if (type)
        return type;

    if (request->staged && !tg_path_stays_inside(name))
        name = basename(name);
    if (tg_text_ends_with(name, ".so"))
        return plugin_open(name, request, err);
    type = gymnasium_open(name, request, err);
    if (!type && err->code == EINVAL && !strpbrk(name, ":."))
        add_built_in_names(err);
    return type;
}

void env_close(const struct env_type *type)
{
    if (type && type->ops->close)
        type->ops->close(type);
}

void env_results_init(struct env_results *results, const struct env_spec *spec, size_t count)
{
    *results = (struct env_results){
        .reached = tg_calloc(count * spec->observation_size, sizeof(float)),
        .next = tg_calloc(count * spec->observation_size, sizeof(float)),
        .rewards = tg_calloc(count, sizeof(float)),
        .terminated = tg_calloc(count, sizeof(bool)),
        .truncated = tg_calloc(count, sizeof(bool)),
    };
}

void env_results_fini(struct env_results *results)
{
    free(results->reached);
    free(results->next);
    free(results->rewards);
    free(results->terminated);
    free(results->truncated);
}
