/* Every step that Gymnasium recorded, each checked alone, because rounding differences grow over
 * an episode. */
#include <criterion/criterion.h>
#include <stdio.h>
#include <unistd.h>

#include "agents/rl/envs/classic.h"
#include "common/alloc.h"

#define TOLERANCE 1e-12

TestSuite(golden, .timeout = 120);

static double next_field(char **cursor)
{
    char *start = *cursor;
    double value = strtod(start, cursor);
    cr_assert_neq(*cursor, start, "a field is missing");
    *cursor += **cursor == ',';
    return value;
}

static void check_observation(const struct classic_task *task, const double *state, char **cursor,
                              int row)
{
    float observation[6];
    task->observe(state, observation);
    for (size_t i = 0; i < task->type.spec.observation_size; i++) {
        float wanted = (float)next_field(cursor);
        double ulp = nextafterf(fabsf(wanted), INFINITY) - fabsf(wanted);
        cr_assert(fabsf(observation[i] - wanted) <= fmax(ulp, TOLERANCE), "row %d, obs%zu", row, i);
    }
}

static void check_row(const struct classic_task *task, int state_size, char *cursor, int row)
{
    next_field(&cursor); /* the episode */
    struct classic_episode episode = {.steps = (uint32_t)next_field(&cursor)};
    for (int i = 0; i < state_size; i++)
        episode.state[i] = next_field(&cursor);

    struct classic_outcome outcome = classic_advance(task, &episode, next_field(&cursor));
    for (int i = 0; i < state_size; i++) {
        double error = episode.state[i] - next_field(&cursor);
        cr_assert(fabs(error) <= TOLERANCE, "row %d: state %d is off by %g", row, i, error);
    }
    cr_assert(fabs(outcome.reward - next_field(&cursor)) <= TOLERANCE, "row %d, reward", row);
    cr_assert(outcome.terminated == (next_field(&cursor) == 1), "row %d, terminated", row);
    cr_assert(outcome.truncated == (next_field(&cursor) == 1), "row %d, truncated", row);
    check_observation(task, episode.state, &cursor, row);
}

static void check_file(const struct classic_task *task, int state_size, int expected_rows)
{
    if (access("../shared/envs", F_OK) != 0)
        cr_skip_test("../shared/envs is missing");
    char *path = tg_format("../shared/envs/%s.csv", task->type.spec.name);
    FILE *file = fopen(path, "r");
    cr_assert(file, "cannot open %s", path);

    char line[1024];
    int rows = 0;
    cr_assert(fgets(line, sizeof line, file)); /* the header */
    while (fgets(line, sizeof line, file))
        check_row(task, state_size, line, ++rows);
    cr_assert_eq(rows, expected_rows);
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
