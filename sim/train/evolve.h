/* evolve.h - training by evolution strategies (Salimans et al., 2017).
 *
 * The weights plus some noise, and minus it, play the same episode; the difference in their losses
 * says how far to follow that noise. Sharing the episode cancels most of its luck, and no decision
 * has to be credited with an outcome that comes days later. */
#pragma once

#include "sim/train/episode.h"
#include "sim/train/rival.h"

struct evolution {
    const struct source *sources; /* they take turns */
    size_t source_count;
    uint64_t seed;
    uint32_t updates;
    double rate;  /* of learning, at the start; it falls to zero */
    double cpu_s; /* INFINITY, or a limit, under which the result depends on the machine */
    void (*on_update)(uint32_t done, uint32_t updates); /* may be NULL */
};

/* Improves the weights, and returns how many updates it made. */
uint32_t evolve(const struct evolution *evolution, union rl_weights *weights);

/* Geometric means, over episodes, of a policy's figures over another's. Below 1 is better. */
struct ratios {
    double completion;
    double slowdown;
    double p99_wait;
};

/* On episodes that training never draws, whatever its seed. */
struct ratios compare_on(const struct source *source, uint32_t episodes,
                         const union rl_weights *weights, const struct rival *rival);
