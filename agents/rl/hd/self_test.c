#include "agents/rl/hd/self_test.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "agents/rl/hd/command.h"
#include "common/rng.h"

enum {
    MAX_INPUTS = HDQL_MAX_GROUPS * INTEGER_GROUP_INPUTS
};

struct comparison {
    struct tg_rng rng;
    struct integer_model expected;
    struct integer_model actual; /* the core's */
    struct hdql_core *core;
};

/* Signed, and of up to that many bits. */
static int32_t draw(struct tg_rng *rng, uint32_t bits)
{
    return (int32_t)tg_rng_next(rng) >> (32 - bits);
}

static int32_t draw_any_size(struct tg_rng *rng, uint32_t bits)
{
    return draw(rng, 1 + tg_rng_below(rng, bits));
}

static void fill(struct integer_model *model, uint64_t seed)
{
    struct tg_rng rng = tg_rng_seeded(seed);
    for (size_t i = 0; i < integer_weight_count(&model->settings); i++)
        model->weights[i] = (int16_t)draw(&rng, 16);
    for (size_t i = 0; i < integer_readout_count(&model->settings); i++) {
        model->current[i] = draw_any_size(&rng, INTEGER_VALUE_BITS);
        model->target[i] = draw_any_size(&rng, INTEGER_VALUE_BITS);
    }
}

static void draw_state(struct tg_rng *rng, int16_t state[MAX_INPUTS])
{
    for (size_t i = 0; i < MAX_INPUTS; i++)
        state[i] = (int16_t)draw_any_size(rng, 16);
}

static int choose(struct comparison *both, struct tg_error *err)
{
    int16_t state[MAX_INPUTS];
    draw_state(&both->rng, state);
    struct integer_choice expected = integer_choose(&both->expected, state);
    struct integer_choice actual;
    if (hdql_core_choose(both->core, state, &actual, err) < 0)
        return -1;
    if (actual.action != expected.action || actual.value != expected.value)
        return tg_fail(err, ENODEV,
                       "the FPGA's core chose action %" PRIu32 " of value %" PRId32
                       ", instead of %" PRIu32 " of value %" PRId32,
                       actual.action, actual.value, expected.action, expected.value);
    return 0;
}

static int learn(struct comparison *both, struct tg_error *err)
{
    int16_t before[MAX_INPUTS];
    int16_t after[MAX_INPUTS];
    draw_state(&both->rng, before);
    draw_state(&both->rng, after);
    struct integer_transition transition = {.before = before, .after = after};
    transition.action = tg_rng_below(&both->rng, (uint32_t)both->expected.settings.actions);
    transition.reward = draw_any_size(&both->rng, 32);
    transition.terminated = tg_rng_below(&both->rng, 3) == 0;
    integer_learn(&both->expected, &transition);
    return hdql_core_learn(both->core, &transition, err);
}

static int call_at_random(struct comparison *both, struct tg_error *err)
{
    uint32_t lot = tg_rng_below(&both->rng, 32);
    if (lot > 0)
        return lot < 6 ? choose(both, err) : learn(both, err);
    integer_refresh(&both->expected);
    return hdql_core_refresh(both->core, err);
}

static int exercise(struct comparison *both, size_t calls, struct tg_error *err)
{
    for (size_t i = 0; i < calls; i++)
        if (call_at_random(both, err) < 0)
            return -1;
    if (hdql_core_fetch(both->core, err) < 0)
        return -1;
    size_t bytes = integer_readout_count(&both->expected.settings) * sizeof(int32_t);
    if (memcmp(both->actual.current, both->expected.current, bytes) != 0 ||
        memcmp(both->actual.target, both->expected.target, bytes) != 0)
        return tg_fail(err, ENODEV, "the FPGA's core learned another model than it should have");
    return 0;
}

int hdql_compare(const struct board_spec *spec, const struct integer_settings *settings,
                 size_t calls, uint64_t seed, struct hdql_counts *counts, struct tg_error *err)
{
    struct comparison both = {.rng = tg_rng_seeded(~seed)};
    integer_init(&both.expected, settings);
    integer_init(&both.actual, settings);
    fill(&both.expected, seed);
    fill(&both.actual, seed);

    both.core = hdql_core_open(spec, &both.actual, err);
    int status = both.core ? exercise(&both, calls, err) : -1;
    if (status == 0)
        *counts = hdql_core_counts(both.core);
    hdql_core_close(both.core);
    integer_fini(&both.expected);
    integer_fini(&both.actual);
    return status;
}

int hdql_self_test(const struct board_spec *spec, uint64_t *cycles, struct tg_error *err)
{
    const struct integer_settings small = {
        .chunks = 3, .groups = 3, .actions = 3, .shift = 12, .discount = 60000, .rate = 7000};
    struct hdql_counts counts = {0};
    int status = hdql_compare(spec, &small, 48, 1, &counts, err);
    *cycles += counts.cycles;
    return status < 0 ? tg_fail_within(err, "self-test of " DESIGN_HDQL) : 0;
}
