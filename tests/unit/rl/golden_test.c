/* Every step that Gymnasium recorded, each checked alone, because rounding differences grow over
 * an episode. They are checked on the CPU and on the simulated GPU. */
#include <criterion/criterion.h>
#include <stdio.h>
#include <unistd.h>

#include "agents/rl/cuda/resident.h"
#include "agents/rl/envs/classic.h"
#include "tests/unit/mock_cuda.h"

#define TOLERANCE 1e-12

enum {
    MOST_OBSERVATIONS = 6
};

struct row {
    struct classic_episode before;
    double action;
    double state[CLASSIC_MAX_STATE_SIZE];
    struct classic_outcome outcome;
    float observation[MOST_OBSERVATIONS];
};

static struct tg_error err;

TestSuite(golden, .init = load_mock_cuda, .timeout = 120);

static double next_field(char **cursor)
{
    char *start = *cursor;
    double value = strtod(start, cursor);
    cr_assert_neq(*cursor, start, "a field is missing");
    *cursor += **cursor == ',';
    return value;
}

static struct row parse_row(const struct classic_task *task, int state_size, char *cursor)
{
    next_field(&cursor); /* the episode */
    struct row row = {.before.steps = (uint32_t)next_field(&cursor)};
    for (int i = 0; i < state_size; i++)
        row.before.state[i] = next_field(&cursor);
    row.action = next_field(&cursor);
    for (int i = 0; i < state_size; i++)
        row.state[i] = next_field(&cursor);
    row.outcome.reward = next_field(&cursor);
    row.outcome.terminated = next_field(&cursor) == 1;
    row.outcome.truncated = next_field(&cursor) == 1;
    for (size_t i = 0; i < task->type.spec.observation_size; i++)
        row.observation[i] = (float)next_field(&cursor);
    return row;
}

static bool is_within_ulp(float found, float wanted)
{
    double ulp = nextafterf(fabsf(wanted), INFINITY) - fabsf(wanted);
    return fabsf(found - wanted) <= fmax(ulp, TOLERANCE);
}

static void check_state(const double *state, const struct row *row, size_t number)
{
    for (int i = 0; i < CLASSIC_MAX_STATE_SIZE; i++) {
        double error = state[i] - row->state[i];
        cr_assert(fabs(error) <= TOLERANCE, "row %zu: state %d is off by %g", number, i, error);
    }
}

static void check_on_cpu(const struct classic_task *task, const struct row *row, size_t number)
{
    struct classic_episode episode = row->before;
    struct classic_outcome outcome = classic_advance(task, &episode, row->action);
    check_state(episode.state, row, number);
    cr_assert(fabs(outcome.reward - row->outcome.reward) <= TOLERANCE, "row %zu, reward", number);
    cr_assert(outcome.terminated == row->outcome.terminated, "row %zu, terminated", number);
    cr_assert(outcome.truncated == row->outcome.truncated, "row %zu, truncated", number);

    float observation[MOST_OBSERVATIONS];
    task->observe(episode.state, observation);
    for (size_t i = 0; i < task->type.spec.observation_size; i++)
        cr_assert(is_within_ulp(observation[i], row->observation[i]), "row %zu, obs%zu", number, i);
}

static struct classic_episode *episodes_of(const struct ppo *ppo)
{
    return TG_CONTAINER(ppo->actor->env, struct classic_batch, env)->episodes;
}

/* Every row gets an environment, and all take their step in the kernel that training uses. */
static struct ppo *step_on_gpu(const struct classic_task *task, const struct row *rows,
                               size_t count)
{
    struct learner_plan plan = {.env = &task->type};
    hypers_set(&plan.hypers, HYPER_ENVS, (double)count);
    hypers_set(&plan.hypers, HYPER_ROLLOUT, 1);
    hypers_set(&plan.hypers, HYPER_WIDTH, 4);
    cr_assert_eq(learner_complete_plan(&ppo_learner, &plan, &err), 0);
    struct ppo *ppo = ppo_of(ppo_learner.create(&plan, &err));
    float *actions = tg_calloc(count, sizeof *actions);
    for (size_t i = 0; i < count; i++) {
        episodes_of(ppo)[i] = rows[i].before;
        actions[i] = (float)rows[i].action;
    }

    struct resident *gpu = resident_create(ppo, &plan, &err);
    cr_assert(gpu, "%s", err.message);
    gpu->run.stretch.actions = queue_allocate(&gpu->queue, count * sizeof *actions);
    queue_upload(&gpu->queue, gpu->run.stretch.actions, actions, count * sizeof *actions);
    cr_assert(resident_upload(gpu, &err) == 0 && resident_collect(gpu, 1, &err) == 0 &&
                  resident_download(gpu, &err) == 0,
              "%s", err.message);
    resident_destroy(gpu);
    free(actions);
    return ppo;
}

static void check_gpu_step(const struct ppo *ppo, const struct row *row, size_t number)
{
    struct transition step = ppo->rollout.transitions[number];
    cr_assert(is_within_ulp(step.reward, (float)row->outcome.reward), "row %zu, reward", number);
    cr_assert(step.terminated == row->outcome.terminated, "row %zu, terminated", number);
    cr_assert(step.truncated == row->outcome.truncated, "row %zu, truncated", number);
    if (!step.terminated && !step.truncated)
        check_state(episodes_of(ppo)[number].state, row, number);

    size_t size = ppo->model->policy->spec.observation_size;
    float inputs[MOST_OBSERVATIONS];
    policy_inputs(ppo->model->policy, row->observation, 1, inputs);
    for (size_t i = 0; i < size; i++)
        cr_assert(is_within_ulp(ppo->rollout.reached_inputs[number * size + i], inputs[i]),
                  "row %zu, obs%zu", number, i);
}

static void check_file(const struct classic_task *task, int state_size, size_t expected_rows)
{
    if (access("../shared/envs", F_OK) != 0)
        cr_skip_test("../shared/envs is missing");
    char *path = tg_format("../shared/envs/%s.csv", task->type.spec.name);
    FILE *file = fopen(path, "r");
    cr_assert(file, "cannot open %s", path);

    char line[1024];
    TG_ARRAY(struct row) rows = {0};
    cr_assert(fgets(line, sizeof line, file)); /* the header */
    while (fgets(line, sizeof line, file))
        TG_PUSH(&rows, parse_row(task, state_size, line));
    cr_assert_eq(rows.count, expected_rows);

    struct ppo *on_gpu = step_on_gpu(task, rows.items, rows.count);
    for (size_t i = 0; i < rows.count; i++) {
        check_on_cpu(task, &rows.items[i], i);
        check_gpu_step(on_gpu, &rows.items[i], i);
    }
    ppo_destroy(&on_gpu->learner);
    TG_ARRAY_FREE(&rows);
    fclose(file);
    free(path);
}

Test(golden, acrobot)
{
    check_file(&classic_acrobot, 4, 642);
}

Test(golden, cartpole)
{
    check_file(&classic_cartpole, 4, 554);
}

Test(golden, mountain_car)
{
    check_file(&classic_mountain_car, 2, 378);
}

Test(golden, pendulum)
{
    check_file(&classic_pendulum, 2, 460);
}
