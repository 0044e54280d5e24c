#include "agents/rl/envs/classic.h"

#include <errno.h>
#include <string.h>

#include "common/alloc.h"
#include "common/macros.h"

static struct classic_batch *batch_of(struct env *env)
{
    return TG_CONTAINER(env, struct classic_batch, env);
}

static struct env *create(const struct env_type *type, size_t count, uint64_t seed,
                          struct tg_error *err TG_UNUSED)
{
    struct classic_batch *batch = TG_NEW(struct classic_batch);
    batch->env = (struct env){.type = type, .count = count};
    batch->task = TG_CONTAINER(type, const struct classic_task, type);
    batch->episodes = tg_calloc(count, sizeof *batch->episodes);
    batch->rng = tg_rng_seeded(seed);
    return &batch->env;
}

static void destroy(struct env *env)
{
    struct classic_batch *batch = batch_of(env);
    free(batch->episodes);
    free(batch);
}

void classic_restart(struct classic_batch *batch, size_t index, float *observations)
{
    const struct classic_task *task = batch->task;
    struct classic_episode *episode = &batch->episodes[index];
    episode->steps = 0;
    task->start(episode->state, &batch->rng);
    task->observe(episode->state, observations + index * task->type.spec.observation_size);
}

static int reset(struct env *env, float *observations, struct tg_error *err TG_UNUSED)
{
    for (size_t i = 0; i < env->count; i++)
        classic_restart(batch_of(env), i, observations);
    return 0;
}

struct classic_outcome classic_advance(const struct classic_task *task,
                                       struct classic_episode *episode, double action)
{
    struct classic_outcome outcome = task->move(episode->state, action);
    episode->steps++;
    outcome.truncated = episode->steps >= task->step_limit;
    return outcome;
}

static int step(struct env *env, const float *actions, const struct env_results *results,
                struct tg_error *err TG_UNUSED)
{
    struct classic_batch *batch = batch_of(env);
    size_t width = env->type->spec.observation_size;

    for (size_t i = 0; i < env->count; i++) {
        struct classic_episode *episode = &batch->episodes[i];
        struct classic_outcome outcome = classic_advance(batch->task, episode, actions[i]);
        batch->task->observe(episode->state, results->reached + i * width);
        results->rewards[i] = (float)outcome.reward;
        results->terminated[i] = outcome.terminated;
        results->truncated[i] = outcome.truncated;
    }

    memcpy(results->next, results->reached, env->count * width * sizeof(float));
    for (size_t i = 0; i < env->count; i++) {
        if (results->terminated[i] || results->truncated[i])
            classic_restart(batch, i, results->next);
    }
    return 0;
}

static int save(struct env *env, struct tg_buffer *state, struct tg_error *err TG_UNUSED)
{
    struct classic_batch *batch = batch_of(env);
    tg_buffer_append(state, &batch->rng, sizeof batch->rng);
    for (size_t i = 0; i < env->count; i++)
        tg_buffer_append(state, &batch->episodes[i], CLASSIC_EPISODE_BYTES);
    return 0;
}

static int load(struct env *env, const struct tg_buffer *state, struct tg_error *err)
{
    struct classic_batch *batch = batch_of(env);
    if (state->size != sizeof batch->rng + env->count * CLASSIC_EPISODE_BYTES)
        return tg_fail(err, EINVAL, "it holds another number of environments");
    memcpy(&batch->rng, state->data, sizeof batch->rng);
    const char *episodes = state->data + sizeof batch->rng;
    for (size_t i = 0; i < env->count; i++)
        memcpy(&batch->episodes[i], episodes + i * CLASSIC_EPISODE_BYTES, CLASSIC_EPISODE_BYTES);
    return 0;
}

const struct env_ops classic_ops = {
    .create = create,
    .reset = reset,
    .step = step,
    .save = save,
    .load = load,
    .destroy = destroy,
};
