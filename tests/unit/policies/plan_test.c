#include <criterion/criterion.h>
#include <math.h>

#include "policies/plan.h"
#include "policies/rules.h"

TestSuite(plan, .timeout = 30);

/* At 100 s, two fast devices are busy until 110 and 130, and one slow one is free. */
static const struct policy_release releases[] = {{110, 1000, 0}, {130, 1000, 0}};
static const struct policy_class classes[] = {
    {.total_milli = 2000, .releases = releases, .release_count = 2},
    {.total_milli = 1000, .free_milli = 1000},
};

static const struct cost_estimate times[] = {
    {.order_s = 5}, {.order_s = 40}, {.order_s = 20}, {.order_s = 50}, {.order_s = 60}};
static const struct policy_move moves[] = {
    {&times[0], 0, 1000, false, true}, {&times[1], 1, 1000, true, true},
    {&times[2], 0, 2000, false, true}, {&times[3], 0, 1000, false, true},
    {&times[4], 1, 1000, true, true},
};
static const struct policy_job jobs[] = {
    {.tasks = 1, .best_s = 5, .moves = &moves[0], .move_count = 2},
    {.tasks = 1, .best_s = 20, .moves = &moves[2], .move_count = 1},
    {.tasks = 1, .best_s = 50, .moves = &moves[3], .move_count = 2},
};
static const struct policy_view view = {
    .now = 100,
    .classes = classes,
    .class_count = 2,
    .jobs = jobs,
    .job_count = 3,
    .moves = moves,
    .move_count = 5,
};

Test(plan, each_job_waits_for_those_before_it)
{
    static const struct plan_move expected[] = {
        {10, 15, 40}, {0, 40, 15}, {30, 50, INFINITY}, {50, 100, 60}, {0, 60, 100},
    };
    struct plan plan = {0};
    plan_make(&plan, &view);
    plan_make(&plan, &view);
    cr_assert_arr_eq(plan.moves.items, expected, sizeof expected);
    plan_fini(&plan);
}

Test(plan, advantage_gives_the_slow_device_to_the_job_that_gains_by_it)
{
    struct tg_error err;
    struct policy *policy = policy_create("advantage", &err);
    cr_assert_eq(policy->choose(policy, &view), &moves[4]);
    cr_assert_float_eq(advantage_gate(&moves[1], 15), log(15.0 / 40) + 0.3, 1e-12);
    cr_assert_float_eq(advantage_rank(&jobs[2], &moves[4]), -log(50) - 1.5 * log(1.2), 1e-12);
    policy_destroy(policy);
    cr_assert_null(policy_create("best", &err));
    cr_assert_not_null(strstr(err.message, "rl, advantage, eft"));
}
