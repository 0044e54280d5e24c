#include "agents/rl/hd/integer.h"

#include <math.h>
#include <string.h>

#include "agents/rl/vectorised.h"
#include "common/alloc.h"
#include "common/macros.h"

enum {
    /* An angle has twice the fraction of its factors, and the top 8 bits of that pick an entry. */
    ENTRY_SHIFT = 2 * INTEGER_FRACTION - 8,
    QUARTER_TURN = INTEGER_SINES / 4,
};

static size_t feature_count(const struct integer_settings *settings)
{
    return settings->chunks * INTEGER_LANES * 2;
}

size_t integer_weight_count(const struct integer_settings *settings)
{
    return settings->chunks * settings->groups * INTEGER_LANES * INTEGER_GROUP_INPUTS;
}

size_t integer_readout_count(const struct integer_settings *settings)
{
    return settings->actions * feature_count(settings);
}

void integer_init(struct integer_model *model, const struct integer_settings *settings)
{
    *model = (struct integer_model){
        .settings = *settings,
        .weights = tg_calloc(integer_weight_count(settings), sizeof(int16_t)),
        .current = tg_calloc(integer_readout_count(settings), sizeof(int32_t)),
        .target = tg_calloc(integer_readout_count(settings), sizeof(int32_t)),
        .features = tg_calloc(feature_count(settings), sizeof(int8_t)),
    };

    /* No entry comes near a tie, so every library of mathematics gives the same table. */
    for (int i = 0; i < INTEGER_SINES; i++)
        model->sines[i] = (int8_t)lround(INTEGER_AMPLITUDE * sin(2 * M_PI * i / INTEGER_SINES));
}

void integer_fini(struct integer_model *model)
{
    free(model->weights);
    free(model->current);
    free(model->target);
    free(model->features);
}

static int32_t saturate(int64_t number, int bits)
{
    int64_t limit = INT64_C(1) << (bits - 1);
    return (int32_t)TG_CLAMP(number, -limit, limit - 1);
}

/* Halves round up. */
static int64_t scale(int32_t number, uint32_t ratio)
{
    return ((int64_t)number * ratio + (1 << (INTEGER_RATIO_FRACTION - 1))) >>
           INTEGER_RATIO_FRACTION;
}

/* Angles are in turns, so their sums are meant to wrap. */
VECTORISED static void encode(struct integer_model *model, const int16_t *state)
{
    const int16_t *weight = model->weights;
    int8_t *feature = model->features;
    for (size_t chunk = 0; chunk < model->settings.chunks; chunk++) {
        uint32_t angles[INTEGER_LANES] = {0};
        for (size_t group = 0; group < model->settings.groups; group++) {
            const int16_t *inputs = state + group * INTEGER_GROUP_INPUTS;
            for (size_t lane = 0; lane < INTEGER_LANES; lane++)
                for (size_t i = 0; i < INTEGER_GROUP_INPUTS; i++)
                    angles[lane] += (uint32_t)(*weight++ * inputs[i]);
        }
        for (size_t lane = 0; lane < INTEGER_LANES; lane++) {
            uint32_t entry = (angles[lane] + (1U << (ENTRY_SHIFT - 1))) >> ENTRY_SHIFT;
            *feature++ = model->sines[(entry + QUARTER_TURN) % INTEGER_SINES];
            *feature++ = model->sines[entry % INTEGER_SINES];
        }
    }
}

/* Of the state that was encoded last. */
VECTORISED static int32_t value_of(const struct integer_model *model, const int32_t *readouts,
                                   size_t action)
{
    size_t count = feature_count(&model->settings);
    const int32_t *readout = readouts + action * count;
    int64_t total = 0;
    for (size_t i = 0; i < count; i++)
        total += (int64_t)readout[i] * model->features[i];
    return saturate(total >> model->settings.shift, INTEGER_VALUE_BITS);
}

/* The gain's width keeps each product within 32 bits. */
VECTORISED static void update(struct integer_model *model, size_t action, int32_t gain)
{
    const int32_t limit = 1 << (INTEGER_VALUE_BITS - 1);
    const int32_t half = 1 << (INTEGER_FEATURE_SHIFT - 1);
    size_t count = feature_count(&model->settings);
    int32_t *restrict readout = model->current + action * count;
    const int8_t *features = model->features;
    for (size_t i = 0; i < count; i++) {
        int32_t moved = readout[i] + ((gain * features[i] + half) >> INTEGER_FEATURE_SHIFT);
        readout[i] = TG_CLAMP(moved, -limit, limit - 1);
    }
}

static struct integer_choice best_under(struct integer_model *model, const int32_t *readouts,
                                        const int16_t *state)
{
    encode(model, state);
    struct integer_choice best = {0, value_of(model, readouts, 0)};
    for (uint32_t action = 1; action < model->settings.actions; action++) {
        int32_t value = value_of(model, readouts, action);
        if (value > best.value)
            best = (struct integer_choice){action, value};
    }
    return best;
}

struct integer_choice integer_choose(struct integer_model *model, const int16_t *state)
{
    return best_under(model, model->current, state);
}

void integer_learn(struct integer_model *model, const struct integer_transition *transition)
{
    const struct integer_settings *settings = &model->settings;
    int64_t wanted = transition->reward;
    if (!transition->terminated)
        wanted +=
            scale(best_under(model, model->target, transition->after).value, settings->discount);

    encode(model, transition->before);
    int32_t value = value_of(model, model->current, transition->action);
    int32_t error = saturate(wanted - value, INTEGER_VALUE_BITS);
    update(model, transition->action, saturate(scale(error, settings->rate), INTEGER_GAIN_BITS));
}

void integer_refresh(struct integer_model *model)
{
    memcpy(model->target, model->current,
           integer_readout_count(&model->settings) * sizeof(int32_t));
}
