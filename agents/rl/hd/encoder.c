#include "agents/rl/hd/encoder.h"

#include <errno.h>

#include "agents/rl/distribution.h"
#include "agents/rl/matrix.h"
#include "agents/rl/vectorised.h"
#include "common/macros.h"

enum {
    MAX_WEIGHTS = 1 << 22
};

/* The distance between two scaled inputs grows as the root of their size, and sigma makes up for
 * that. A larger space is also visited more thinly, so each lesson has to reach further. */
void hd_encoder_set_defaults(const struct env_spec *spec, struct hypers *hypers)
{
    double fineness = spec->observation_size <= 4 ? 4 : 3;
    hypers_set(hypers, HYPER_DIMENSIONS, 512);
    hypers_set(hypers, HYPER_SIGMA, fineness / sqrt((double)spec->observation_size));
}

int hd_encoder_check(const struct env_spec *spec, const struct hypers *hypers, struct tg_error *err)
{
    size_t dimensions = hypers_whole(hypers, HYPER_DIMENSIONS);
    if (dimensions % HD_CHUNK != 0)
        return tg_fail(err, EINVAL, "--dimensions must be a multiple of %d", HD_CHUNK);
    if (dimensions * (spec->observation_size + 2 * spec->actions.size) > MAX_WEIGHTS)
        return tg_fail(err, EINVAL, "the model may have %d weights; lower --dimensions",
                       MAX_WEIGHTS);
    return 0;
}

void hd_encoder_init(struct hd_encoder *encoder, const struct env_spec *spec,
                     const struct hypers *hypers, struct tg_rng *rng)
{
    size_t dimensions = hypers_whole(hypers, HYPER_DIMENSIONS);
    *encoder = (struct hd_encoder){
        .input_size = spec->observation_size,
        .dimensions = dimensions,
        .weights = panel_allocate(spec->observation_size, dimensions),
    };
    double sigma = hypers_real(hypers, HYPER_SIGMA);
    for (size_t i = 0; i < encoder->input_size * dimensions; i++)
        encoder->weights[i] = (float)(sigma * tg_rng_normal(rng));
}

void hd_encoder_fini(struct hd_encoder *encoder)
{
    free(encoder->weights);
}

float *hd_allocate(const struct hd_encoder *encoder, size_t count)
{
    return panel_allocate(count, hd_length(encoder));
}

/* Good to 1e-4, which is far finer than the noise of D random features. The angle is folded into
 * one turn and halved, where two short series serve, and then doubled again. */
static ALWAYS_INLINE void sine_and_cosine(float angle, float *sine, float *cosine)
{
    const float rounder = 0x1.8p23F; /* Adding it drops a fraction. */
    float turns = angle * (float)(1 / (2 * M_PI));
    float whole = (turns + rounder) - rounder;
    float half = TG_CLAMP(turns - whole, -0.5F, 0.5F) * (float)M_PI;
    float square = half * half;
    float s = half * (0.9999966F +
                      square * (-0.1666483F + square * (0.00830631F + square * -0.00018363F)));
    float c = 0.9999933F + square * (-0.4999124F + square * (0.0414877F + square * -0.0012712F));
    *sine = 2 * s * c;
    *cosine = c * c - s * s;
}

VECTORISED void hd_encode(const struct hd_encoder *encoder, const float *input, float *features)
{
    size_t dimensions = encoder->dimensions;
    for (size_t first = 0; first < dimensions; first += HD_CHUNK) {
        float angles[HD_CHUNK] = {0};
        for (size_t i = 0; i < encoder->input_size; i++) {
            const float *weights = encoder->weights + i * dimensions + first;
#pragma omp simd
            for (size_t lane = 0; lane < HD_CHUNK; lane++)
                angles[lane] += weights[lane] * input[i];
        }
        float *cosines = features + first;
        float *sines = cosines + dimensions;
#pragma omp simd
        for (size_t lane = 0; lane < HD_CHUNK; lane++)
            sine_and_cosine(angles[lane], &sines[lane], &cosines[lane]);
    }
}

VECTORISED void hd_read(const struct hd_encoder *encoder, const float *readouts, size_t count,
                        const float *features, float *values)
{
    size_t length = hd_length(encoder);
    for (size_t row = 0; row < count; row++) {
        const float *readout = readouts + row * length;
        float sums[HD_CHUNK] = {0};
        for (size_t first = 0; first < length; first += HD_CHUNK) {
#pragma omp simd
            for (size_t lane = 0; lane < HD_CHUNK; lane++)
                sums[lane] += readout[first + lane] * features[first + lane];
        }
        float sum = 0;
        for (size_t lane = 0; lane < HD_CHUNK; lane += SUM_LANES)
            sum += add_lanes(sums + lane);
        values[row] = sum / (float)encoder->dimensions;
    }
}

VECTORISED void hd_add(const struct hd_encoder *encoder, float *readout, const float *features,
                       float amount)
{
    size_t length = hd_length(encoder);
#pragma omp simd
    for (size_t i = 0; i < length; i++)
        readout[i] += amount * features[i];
}

/* A cosine is a sine with a bias of a quarter turn. */
struct policy *hd_policy_create(const struct hd_encoder *encoder, const struct env_spec *spec)
{
    size_t dimensions = encoder->dimensions;
    struct network_shape shape = {
        .layer_count = 2,
        .widths = {encoder->input_size, hd_length(encoder),
                   distribution_output_count(&spec->actions)},
        .activation = NETWORK_SINE,
    };
    struct policy *policy = policy_create(spec, &shape);
    float *parameter = policy->network.parameters;
    for (size_t unit = 0; unit < hd_length(encoder); unit++) {
        for (size_t i = 0; i < encoder->input_size; i++)
            *parameter++ = encoder->weights[i * dimensions + unit % dimensions];
        *parameter++ = unit < dimensions ? (float)M_PI_2 : 0;
    }
    return policy;
}

void hd_policy_set(struct policy *policy, const struct hd_encoder *encoder, const float *readouts)
{
    size_t length = hd_length(encoder);
    float *parameter = policy->network.parameters + length * (encoder->input_size + 1);
    for (size_t unit = 0; unit < policy->spec.actions.size; unit++) {
        for (size_t i = 0; i < length; i++)
            *parameter++ = *readouts++ / (float)encoder->dimensions;
        *parameter++ = 0;
    }
}
