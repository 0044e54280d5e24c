#include "agents/rl/env.h"

#include <errno.h>
#include <strings.h>

#include "agents/rl/envs/classic.h"
#include "common/alloc.h"
#include "common/buffer.h"
#include "common/macros.h"

static const struct env_type *const built_in[] = {
    &classic_acrobot.type,
    &classic_cartpole.type,
    &classic_mountain_car.type,
    &classic_pendulum.type,
};

const struct env_type *env_find(const char *name, struct tg_error *err)
{
    for (size_t i = 0; i < TG_COUNT(built_in); i++) {
        if (strcasecmp(name, built_in[i]->spec.name) == 0)
            return built_in[i];
    }

    struct tg_buffer known = {0};
    for (size_t i = 0; i < TG_COUNT(built_in); i++)
        tg_buffer_printf(&known, "%s%s", i ? ", " : "", built_in[i]->spec.name);
    tg_error_set(err, EINVAL, "unknown environment '%.100s'; choose from %s", name, known.data);
    tg_buffer_fini(&known);
    return NULL;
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
