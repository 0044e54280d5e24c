#include "agents/rl/distributed/errand.h"
#include "agents/rl/distributed/int8_tile.h"
#include "agents/rl/distributed/predictor.h"
#include "agents/rl/distributed/score_news.h"
#include "agents/rl/distributed/synchronous_ppo.h"
#include "agents/rl/distributed/trainer.h"
#include "agents/rl/ppo.h"
#include "tests/unit/rl/members.h"

enum {
    ENVS = 4,
    STEPS = 16,
    SAMPLES = ENVS * STEPS,
};

static struct tg_error err;

TestSuite(distributed, .timeout = 120);

static struct learner_plan plan_for(const char *env)
{
    struct learner_plan plan = {.env = env_find(env), .seed = 3};
    hypers_set(&plan.hypers, HYPER_ENVS, ENVS);
    hypers_set(&plan.hypers, HYPER_ROLLOUT, STEPS);
    cr_assert_eq(learner_complete_plan(&ppo_learner, &plan, &err), 0);
    return plan;
}

static struct rollout play(const struct learner_plan *plan, struct ppo_model *model, uint64_t seed)
{
    struct rollout rollout;
    struct tg_rng rng = tg_rng_seeded(seed);
    rollout_init(&rollout, &plan->env->spec, ENVS, STEPS);
    struct actor *actor = actor_create(model->policy, plan->env, ENVS, seed, &err);
    cr_assert_eq(rollout_collect(&rollout, actor, STEPS, &rng, &err), 0);
    actor_destroy(actor);
    ppo_model_assess(model, &rollout);
    return rollout;
}

static struct wire wire_of(const struct tg_buffer *buffer)
{
    return (struct wire){.data = buffer->data, .size = buffer->size};
}

/* The largest difference, as a share of the largest magnitude. */
static float gap(const float *values, const float *expected, size_t count)
{
    float difference = 0;
    float magnitude = 0;
    for (size_t i = 0; i < count; i++) {
        cr_assert(isfinite(values[i]));
        difference = fmaxf(difference, fabsf(values[i] - expected[i]));
        magnitude = fmaxf(magnitude, fabsf(expected[i]));
    }
    return difference / magnitude;
}

struct half {
    struct trainer trainer;
    struct minibatch batch;
};

static int differentiate_half(struct team *team, void *context, struct tg_error *failure)
{
    struct half *half = context;
    return ppo_differentiate_together(team, half->trainer.model, &half->batch, failure);
}

Test(distributed, two_synchronous_learners_match_one_double_batch)
{
    const char *envs[] = {"CartPole-v1", "Pendulum-v1"};
    const struct scheme scheme = {.kind = SCHEME_ACTORS, .most = 1};
    for (int env = 0; env < 2; env++) {
        struct learner_plan plan = plan_for(envs[env]);
        struct trainer whole;
        trainer_init(&whole, &plan, &scheme);
        struct rollout rollout = play(&plan, whole.model, 1);
        uint32_t order[SAMPLES];
        for (uint32_t i = 0; i < SAMPLES; i++)
            order[i] = i;
        ppo_model_differentiate(whole.model, &(struct minibatch){&rollout, order, SAMPLES, NULL});

        struct half halves[2];
        struct member members[2];
        for (size_t rank = 0; rank < 2; rank++) {
            trainer_init(&halves[rank].trainer, &plan, &scheme);
            halves[rank].batch =
                (struct minibatch){&rollout, order + rank * SAMPLES / 2, SAMPLES / 2, NULL};
            members[rank] = (struct member){.work = differentiate_half, .context = &halves[rank]};
        }
        members_init(members, 2);
        members_run(members, 2);

        for (size_t rank = 0; rank < 2; rank++) {
            const float *gradient = halves[rank].trainer.model->gradient;
            size_t split = whole.model->policy->network.parameter_count;
            float worst = fmaxf(gap(gradient, whole.model->gradient, split),
                                gap(gradient + split, whole.model->gradient + split,
                                    whole.model->gradient_count - split));
            cr_assert_lt(worst, 1e-5F);
            trainer_fini(&halves[rank].trainer);
        }
        rollout_fini(&rollout);
        trainer_fini(&whole);
    }
}

static bool deliver(struct trainer *trainer, uint64_t version, const struct rollout *rollout)
{
    struct tg_buffer work = {0};
    errand_put_rollout(&work, rollout, &trainer->model->policy->spec);
    struct wire in = wire_of(&work);
    bool is_accepted = trainer_accept(trainer, version, &in);
    cr_assert_eq(wire_is_spent(&in), is_accepted);
    tg_buffer_fini(&work);
    return is_accepted;
}

Test(distributed, work_more_than_two_versions_old_is_discarded)
{
    struct learner_plan plan = plan_for("CartPole-v1");
    struct trainer trainer;
    trainer_init(&trainer, &plan, &(struct scheme){.kind = SCHEME_ACTORS, .most = 1});
    struct rollout rollout = play(&plan, trainer.model, 1);
    for (int lag = 0; lag <= 2; lag++) {
        cr_assert(deliver(&trainer, 0, &rollout));
        trainer_update(&trainer);
    }
    cr_assert_not(deliver(&trainer, 0, &rollout));
    cr_assert_eq(trainer.rollouts.count, 0);
    cr_assert(deliver(&trainer, 1, &rollout));
    rollout_fini(&rollout);
    trainer_fini(&trainer);
}

Test(distributed, queued_rollouts_keep_their_own_advantages)
{
    struct learner_plan plan = plan_for("Pendulum-v1");
    struct trainer trainer;
    trainer_init(&trainer, &plan, &(struct scheme){.kind = SCHEME_ACTORS, .most = 2});
    struct rollout rollouts[] = {play(&plan, trainer.model, 1), play(&plan, trainer.model, 2)};
    cr_assert(deliver(&trainer, 0, &rollouts[0]) && deliver(&trainer, 0, &rollouts[1]));
    ppo_model_assess(trainer.model, &trainer.rollouts);
    for (size_t i = 0; i < 2; i++) {
        const float *queued = trainer.rollouts.advantages + i * SAMPLES;
        cr_assert_eq(gap(queued, rollouts[i].advantages, SAMPLES), 0);
        rollout_fini(&rollouts[i]);
    }
    trainer_fini(&trainer);
}

Test(distributed, news_of_a_score_adds_up_as_its_episodes_would)
{
    struct score direct = {0};
    struct score total = {0};
    struct score own = {0};
    const int counts[] = {3, 0, 250, 40};
    for (int round = 0; round < 4; round++) {
        for (int i = 0; i < counts[round]; i++) {
            score_add_episode(&direct, i * (round + 1));
            score_add_episode(&own, i * (round + 1));
        }
        own.steps += 7;
        struct tg_buffer news = {0};
        score_news_put(&news, &own);
        struct wire in = wire_of(&news);
        score_news_add(&total, &in);
        cr_assert(wire_is_spent(&in));
        cr_assert_eq(score_mean(&total), score_mean(&direct));
        tg_buffer_fini(&news);
    }
    cr_assert(total.steps == 28 && total.episodes == 293);
}

/* None of its sizes fills a tile. */
enum {
    INPUTS = 5,
    OUTPUTS = 3,
    ROWS = 7,
};

static struct {
    struct network network;
    float inputs[ROWS][INPUTS];
    float expected[ROWS][OUTPUTS];
    float outputs[ROWS][OUTPUTS];
} odd;

static void make_odd_network(void)
{
    struct tg_rng rng = tg_rng_seeded(1);
    network_init(&odd.network,
                 &(struct network_shape){.layer_count = 3, .widths = {INPUTS, 37, 21, OUTPUTS}});
    for (size_t i = 0; i < odd.network.parameter_count; i++)
        odd.network.parameters[i] = (float)tg_rng_uniform(&rng, -0.5, 0.5);
    for (int row = 1; row < ROWS; row++) {
        for (int i = 0; i < INPUTS; i++)
            odd.inputs[row][i] = (float)tg_rng_normal(&rng);
    }
    struct network_pass *pass = network_pass_create(&odd.network, ROWS);
    network_forward(pass, (float *)odd.inputs, ROWS, (float *)odd.expected);
    network_pass_destroy(pass);
}

static float odd_gap(void)
{
    return gap((float *)odd.outputs, (float *)odd.expected, sizeof odd.outputs / sizeof(float));
}

Test(distributed, an_int8_network_is_close_to_its_original, .init = make_odd_network)
{
    struct tg_buffer weights = {0};
    int8_network_put(&weights, &odd.network);
    struct int8_network *rounded = int8_network_create(&odd.network.shape, ROWS);
    struct wire in = wire_of(&weights);
    int8_network_get(rounded, &in);
    cr_assert(wire_is_spent(&in));

    int8_network_forward(rounded, (float *)odd.inputs, ROWS, (float *)odd.outputs);
    cr_assert(odd_gap() > 0 && odd_gap() < 0.02F, "%g", (double)odd_gap());
    int8_network_destroy(rounded);
    tg_buffer_fini(&weights);
    network_fini(&odd.network);
}

Test(distributed, every_int8_tile_gives_exact_sums)
{
    struct int8_block blocks[5];
    int8_t samples[INT8_TILE_SAMPLES][5 * INT8_QUAD];
    struct int8_sums expected = {0};
    struct tg_rng rng = tg_rng_seeded(1);
    for (size_t k = 0; k < sizeof samples[0]; k++) {
        for (int i = 0; i < INT8_TILE_SAMPLES; i++)
            samples[i][k] = (int8_t)(i == 0 ? 127 : tg_rng_below(&rng, 128));
        for (int j = 0; j < INT8_TILE_UNITS; j++) {
            int weight = j == 0 ? -127 : (int)tg_rng_below(&rng, 255) - 127;
            blocks[k / INT8_QUAD].weights[j][k % INT8_QUAD] = (int8_t)weight;
            for (int i = 0; i < INT8_TILE_SAMPLES; i++)
                expected.rows[i][j] += samples[i][k] * weight;
        }
    }
    for (enum int8_tile_version version = 0; version <= INT8_TILE_VNNI; version++) {
        struct int8_sums sums;
        int8_tile_version(version)(blocks, (int8_t *)samples, 5, &sums);
        cr_assert_arr_eq(&sums, &expected, sizeof sums);
    }
}

static int ask_for_a_row(struct team *team, void *unused, struct tg_error *failure)
{
    (void)unused;
    size_t row = team_place(team)->rank - 1;
    return predictor_ask(team, &odd.network.shape, odd.inputs[row], 1, odd.outputs[row], failure);
}

static int predict_in_threes(struct team *team, void *unused, struct tg_error *failure)
{
    (void)unused;
    struct predictor *predictor = predictor_create(team, &odd.network, 1, 3);
    for (uint32_t rank = ROWS; rank > 0; rank--) {
        struct wire request;
        if (team_receive(team, rank, MESSAGE_INPUTS, &request, failure) == 0)
            predictor_take(predictor, rank, request, failure);
    }
    predictor_flush(predictor);
    predictor_destroy(predictor);
    return 0;
}

Test(distributed, a_predictor_gives_each_actor_its_own_answer, .init = make_odd_network)
{
    struct member members[1 + ROWS] = {{.work = predict_in_threes}};
    for (int rank = 1; rank <= ROWS; rank++)
        members[rank].work = ask_for_a_row;
    members_init(members, 1 + ROWS);
    members_run(members, 1 + ROWS);
    cr_assert_eq(odd_gap(), 0);
    network_fini(&odd.network);
}
