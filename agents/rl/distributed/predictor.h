/* predictor.h - rank 0 runs the policy for its actors, on their requests as one batch (GA3C,
 * Babaeizadeh et al., 2017; GUNREAL, Coppens et al., 2018).
 *
 * A request is the network's inputs for each of an actor's environments, and its answer is the
 * outputs. An actor has one request at a time. */
#pragma once

#include "agents/rl/distributed/team.h"
#include "agents/rl/network.h"

struct predictor;

/* Borrows the team and the network. A batch is at most `capacity` requests. */
struct predictor *predictor_create(struct team *team, const struct network *network,
                                   size_t env_count, size_t capacity);
void predictor_destroy(struct predictor *predictor); /* Accepts NULL. */

/* Queues a request, and answers the batch if that fills it. */
int predictor_take(struct predictor *predictor, uint32_t rank, struct wire request,
                   struct tg_error *err);

/* Answers whatever is queued. */
void predictor_flush(struct predictor *predictor);

/* Drops a rank's request, whose answer would reach the member that has taken its place. */
void predictor_forget(struct predictor *predictor, uint32_t rank);

/* The actor's side: as network_forward() on a network of that shape. */
int predictor_ask(struct team *team, const struct network_shape *shape, const float *inputs,
                  size_t count, float *outputs, struct tg_error *err);
