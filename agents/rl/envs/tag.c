#include "agents/rl/envs/tag.h"

#include <assert.h>
#include <errno.h>
#include <string.h>

#include "common/alloc.h"

static_assert(sizeof(struct tag_world) == 1552, "checkpoints hold worlds as they lie");

struct tag_batch {
    struct env env;
    struct tag_world *worlds;
    size_t world_count;
};

static struct tag_batch *batch_of(struct env *env)
{
    return TG_CONTAINER(env, struct tag_batch, env);
}

static struct env *create(const struct env_type *type, size_t count, uint64_t seed,
                          struct tg_error *err TG_UNUSED)
{
    struct tag_batch *batch = TG_NEW(struct tag_batch);
    batch->env = (struct env){.type = type, .count = count};
    batch->world_count = (count + TAG_TAGGERS - 1) / TAG_TAGGERS;
    batch->worlds = tg_calloc(batch->world_count, sizeof *batch->worlds);
    struct tg_rng rng = tg_rng_seeded(seed);
    for (size_t i = 0; i < batch->world_count; i++) {
        batch->worlds[i].seed = tg_rng_next(&rng);
        batch->worlds[i].taggers_in_play =
            (int32_t)TG_MIN(count - i * TAG_TAGGERS, (size_t)TAG_TAGGERS);
    }
    return &batch->env;
}

static void destroy(struct env *env)
{
    struct tag_batch *batch = batch_of(env);
    free(batch->worlds);
    free(batch);
}

static void observe(const struct tag_world *world, float *observations)
{
    for (int tagger = 0; tagger < world->taggers_in_play; tagger++) {
        tag_observe(world, tagger, observations);
        observations += TAG_OBSERVATION_SIZE;
    }
}

static void restart(struct tag_world *world, float *observations)
{
    for (int agent = 0; agent < TAG_AGENTS; agent++)
        tag_scatter(world, agent);
    observe(world, observations);
}

static int reset(struct env *env, float *observations, struct tg_error *err TG_UNUSED)
{
    struct tag_batch *batch = batch_of(env);
    for (size_t i = 0; i < batch->world_count; i++) {
        batch->worlds[i].clock = 0;
        restart(&batch->worlds[i], observations + i * TAG_TAGGERS * TAG_OBSERVATION_SIZE);
    }
    return 0;
}

/* `first` is the row of the world's first tagger. */
static void step_world(struct tag_world *world, size_t first, const float *actions,
                       const struct env_results *results)
{
    for (int tagger = 0; tagger < world->taggers_in_play; tagger++)
        tag_chase(world, tagger, (int)actions[first + tagger]);
    tag_tick(world);
    for (int runner = TAG_TAGGERS; runner < TAG_AGENTS; runner++)
        tag_flee(world, runner);

    for (int tagger = 0; tagger < world->taggers_in_play; tagger++) {
        results->rewards[first + tagger] = (float)tag_reward(world, tagger);
        results->terminated[first + tagger] = false;
        results->truncated[first + tagger] = tag_is_over(world);
    }
    float *reached = results->reached + first * TAG_OBSERVATION_SIZE;
    float *next = results->next + first * TAG_OBSERVATION_SIZE;
    observe(world, reached);
    if (tag_is_over(world))
        restart(world, next);
    else
        memcpy(next, reached, sizeof(float[TAG_OBSERVATION_SIZE]) * world->taggers_in_play);
}

static int step(struct env *env, const float *actions, const struct env_results *results,
                struct tg_error *err TG_UNUSED)
{
    struct tag_batch *batch = batch_of(env);
    for (size_t i = 0; i < batch->world_count; i++)
        step_world(&batch->worlds[i], i * TAG_TAGGERS, actions, results);
    return 0;
}

static int save(struct env *env, struct tg_buffer *state, struct tg_error *err TG_UNUSED)
{
    struct tag_batch *batch = batch_of(env);
    tg_buffer_append(state, batch->worlds, batch->world_count * sizeof *batch->worlds);
    return 0;
}

static int load(struct env *env, const struct tg_buffer *state, struct tg_error *err)
{
    struct tag_batch *batch = batch_of(env);
    if (state->size != batch->world_count * sizeof *batch->worlds)
        return tg_fail(err, EINVAL, "it holds another number of environments");
    for (size_t i = 0; i < batch->world_count; i++) {
        struct tag_world world;
        memcpy(&world, state->data + i * sizeof world, sizeof world);
        if (world.taggers_in_play != batch->worlds[i].taggers_in_play)
            return tg_fail(err, EINVAL, "it holds another number of taggers");
        batch->worlds[i] = world;
    }
    return 0;
}

static const struct env_ops ops = {
    .create = create,
    .reset = reset,
    .step = step,
    .save = save,
    .load = load,
    .destroy = destroy,
};

static const float scales[TAG_OBSERVATION_SIZE] = {2, 2, 4, 4, 4, 4, 20, 20};

const struct env_type tag_env = {
    .spec.name = "Tag-v0",
    .spec.observation_size = TG_COUNT(scales),
    .spec.observation_scales = scales,
    .spec.actions = {ACTION_DISCRETE, .size = TAG_MOVE_COUNT},
    .spec.agents = TAG_TAGGERS,
    .spec.solved_return = 12,
    .spec.default_steps = 1000000,
    .ops = &ops,
};
