/* HDQL's model in integers, on the CPU or on a board's core. This file turns real numbers into the
 * formats of integer.h and back, alike for both, so they learn the same bits. */
#include <errno.h>

#include "agents/rl/hd/core.h"
#include "agents/rl/hd/q_model.h"
#include "common/macros.h"

static const double one = 1 << INTEGER_FRACTION;

/* Weights saturate at 8 turns, which is then five deviations. */
static const double most_sigma = 10;

struct q_integer {
    struct q_model model;
    struct integer_model integer; /* With a core, its readouts are only as of the last fetch. */
    struct hdql_core *core;       /* NULL on the CPU */
    size_t input_size;
    double value_unit;
    int16_t *before;
    int16_t *after;
};

static struct q_integer *q_of(struct q_model *model)
{
    return TG_CONTAINER(model, struct q_integer, model);
}

/* The nearest signed number of that many bits. NaN becomes the least. */
static int32_t quantise(double number, int bits)
{
    double limit = (double)(INT64_C(1) << (bits - 1));
    return (int32_t)rint(number > -limit ? TG_MIN(number, limit - 1) : -limit);
}

static const int16_t *quantise_state(const struct q_integer *q, const float *input, int16_t *state)
{
    for (size_t i = 0; i < q->input_size; i++)
        state[i] = (int16_t)quantise(input[i] * one, 16);
    return state;
}

static int fetch(struct q_integer *q, struct tg_error *err)
{
    if (hdql_core_fetch(q->core, err) < 0)
        return -1;
    struct hdql_counts counts = hdql_core_counts(q->core);
    if (counts.updates > 0)
        q->model.cycles_per_update = (double)counts.cycles / (double)counts.updates;
    return 0;
}

static int choose(struct q_model *model, const float *input, size_t *action, struct tg_error *err)
{
    struct q_integer *q = q_of(model);
    const int16_t *state = quantise_state(q, input, q->before);
    struct integer_choice choice;
    if (!q->core)
        choice = integer_choose(&q->integer, state);
    else if (hdql_core_choose(q->core, state, &choice, err) < 0)
        return -1;
    *action = choice.action;
    return 0;
}

static int learn(struct q_model *model, const struct experience *experiences, size_t count,
                 struct tg_error *err)
{
    struct q_integer *q = q_of(model);
    for (const struct experience *each = experiences; each < experiences + count; each++) {
        struct integer_transition transition = {
            .before = quantise_state(q, each->before, q->before),
            .after = quantise_state(q, each->after, q->after),
            .action = each->action,
            .reward = quantise(each->reward * q->value_unit, 32),
            .terminated = each->terminated,
        };
        if (!q->core)
            integer_learn(&q->integer, &transition);
        else if (hdql_core_learn(q->core, &transition, err) < 0)
            return -1;
    }
    return 0;
}

static int refresh(struct q_model *model, struct tg_error *err)
{
    struct q_integer *q = q_of(model);
    if (q->core)
        return hdql_core_refresh(q->core, err);
    integer_refresh(&q->integer);
    return 0;
}

/* A float readout has all its cosines and then its sines, where an integer one pairs them. */
static size_t float_index(const struct integer_settings *settings, size_t index)
{
    size_t dimensions = settings->chunks * INTEGER_LANES;
    size_t within = index % (2 * dimensions);
    return index - within + within % 2 * dimensions + within / 2;
}

/* This is exact, since an element has no more digits than a float. */
static void to_floats(const struct integer_settings *settings, const int32_t *from, float *to)
{
    for (size_t i = 0; i < integer_readout_count(settings); i++)
        to[float_index(settings, i)] = (float)(from[i] / one);
}

static void from_floats(const struct integer_settings *settings, const float *from, int32_t *to)
{
    for (size_t i = 0; i < integer_readout_count(settings); i++)
        to[i] = quantise(from[float_index(settings, i)] * one, INTEGER_VALUE_BITS);
}

static int read_readouts(struct q_model *model, float *current, float *target, struct tg_error *err)
{
    struct q_integer *q = q_of(model);
    if (q->core && fetch(q, err) < 0)
        return -1;
    to_floats(&q->integer.settings, q->integer.current, current);
    to_floats(&q->integer.settings, q->integer.target, target);
    return 0;
}

static int write_readouts(struct q_model *model, const float *current, const float *target,
                          struct tg_error *err)
{
    struct q_integer *q = q_of(model);
    from_floats(&q->integer.settings, current, q->integer.current);
    from_floats(&q->integer.settings, target, q->integer.target);
    return q->core ? hdql_core_send(q->core, err) : 0;
}

static void destroy(struct q_model *model)
{
    struct q_integer *q = q_of(model);
    hdql_core_close(q->core);
    integer_fini(&q->integer);
    free(q->before);
    free(q->after);
    free(q);
}

static const struct q_model_ops ops = {
    .choose = choose,
    .learn = learn,
    .refresh = refresh,
    .read = read_readouts,
    .write = write_readouts,
    .destroy = destroy,
};

static struct integer_settings sizes_of(size_t dimensions, size_t input_size, size_t action_count)
{
    return (struct integer_settings){
        .chunks = dimensions / INTEGER_LANES,
        .groups = (input_size + INTEGER_GROUP_INPUTS - 1) / INTEGER_GROUP_INPUTS,
        .actions = action_count,
    };
}

int q_integer_check(const struct env_spec *spec, const struct hypers *hypers, bool on_board,
                    struct tg_error *err)
{
    if (hypers_real(hypers, HYPER_SIGMA) > most_sigma)
        return tg_fail(err, EINVAL, "the integer model takes a --sigma of at most %g", most_sigma);
    struct integer_settings sizes = sizes_of(hypers_whole(hypers, HYPER_DIMENSIONS),
                                             spec->observation_size, spec->actions.size);
    return on_board ? hdql_core_check(&sizes, err) : 0;
}

/* A value should be a dot product divided by D and by the features' amplitude. It is divided by a
 * power of two instead, and the rest of the factor goes into its unit and the rate. */
static void init_model(struct q_integer *q, const struct q_settings *real)
{
    const double ratio_one = 1 << INTEGER_RATIO_FRACTION;
    size_t dimensions = real->encoder->dimensions;
    struct integer_settings settings = sizes_of(dimensions, q->input_size, real->action_count);
    settings.shift = (unsigned)(ilogb((double)dimensions) + INTEGER_FEATURE_SHIFT);
    q->value_unit = ldexp(one * INTEGER_AMPLITUDE * (double)dimensions, -(int)settings.shift);

    double gain_unit = one * (1 << INTEGER_FEATURE_SHIFT) / INTEGER_AMPLITUDE;
    settings.discount = (uint32_t)rint(real->gamma * ratio_one);
    settings.rate = (uint32_t)rint(real->rate * ratio_one * gain_unit / q->value_unit);
    integer_init(&q->integer, &settings);
}

static void quantise_weights(struct integer_model *model, const struct hd_encoder *encoder)
{
    for (size_t input = 0; input < encoder->input_size; input++) {
        const float *radians = encoder->weights + input * encoder->dimensions;
        for (size_t d = 0; d < encoder->dimensions; d++) {
            size_t row = d / INTEGER_LANES * model->settings.groups + input / INTEGER_GROUP_INPUTS;
            size_t word = row * INTEGER_LANES + d % INTEGER_LANES;
            model->weights[word * INTEGER_GROUP_INPUTS + input % INTEGER_GROUP_INPUTS] =
                (int16_t)quantise(radians[d] / (2 * M_PI) * one, 16);
        }
    }
}

struct q_model *q_integer_create(const struct q_settings *settings, const struct board_spec *board,
                                 struct tg_error *err)
{
    struct q_integer *q = TG_NEW(struct q_integer);
    q->model.ops = &ops;
    q->input_size = settings->encoder->input_size;
    init_model(q, settings);
    quantise_weights(&q->integer, settings->encoder);
    q->before = tg_calloc(q->integer.settings.groups, sizeof(int16_t[INTEGER_GROUP_INPUTS]));
    q->after = tg_calloc(q->integer.settings.groups, sizeof(int16_t[INTEGER_GROUP_INPUTS]));

    q->core = board ? hdql_core_open(board, &q->integer, err) : NULL;
    if (board && !q->core) {
        destroy(&q->model);
        return NULL;
    }
    return &q->model;
}
