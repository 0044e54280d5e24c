/* errand.h - what passes between a leader and a follower. They take turns:
 *
 *     leader:   briefing  a seed, and the scales of the observations
 *     leader:   order     the weights that the scheme has the follower use, if any
 *     follower: delivery  CPU seconds spent acting, news of its score, and its work
 *     leader:   order ...
 *
 * Each function here that writes has its reader after it. */
#pragma once

#include "agents/rl/distributed/int8_network.h"
#include "agents/rl/distributed/scheme.h"

void errand_put_briefing(struct tg_buffer *out, uint64_t seed, const struct policy *policy);
uint64_t errand_get_briefing(struct wire *in, struct policy *policy);

void errand_put_order(struct tg_buffer *out, const struct scheme *scheme,
                      const struct ppo_model *model);
void errand_get_order(struct wire *in, const struct scheme *scheme, struct ppo_model *model,
                      struct int8_network *rounded);

/* An actor's work. The reader marks its last steps as cut, since what follows is another's. */
void errand_put_rollout(struct tg_buffer *out, const struct rollout *rollout,
                        const struct env_spec *spec);
void errand_append_rollout(struct rollout *queue, const struct ppo_model *model, struct wire *in);

/* A learner's work: how its weights now differ from those of the order. */
void errand_put_change(struct tg_buffer *out, const struct ppo_model *model, struct wire order);
void errand_add_change(float *sums, const struct ppo_model *model, struct wire *in);
