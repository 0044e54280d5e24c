/* champion.h - the best readouts that a run has had.
 *
 * Hyperdimensional learning can get worse as well as better. So now and then the readouts play
 * greedy episodes, and those that did best are the run's policy and give its score. */
#pragma once

#include "agents/rl/hd/encoder.h"
#include "agents/rl/learner.h"

struct champion {
    struct policy *policy;
    struct score *score;
    const struct hd_encoder *encoder;
    const struct env_type *env;
    uint64_t seed;
    uint64_t interval; /* steps between trials */
    uint64_t max_steps;
};

/* Borrows the encoder. Set `score` before the first trial. */
void champion_init(struct champion *champion, const struct hd_encoder *encoder,
                   const struct learner_plan *plan);
void champion_fini(struct champion *champion);

/* After an advance of `stride` steps. Any that would end the run is tried too. */
bool champion_trial_is_due(const struct champion *champion, uint64_t stride, double goal);

/* The readouts become the policy if they play better than it did, and on a tie. */
int champion_challenge(struct champion *champion, const float *readouts, double goal,
                       struct tg_error *err);

void champion_checkpoint(struct champion *champion, struct checkpoint *checkpoint);
