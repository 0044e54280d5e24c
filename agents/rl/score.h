/* score.h - how far training has come: the steps taken, and the returns of the latest episodes.
 * A zeroed score is a fresh one. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "agents/rl/checkpoint.h"

enum {
    SCORE_WINDOW = 100
};

/* Greedy episodes, played apart from training. */
struct trial {
    uint64_t episodes;
    double mean_return;
};

struct score {
    uint64_t steps;
    uint64_t episodes;
    double latest[SCORE_WINDOW]; /* a ring */
    double latest_sum;

    /* Of the policy, by a learner that keeps its best. Once there is one, it stands for the ring.
     */
    struct trial trial;
};

void score_add_episode(struct score *score, double episode_return);
void score_checkpoint(struct score *score, struct checkpoint *checkpoint);

/* Over the window, or as much of it as is filled; NAN before the first episode ends. */
double score_mean(const struct score *score);

/* True if the window is full and its mean is at least the threshold. Never for NAN. */
bool score_reaches(const struct score *score, double threshold);
