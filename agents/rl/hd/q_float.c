/* HDQL's model in floating point, on the CPU. */
#include <string.h>

#include "agents/rl/hd/q_model.h"
#include "common/macros.h"

struct q_float {
    struct q_model model;
    struct q_settings settings;
    size_t readout_bytes; /* of M, and of T */
    float *current;
    float *target;
    float *features;
    float *values;
};

static struct q_float *q_of(struct q_model *model)
{
    return TG_CONTAINER(model, struct q_float, model);
}

/* Leaves the values of all actions in `values`. */
static size_t best_action(struct q_float *q, const float *readouts, const float *input)
{
    const struct q_settings *settings = &q->settings;
    hd_encode(settings->encoder, input, q->features);
    hd_read(settings->encoder, readouts, settings->action_count, q->features, q->values);
    size_t best = 0;
    for (size_t action = 1; action < settings->action_count; action++) {
        if (q->values[action] > q->values[best])
            best = action;
    }
    return best;
}

static int choose(struct q_model *model, const float *input, size_t *action,
                  struct tg_error *err TG_UNUSED)
{
    struct q_float *q = q_of(model);
    *action = best_action(q, q->current, input);
    return 0;
}

static void apply(struct q_float *q, const struct experience *experience)
{
    const struct hd_encoder *encoder = q->settings.encoder;
    float wanted = experience->reward;
    if (!experience->terminated)
        wanted += q->settings.gamma * q->values[best_action(q, q->target, experience->after)];

    float *readout = q->current + experience->action * hd_length(encoder);
    float value;
    hd_encode(encoder, experience->before, q->features);
    hd_read(encoder, readout, 1, q->features, &value);
    hd_add(encoder, readout, q->features, q->settings.rate * (wanted - value));
}

static int learn(struct q_model *model, const struct experience *experiences, size_t count,
                 struct tg_error *err TG_UNUSED)
{
    for (size_t i = 0; i < count; i++)
        apply(q_of(model), &experiences[i]);
    return 0;
}

static int refresh(struct q_model *model, struct tg_error *err TG_UNUSED)
{
    struct q_float *q = q_of(model);
    memcpy(q->target, q->current, q->readout_bytes);
    return 0;
}

static int read_readouts(struct q_model *model, float *current, float *target,
                         struct tg_error *err TG_UNUSED)
{
    struct q_float *q = q_of(model);
    memcpy(current, q->current, q->readout_bytes);
    memcpy(target, q->target, q->readout_bytes);
    return 0;
}

static int write_readouts(struct q_model *model, const float *current, const float *target,
                          struct tg_error *err TG_UNUSED)
{
    struct q_float *q = q_of(model);
    memcpy(q->current, current, q->readout_bytes);
    memcpy(q->target, target, q->readout_bytes);
    return 0;
}

static void destroy(struct q_model *model)
{
    struct q_float *q = q_of(model);
    free(q->current);
    free(q->target);
    free(q->features);
    free(q->values);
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

struct q_model *q_float_create(const struct q_settings *settings)
{
    const struct hd_encoder *encoder = settings->encoder;
    struct q_float *q = TG_NEW(struct q_float);
    *q = (struct q_float){
        .model.ops = &ops,
        .settings = *settings,
        .readout_bytes = settings->action_count * hd_length(encoder) * sizeof(float),
        .current = hd_allocate(encoder, settings->action_count),
        .target = hd_allocate(encoder, settings->action_count),
        .features = hd_allocate(encoder, 1),
        .values = tg_calloc(settings->action_count, sizeof(float)),
    };
    return &q->model;
}
