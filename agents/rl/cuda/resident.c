#include "agents/rl/cuda/resident.h"

#include <errno.h>

#include "agents/rl/cuda/layout.h"
#include "common/macros.h"
#include "common/units.h"

enum {
    ARRAY_COUNT = 22
};

struct array {
    uint64_t *address;
    size_t size;
    void *host; /* NULL unless the host has it just so */
};

struct arrays {
    struct array items[ARRAY_COUNT];
};

static size_t spans_size(const struct train_arguments *run)
{
    return sizeof(float[TRAIN_ROLE_COUNT]) * run->span;
}

static uint32_t minibatch_count(const struct train_arguments *run)
{
    return (run->sample_count + run->minibatch_size - 1) / run->minibatch_size;
}

static struct arrays list_arrays(struct resident *resident, const struct tg_buffer *environments)
{
    struct train_arguments *run = &resident->run;
    struct actor *actor = resident->host->actor;
    struct rollout *rollout = &resident->host->rollout;
    size_t envs = run->env_count;
    size_t samples = run->sample_count;
    size_t observation = run->observation_size * sizeof(float);
    return (struct arrays){{
        {&run->parameters, spans_size(run), NULL},
        {&run->gradient, spans_size(run), NULL},
        {&run->means, spans_size(run), NULL},
        {&run->mean_squares, spans_size(run), NULL},
        {&run->parts, spans_size(run) * train_part_count(run), NULL},
        {&run->squares, spans_size(run) / TRAIN_TILE, NULL},
        {&run->optimiser, sizeof(struct train_optimiser), NULL},
        {&run->environments, environments->size, environments->data},
        {&run->observations, envs * observation, actor->results.next},
        {&run->returns, envs * sizeof(double), actor->returns},
        {&run->transitions, samples * sizeof(struct transition), rollout->transitions},
        {&run->inputs, samples * observation, rollout->inputs},
        {&run->reached_inputs, samples * observation, rollout->reached_inputs},
        {&run->draws, samples * sizeof(float), rollout->draws},
        {&run->values, samples * sizeof(float), NULL},
        {&run->cut_values, samples * sizeof(float), NULL},
        {&run->advantages, samples * sizeof(float), NULL},
        {&run->order, samples * sizeof(uint32_t), NULL},
        {&run->spreads, minibatch_count(run) * sizeof(struct train_spread), NULL},
        {&run->endings, samples / envs * train_tiles(run->env_count) * sizeof(uint32_t), NULL},
        {&run->ended_returns, samples * sizeof(double), NULL},
        {&run->tally, sizeof(struct train_tally), NULL},
    }};
}

/* The built-in tasks cannot fail to save. */
static struct tg_buffer save_environments(const struct resident *resident)
{
    struct env *env = resident->host->actor->env;
    struct tg_buffer state = {0};
    env->type->ops->save(env, &state, &(struct tg_error){0});
    return state;
}

static int check_room(const struct cuda *cuda, uint64_t size, double share, struct tg_error *err)
{
    size_t free_bytes;
    size_t total_bytes;
    if (CUDA_CALL(cuda, err, memory, &free_bytes, &total_bytes) < 0)
        return -1;
    uint64_t granted = cuda_granted_bytes(total_bytes, share);
    if (size + CUDA_DRIVER_BYTES <= granted)
        return 0;
    return tg_fail(err, ENOMEM,
                   "training and the driver need %s of the GPU's memory, and the job has %s; "
                   "ask for more with gpumem=, or lower --envs or --rollout",
                   tg_size_text(size + CUDA_DRIVER_BYTES).text, tg_size_text(granted).text);
}

static int allocate(struct resident *resident, double share, struct tg_error *err)
{
    struct tg_buffer environments = save_environments(resident);
    struct arrays arrays = list_arrays(resident, &environments);
    tg_buffer_fini(&environments);
    uint64_t total = 0;
    for (size_t i = 0; i < ARRAY_COUNT; i++)
        total += arrays.items[i].size;
    if (check_room(&resident->queue.cuda, total, share, err) < 0)
        return -1;
    for (size_t i = 0; i < ARRAY_COUNT; i++)
        *arrays.items[i].address = queue_allocate(&resident->queue, arrays.items[i].size);
    return queue_wait(&resident->queue, err);
}

/* All that differs between epochs is in the GPU's memory, so one graph serves the whole run. */
static int record_epoch(struct resident *resident, struct tg_error *err)
{
    struct queue *queue = &resident->queue;
    struct train_arguments run = resident->run;
    uint32_t parameters = TRAIN_ROLE_COUNT * run.span;
    queue_begin_recording(queue);
    queue_launch(queue, TRAIN_shuffle, minibatch_count(&run), &run);
    for (; run.minibatch < minibatch_count(&run); run.minibatch++) {
        queue_launch(queue, TRAIN_differentiate, TRAIN_ROLE_COUNT * train_part_count(&run), &run);
        queue_launch(queue, TRAIN_add_parts, parameters / TRAIN_TILE, &run);
        queue_launch(queue, TRAIN_descend, parameters / TRAIN_BLOCK, &run);
    }
    queue_end_recording(queue);
    return queue_wait(queue, err);
}

struct resident *resident_create(struct ppo *host, const struct learner_plan *plan,
                                 struct tg_error *err)
{
    struct resident *resident = TG_NEW(struct resident);
    resident->host = host;
    resident->run = layout_arguments(host);
    resident->run.shuffle_seed = tg_mix64(~plan->seed);
    resident->padded = tg_calloc(spans_size(&resident->run), 1);
    if (queue_open(&resident->queue, layout_collector(plan->env), err) == 0 &&
        allocate(resident, plan->device_share, err) == 0 && record_epoch(resident, err) == 0)
        return resident;
    resident_destroy(resident);
    return NULL;
}

void resident_destroy(struct resident *resident)
{
    if (!resident)
        return;
    queue_close(&resident->queue);
    free(resident->padded);
    free(resident);
}

static int send(struct resident *resident, cuda_address array, const float *for_policy,
                const float *for_critic, struct tg_error *err)
{
    const struct ppo_model *model = resident->host->model;
    memset(resident->padded, 0, spans_size(&resident->run));
    layout_pad(&model->policy->network.shape, for_policy, resident->padded);
    layout_pad(&model->critic.shape, for_critic, resident->padded + resident->run.span);
    queue_upload(&resident->queue, array, resident->padded, spans_size(&resident->run));
    return queue_wait(&resident->queue, err);
}

int resident_fetch(struct resident *resident, cuda_address array, float *for_policy,
                   float *for_critic, struct tg_error *err)
{
    const struct ppo_model *model = resident->host->model;
    queue_download(&resident->queue, resident->padded, array, spans_size(&resident->run));
    if (queue_wait(&resident->queue, err) < 0)
        return -1;
    layout_unpad(&model->policy->network.shape, resident->padded, for_policy);
    layout_unpad(&model->critic.shape, resident->padded + resident->run.span, for_critic);
    return 0;
}

static int fetch_parameters(struct resident *resident, struct tg_error *err)
{
    struct ppo_model *model = resident->host->model;
    return resident_fetch(resident, resident->run.parameters, model->policy->network.parameters,
                          model->critic.parameters, err);
}

static int upload_model(struct resident *resident, struct tg_error *err)
{
    const struct train_arguments *run = &resident->run;
    const struct ppo_model *model = resident->host->model;
    const struct adam *policy = &model->policy_descent.adam;
    const struct adam *critic = &model->critic_descent.adam;
    struct train_optimiser optimiser = {.steps = policy->steps};
    queue_upload(&resident->queue, run->optimiser, &optimiser, sizeof optimiser);
    if (send(resident, run->means, policy->mean, critic->mean, err) < 0 ||
        send(resident, run->mean_squares, policy->mean_square, critic->mean_square, err) < 0)
        return -1;
    return send(resident, run->parameters, model->policy->network.parameters,
                model->critic.parameters, err);
}

static int download_model(struct resident *resident, struct tg_error *err)
{
    const struct train_arguments *run = &resident->run;
    struct adam *policy = &resident->host->model->policy_descent.adam;
    struct adam *critic = &resident->host->model->critic_descent.adam;
    queue_download(&resident->queue, &policy->steps, run->optimiser, sizeof policy->steps);
    if (resident_fetch(resident, run->means, policy->mean, critic->mean, err) < 0 ||
        resident_fetch(resident, run->mean_squares, policy->mean_square, critic->mean_square, err) <
            0)
        return -1;
    critic->steps = policy->steps;
    return fetch_parameters(resident, err);
}

int resident_upload(struct resident *resident, struct tg_error *err)
{
    static const struct train_tally empty;
    struct tg_buffer environments = save_environments(resident);
    struct arrays arrays = list_arrays(resident, &environments);
    for (const struct array *array = arrays.items; array < arrays.items + ARRAY_COUNT; array++)
        if (array->host)
            queue_upload(&resident->queue, *array->address, array->host, array->size);
    queue_upload(&resident->queue, resident->run.tally, &empty, sizeof empty);
    int status = upload_model(resident, err);
    tg_buffer_fini(&environments);
    return status;
}

int resident_download(struct resident *resident, struct tg_error *err)
{
    struct env *env = resident->host->actor->env;
    struct tg_buffer environments = save_environments(resident);
    struct arrays arrays = list_arrays(resident, &environments);
    for (const struct array *array = arrays.items; array < arrays.items + ARRAY_COUNT; array++)
        if (array->host)
            queue_download(&resident->queue, array->host, *array->address, array->size);
    int status = download_model(resident, err);
    if (status == 0)
        status = env->type->ops->load(env, &environments, err);
    tg_buffer_fini(&environments);
    return status;
}

void resident_assess(struct resident *resident)
{
    struct train_arguments *run = &resident->run;
    uint32_t env_blocks = (run->env_count + TRAIN_BLOCK - 1) / TRAIN_BLOCK;
    queue_launch(&resident->queue, TRAIN_assess, train_tiles(run->sample_count), run);
    queue_launch(&resident->queue, TRAIN_estimate, env_blocks, run);
}

void resident_learn_epoch(struct resident *resident)
{
    queue_replay(&resident->queue);
}

/* Episodes that would have left the window already are only counted. */
static void add_to_score(struct score *score, const struct train_tally *tally)
{
    uint64_t listed = TG_MIN(tally->episodes, (uint64_t)SCORE_WINDOW);
    score->episodes += tally->episodes - listed;
    while (listed > 0)
        score_add_episode(score, tally->latest[--listed]);
}

int resident_collect(struct resident *resident, size_t steps, struct tg_error *err)
{
    struct ppo *host = resident->host;
    struct train_arguments *run = &resident->run;
    run->stretch.rng = host->rng;
    run->stretch.steps_before = host->actor->score.steps;
    run->stretch.first_step = (uint32_t)(host->rollout.count / run->env_count);
    run->stretch.end_step = run->stretch.first_step + (uint32_t)steps;

    struct train_tally tally;
    queue_launch(&resident->queue, TRAIN_collect, train_tiles(run->env_count), run);
    queue_launch(&resident->queue, TRAIN_tally, 1, run);
    queue_download(&resident->queue, &tally, run->tally, sizeof tally);
    if (fetch_parameters(resident, err) < 0)
        return -1;

    size_t taken = steps * run->env_count;
    tg_rng_skip(&host->rng, (uint64_t)taken * train_numbers_per_draw(run));
    host->rollout.count += taken;
    host->actor->score.steps += taken;
    add_to_score(&host->actor->score, &tally);
    return 0;
}
