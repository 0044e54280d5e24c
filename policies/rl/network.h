/* network.h - the dispatch network: what it is told of a move, and its two corrections to the
 * scores of `advantage`. One layer of rectified units lies beside a direct path. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Their order and meaning are part of the file format. inputs.c gives the formulae. */
enum rl_input {
    RL_CONSTANT,
    RL_LENGTH,
    RL_WIDTH,
    RL_TASKS,
    RL_WAITED,
    RL_SPREAD,
    RL_UNKNOWN,
    RL_HANDICAP,
    RL_ELSEWHERE,
    RL_NO_CHOICE,
    RL_UNTRIED,
    RL_BEST_UNTRIED,
    RL_CLAIMED,
    RL_CLASS_SHARE,
    RL_LEFT_IDLE,
    RL_LEFT_IDLE_SHARE,
    RL_NEXT_RELEASE,
    RL_CLASS_HANDICAP,
    RL_IDLE_SHARE,
    RL_QUEUED,
    RL_QUEUED_AHEAD,
    RL_ARRIVING,
    RL_INPUTS,
};

enum {
    RL_SCORES = 2,
    RL_HIDDEN = 14,
    RL_ROW = RL_SCORES + RL_HIDDEN,
    RL_WEIGHTS = RL_INPUTS * RL_ROW + RL_SCORES * RL_HIDDEN,
};

union rl_weights {
    struct {
        float input[RL_INPUTS][RL_ROW]; /* to the rank, the gate, then each hidden unit */
        float output[RL_SCORES][RL_HIDDEN];
    };
    float all[RL_WEIGHTS];
};

struct rl_scores {
    float rank;
    float gate;
};

/* Random hidden units that reach no score, so the policy is the rule. */
union rl_weights rl_weights_untrained(uint64_t seed);

struct rl_scores rl_evaluate(const union rl_weights *weights, const float inputs[RL_INPUTS]);

const char *rl_input_name(enum rl_input input);

struct rl_importance {
    const char *name;    /* a word, such as "left_idle" */
    const char *meaning; /* a phrase for people */
    double share;        /* they add up to 1, or are all 0 for an untrained network */
};

enum {
    RL_IMPORTANCES = RL_INPUTS - 1
};

/* How far the scores move when each input is drawn again from its usual range, greatest first. */
void rl_importances(const union rl_weights *weights, struct rl_importance list[RL_IMPORTANCES]);
