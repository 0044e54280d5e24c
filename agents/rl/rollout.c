#include "agents/rl/rollout.h"

#include <assert.h>
#include <errno.h>
#include <string.h>

#include "agents/rl/distribution.h"

void rollout_init(struct rollout *rollout, const struct env_spec *spec, size_t env_count,
                  size_t steps)
{
    size_t capacity = env_count * steps;
    *rollout = (struct rollout){
        .env_count = env_count,
        .capacity = capacity,
        .transitions = tg_calloc(capacity, sizeof(struct transition)),
        .inputs = tg_calloc(capacity * spec->observation_size, sizeof(float)),
        .reached_inputs = tg_calloc(capacity * spec->observation_size, sizeof(float)),
        .draws = tg_calloc(capacity * action_width(&spec->actions), sizeof(float)),
        .values = tg_calloc(capacity, sizeof(float)),
        .cut_values = tg_calloc(capacity, sizeof(float)),
        .advantages = tg_calloc(capacity, sizeof(float)),
        .order = tg_calloc(capacity, sizeof(uint32_t)),
    };
}

void rollout_fini(struct rollout *rollout)
{
    free(rollout->transitions);
    free(rollout->inputs);
    free(rollout->reached_inputs);
    free(rollout->draws);
    free(rollout->values);
    free(rollout->cut_values);
    free(rollout->advantages);
    free(rollout->order);
}

void rollout_checkpoint(struct rollout *rollout, const struct env_spec *spec,
                        struct checkpoint *checkpoint)
{
    static_assert(sizeof(struct transition) == 12, "checkpoints hold transitions as they lie");
    uint64_t count = rollout->count;
    CHECKPOINT_VALUE(checkpoint, "rollout", "count", &count);
    if (count > rollout->capacity || count % rollout->env_count != 0) {
        tg_error_set(&checkpoint->failure, EINVAL, "its rollout has another size");
        return;
    }
    rollout->count = (size_t)count;

    size_t input_count = rollout->count * spec->observation_size;
    checkpoint_field(checkpoint, "rollout", "transitions", rollout->transitions,
                     rollout->count * sizeof *rollout->transitions);
    checkpoint_floats(checkpoint, "rollout", "inputs", rollout->inputs, input_count);
    checkpoint_floats(checkpoint, "rollout", "reached_inputs", rollout->reached_inputs,
                      input_count);
    checkpoint_floats(checkpoint, "rollout", "draws", rollout->draws,
                      rollout->count * action_width(&spec->actions));
}

void rollout_record(struct rollout *rollout, const struct actor *actor)
{
    const struct action_space *space = &actor->policy->spec.actions;
    size_t input_width = actor->policy->spec.observation_size;
    size_t draw_width = action_width(space);
    size_t first = rollout->count;
    size_t count = rollout->env_count;
    assert(count == actor->env->count && first + count <= rollout->capacity);

    memcpy(rollout->inputs + first * input_width, actor->inputs,
           count * input_width * sizeof(float));
    memcpy(rollout->draws + first * draw_width, actor->draws, count * draw_width * sizeof(float));
    policy_inputs(actor->policy, actor->results.reached, count,
                  rollout->reached_inputs + first * input_width);

    for (size_t i = 0; i < count; i++) {
        const float *outputs = actor->outputs + i * distribution_output_count(space);
        const float *draw = actor->draws + i * draw_width;
        rollout->transitions[first + i] = (struct transition){
            .log_probability =
                distribution_for(space)->log_probability(outputs, space->size, draw, NULL),
            .reward = actor->results.rewards[i],
            .terminated = actor->results.terminated[i],
            .truncated = actor->results.truncated[i],
        };
    }
    rollout->count += count;
}

int rollout_collect(struct rollout *rollout, struct actor *actor, size_t steps, struct tg_rng *rng,
                    struct tg_error *err)
{
    for (size_t step = 0; step < steps; step++) {
        if (actor_step(actor, rng, err) < 0)
            return -1;
        rollout_record(rollout, actor);
    }
    return 0;
}

/* The inside-out Fisher-Yates shuffle. */
void shuffle_indices(uint32_t *order, size_t count, struct tg_rng *rng)
{
    for (uint32_t i = 0; i < count; i++) {
        uint32_t other = tg_rng_below(rng, i + 1);
        order[i] = order[other];
        order[other] = i;
    }
}

void rollout_shuffle(struct rollout *rollout, struct tg_rng *rng)
{
    shuffle_indices(rollout->order, rollout->count, rng);
}

bool rollout_is_cut_at(const struct rollout *rollout, size_t index)
{
    const struct transition *transition = &rollout->transitions[index];
    return !transition->terminated &&
           (transition->truncated || index + rollout->env_count >= rollout->count);
}

void rollout_estimate_advantages(struct rollout *rollout, float gamma, float lambda)
{
    for (size_t i = rollout->count; i-- > 0;) {
        const struct transition *transition = &rollout->transitions[i];
        size_t next = i + rollout->env_count;
        float future = 0;
        if (rollout_is_cut_at(rollout, i))
            future = rollout->cut_values[i];
        else if (!transition->terminated)
            future = rollout->values[next] + lambda * rollout->advantages[next];
        rollout->advantages[i] =
            (1 - gamma) * transition->reward + gamma * future - rollout->values[i];
    }
}
