/* q_model.h - the values of actions, as HDQL learns them: a readout for each, M, and a copy that
 * lags, T. The learner keeps the environment and the replay, so a model may live on a device. */
#pragma once

#include "agents/devices/fpga/board_spec.h"
#include "agents/rl/hd/encoder.h"
#include "agents/rl/replay.h"

struct q_settings {
    const struct hd_encoder *encoder; /* outlives the model */
    size_t action_count;
    float rate;
    float gamma;
};

/* An implementation embeds this. Inputs are observations divided by their scales. */
struct q_model {
    const struct q_model_ops *ops;
    double cycles_per_update; /* as of read(): all that a board's core did, or else 0 */
};

struct q_model_ops {
    /* The action of the highest value under M; the first of equals. */
    int (*choose)(struct q_model *model, const float *input, size_t *action, struct tg_error *err);
    /* Moves M toward each transition's reward and discounted best value under T, in order. */
    int (*learn)(struct q_model *model, const struct experience *experiences, size_t count,
                 struct tg_error *err);
    /* Copies M to T. */
    int (*refresh)(struct q_model *model, struct tg_error *err);

    /* M and T, as readouts that hd_read() takes. Writing back what was read loses nothing. */
    int (*read)(struct q_model *model, float *current, float *target, struct tg_error *err);
    int (*write)(struct q_model *model, const float *current, const float *target,
                 struct tg_error *err);

    void (*destroy)(struct q_model *model);
};

struct q_model *q_float_create(const struct q_settings *settings);

/* Refuses what the integer model, or the core of a board, cannot hold. */
int q_integer_check(const struct env_spec *spec, const struct hypers *hypers, bool on_board,
                    struct tg_error *err);

/* On the CPU if `board` is NULL. With a board, any call may fail with ENODEV. */
struct q_model *q_integer_create(const struct q_settings *settings, const struct board_spec *board,
                                 struct tg_error *err);
