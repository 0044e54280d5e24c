/* Usage: time-envs ENV STEPS
 * Steps a batch of a built-in task with random actions, resets included, and prints the steps for
 * each second of CPU time. */
#include <stdio.h>

#include "agents/rl/distribution.h"
#include "common/alloc.h"
#include "common/clock.h"
#include "common/log.h"
#include "common/units.h"

enum {
    ENV_COUNT = 256,
    DRAWN_STEPS = 1021, /* Actions are drawn beforehand, and used again after so many steps. */
};

static float *draw_actions(const struct action_space *space)
{
    struct tg_rng rng = tg_rng_seeded(1);
    size_t count = (size_t)DRAWN_STEPS * ENV_COUNT;
    float *actions = tg_calloc(count, sizeof *actions);
    for (size_t i = 0; i < count; i++)
        actions[i] = space->kind == ACTION_DISCRETE
                         ? (float)tg_rng_below(&rng, (uint32_t)space->size)
                         : (float)tg_rng_uniform(&rng, *space->low, *space->high);
    return actions;
}

static double steps_per_s(const struct env_type *type, int64_t rounds)
{
    struct tg_error unused; /* A built-in task cannot fail. */
    struct env *env = type->ops->create(type, ENV_COUNT, 1, &unused);
    struct env_results results;
    env_results_init(&results, &type->spec, ENV_COUNT);
    float *actions = draw_actions(&type->spec.actions);

    double start_s = tg_cpu_s();
    type->ops->reset(env, results.next, &unused);
    for (int64_t round = 0; round < rounds; round++)
        type->ops->step(env, actions + round % DRAWN_STEPS * ENV_COUNT, &results, &unused);
    double cpu_s = tg_cpu_s() - start_s;

    free(actions);
    env_results_fini(&results);
    type->ops->destroy(env);
    return (double)rounds * ENV_COUNT / cpu_s;
}

int main(int argc, char **argv)
{
    struct tg_error err = {.message = "usage: time-envs ENV STEPS"};
    const struct env_type *type = argc == 3 ? env_find(argv[1]) : NULL;
    int64_t steps;
    if (!type || tg_parse_integer(argv[2], ENV_COUNT, INT64_MAX, &steps, &err) < 0) {
        tg_complain("%s", err.message);
        return EXIT_FAILURE;
    }
    printf("{\"steps_per_s\": %.0f}\n", steps_per_s(type, steps / ENV_COUNT));
    return EXIT_SUCCESS;
}
