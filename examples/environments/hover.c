/* An environment as a C plug-in: a lift that must hover at a height that changes each episode.
 *
 *     cc -O2 -shared -fPIC -o hover.so hover.c
 *     triga train hover.so --algo ppo
 */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <triga/env.h>

enum {
    OBSERVATION_SIZE = 2,
    EPISODE_STEPS = 100
};

static const float gravity = 9.8F;
static const float tick_s = 0.05F;

struct lift {
    uint64_t random;
    uint64_t steps;
    float offset; /* metres above the target */
    float speed;
};

struct batch {
    size_t count;
    struct lift lifts[];
};

static int describe(const char *arguments, struct triga_env_description *description,
                    struct triga_env_error *error)
{
    static const float scales[OBSERVATION_SIZE] = {5, 5};
    static const float least_thrust = 0;
    static const float most_thrust = 25;
    if (*arguments) {
        snprintf(error->message, sizeof error->message, "it takes no --env-args");
        return -1;
    }
    description->observation_size = OBSERVATION_SIZE;
    description->observation_scales = scales;
    description->action_size = 1;
    description->action_low = &least_thrust;
    description->action_high = &most_thrust;
    description->goal = 75;
    description->steps = 200000;
    return 0;
}

static void *create(const char *arguments, size_t count, uint64_t seed,
                    struct triga_env_error *error)
{
    (void)arguments;
    struct batch *batch = calloc(1, sizeof *batch + count * sizeof(struct lift));
    if (!batch) {
        snprintf(error->message, sizeof error->message, "out of memory");
        return NULL;
    }
    batch->count = count;
    for (size_t i = 0; i < count; i++)
        batch->lifts[i].random = seed + i;
    return batch;
}

static void observe(const struct lift *lift, float *observation)
{
    observation[0] = lift->offset;
    observation[1] = lift->speed;
}

static void restart(struct lift *lift)
{
    lift->random = lift->random * 6364136223846793005U + 1442695040888963407U;
    lift->offset = (float)(lift->random >> 40) * 0x1p-24F * 10 - 5;
    lift->speed = 0;
    lift->steps = 0;
}

static int reset(void *state, float *observations, struct triga_env_error *error)
{
    (void)error;
    struct batch *batch = state;
    for (size_t i = 0; i < batch->count; i++) {
        restart(&batch->lifts[i]);
        observe(&batch->lifts[i], observations + i * OBSERVATION_SIZE);
    }
    return 0;
}

static int step(void *state, const float *actions, const struct triga_env_results *results,
                struct triga_env_error *error)
{
    (void)error;
    struct batch *batch = state;
    for (size_t i = 0; i < batch->count; i++) {
        struct lift *lift = &batch->lifts[i];
        lift->speed += tick_s * (actions[i] - gravity);
        lift->offset += tick_s * lift->speed;
        lift->steps++;

        observe(lift, results->reached + i * OBSERVATION_SIZE);
        results->rewards[i] = 1 / (1 + fabsf(lift->offset));
        results->terminated[i] = fabsf(lift->offset) > 10;
        results->truncated[i] = lift->steps == EPISODE_STEPS;
        if (results->terminated[i] || results->truncated[i])
            restart(lift);
        observe(lift, results->next + i * OBSERVATION_SIZE);
    }
    return 0;
}

static size_t save(void *state, void *saved, size_t capacity)
{
    const struct batch *batch = state;
    size_t size = batch->count * sizeof(struct lift);
    if (size <= capacity)
        memcpy(saved, batch->lifts, size);
    return size;
}

static int load(void *state, const void *saved, size_t size, struct triga_env_error *error)
{
    struct batch *batch = state;
    if (size != batch->count * sizeof(struct lift)) {
        snprintf(error->message, sizeof error->message, "the saved state has another size");
        return -1;
    }
    memcpy(batch->lifts, saved, size);
    return 0;
}

const struct triga_env_table triga_env = {
    .version = TRIGA_ENV_VERSION,
    .describe = describe,
    .create = create,
    .reset = reset,
    .step = step,
    .save = save,
    .load = load,
    .destroy = free,
};
