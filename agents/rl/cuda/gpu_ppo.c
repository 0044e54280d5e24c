/* The CPU's learner makes the first state and reads and writes checkpoints, and the GPU does the
 * rest. An advance is an update and a whole rollout, so the host waits once for each. */
#include "agents/rl/cuda/gpu_ppo.h"

#include <errno.h>

#include "agents/rl/cuda/layout.h"
#include "agents/rl/cuda/resident.h"
#include "common/macros.h"

enum {
    MOST_MINIBATCHES = 4096 /* Each is three nodes of the graph. */
};

struct gpu_ppo {
    struct learner learner;
    struct ppo *host;
    struct resident *resident;
    bool is_uploaded;
    uint64_t max_steps;
};

static struct gpu_ppo *gpu_ppo_of(struct learner *learner)
{
    return TG_CONTAINER(learner, struct gpu_ppo, learner);
}

/* The rest of the rollout, or as much of it as the budget allows. */
static void plan_advance(struct gpu_ppo *ppo)
{
    const struct rollout *rollout = &ppo->host->rollout;
    uint64_t room = rollout->capacity - rollout->count % rollout->capacity;
    uint64_t budget = ppo->max_steps - TG_MIN(ppo->learner.score->steps, ppo->max_steps);
    budget -= budget % rollout->env_count;
    ppo->learner.steps_per_advance = TG_CLAMP(budget, rollout->env_count, room);
}

static int advance(struct learner *learner, struct tg_error *err)
{
    struct gpu_ppo *ppo = gpu_ppo_of(learner);
    struct rollout *rollout = &ppo->host->rollout;
    if (!ppo->is_uploaded && resident_upload(ppo->resident, err) < 0)
        return -1;
    ppo->is_uploaded = true;

    if (rollout->count == rollout->capacity) {
        resident_assess(ppo->resident);
        for (size_t epoch = 0; epoch < ppo->host->model->settings.epochs; epoch++)
            resident_learn_epoch(ppo->resident);
        rollout->count = 0;
    }
    size_t steps = (size_t)learner->steps_per_advance / rollout->env_count;
    if (resident_collect(ppo->resident, steps, err) < 0)
        return -1;
    plan_advance(ppo);
    return 0;
}

static void checkpoint_gpu_ppo(struct learner *learner, struct checkpoint *checkpoint)
{
    struct gpu_ppo *ppo = gpu_ppo_of(learner);
    if (ppo->is_uploaded && resident_download(ppo->resident, &checkpoint->failure) < 0)
        return;
    ppo_checkpoint(&ppo->host->learner, checkpoint);
    plan_advance(ppo);
}

static void destroy(struct learner *learner)
{
    struct gpu_ppo *ppo = gpu_ppo_of(learner);
    resident_destroy(ppo->resident);
    ppo_destroy(&ppo->host->learner);
    free(ppo);
}

static const struct learner_ops ops = {advance, checkpoint_gpu_ppo, destroy};

static struct learner *create(const struct learner_plan *plan, struct tg_error *err)
{
    struct learner *host = ppo_learner.create(plan, err);
    if (!host)
        return NULL;
    struct gpu_ppo *ppo = TG_NEW(struct gpu_ppo);
    ppo->learner = *host;
    ppo->learner.ops = &ops;
    ppo->host = ppo_of(host);
    ppo->max_steps = plan->max_steps;
    ppo->resident = resident_create(ppo->host, plan, err);
    if (!ppo->resident) {
        destroy(&ppo->learner);
        return NULL;
    }
    plan_advance(ppo);
    return &ppo->learner;
}

/* Whatever else PPO learns to take stays on the CPU until the kernels know of it. */
static int check_options(const struct learner_plan *plan, struct tg_error *err)
{
    static const bool known[HYPER_COUNT] = {
        [HYPER_ENVS] = true,      [HYPER_ROLLOUT] = true, [HYPER_EPOCHS] = true,
        [HYPER_MINIBATCH] = true, [HYPER_WIDTH] = true,   [HYPER_DEPTH] = true,
        [HYPER_LR] = true,        [HYPER_GAMMA] = true,   [HYPER_LAMBDA] = true,
        [HYPER_CLIP] = true,      [HYPER_ENTROPY] = true, [HYPER_MAX_NORM] = true,
    };
    struct hypers defaults = {0};
    ppo_learner.set_defaults(&plan->env->spec, &defaults);
    for (enum hyper id = 0; id < HYPER_COUNT; id++)
        if (!known[id] && plan->hypers.values[id] != defaults.values[id])
            return tg_fail(err, EINVAL, "--%s works only on the CPU", hyper_table[id].name);
    return 0;
}

static int check(const struct learner_plan *plan, struct tg_error *err)
{
    struct ppo_settings settings = ppo_settings_from(&plan->hypers);
    uint64_t samples = (uint64_t)settings.env_count * settings.rollout_steps;
    if (!layout_collector(plan->env))
        return tg_fail(err, EINVAL, "only the built-in tasks run on a GPU");
    if (layout_padded(settings.hidden_width) * settings.hidden_layers > TRAIN_MOST_HIDDEN_UNITS)
        return tg_fail(err, EINVAL,
                       "on a GPU a network may have %d hidden units; lower --width or --depth",
                       TRAIN_MOST_HIDDEN_UNITS);
    if (samples > (uint64_t)MOST_MINIBATCHES * settings.minibatch_size)
        return tg_fail(err, EINVAL, "on a GPU a rollout may have %d minibatches; raise --minibatch",
                       MOST_MINIBATCHES);
    return check_options(plan, err);
}

const struct learner_device ppo_on_gpu = {
    .type = "gpu",
    .shape = "gpu,label=" CUDA_LABEL,
    .check = check,
    .create = create,
};
