/* encoder.h - observations as hypervectors, and the linear readouts that are learned on them.
 *
 * A fixed random matrix W, of D rows, turns an input s into the 2D features [cos(Ws), sin(Ws)].
 * The dot product of two such vectors, divided by D, is near 1 for like inputs and near 0 for
 * others. So adding an input's features to a readout changes its value there and nowhere else. */
#pragma once

#include "agents/rl/hyper.h"
#include "agents/rl/policy.h"

struct hd_encoder {
    size_t input_size;
    size_t dimensions; /* D, a multiple of HD_CHUNK */
    float *weights;    /* W transposed: D for each input */
};

enum {
    HD_CHUNK = 32
};

/* The hyper-parameters "dimensions" and "sigma". */
void hd_encoder_set_defaults(const struct env_spec *spec, struct hypers *hypers);
int hd_encoder_check(const struct env_spec *spec, const struct hypers *hypers,
                     struct tg_error *err);

void hd_encoder_init(struct hd_encoder *encoder, const struct env_spec *spec,
                     const struct hypers *hypers, struct tg_rng *rng);
void hd_encoder_fini(struct hd_encoder *encoder);

/* The length of a vector of features, and of a readout. */
static inline size_t hd_length(const struct hd_encoder *encoder)
{
    return 2 * encoder->dimensions;
}

/* `count` vectors, zeroed. Release them with free(). */
float *hd_allocate(const struct hd_encoder *encoder, size_t count);

void hd_encode(const struct hd_encoder *encoder, const float *input, float *features);

/* The value of each of `count` readouts: its dot product with the features, divided by D. */
void hd_read(const struct hd_encoder *encoder, const float *readouts, size_t count,
             const float *features, float *values);

/* Raises the readout's value for these features by `amount`. */
void hd_add(const struct hd_encoder *encoder, float *readout, const float *features, float amount);

/* The encoder as a policy's one hidden layer. Its outputs are zero until they are set to the
 * values of readouts, one for each choice or dimension of the actions. */
struct policy *hd_policy_create(const struct hd_encoder *encoder, const struct env_spec *spec);
void hd_policy_set(struct policy *policy, const struct hd_encoder *encoder, const float *readouts);
