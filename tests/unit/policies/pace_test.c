#include <criterion/criterion.h>
#include <math.h>

#include "policies/pace.h"

/* It began at 0, loaded for 100 s, and since then does 1% in 10 s. */
static struct cost_pace after_percent(int percent, bool may_end_early)
{
    struct cost_pace pace = {0};
    for (int done = 0; done <= percent; done++)
        cost_pace_add(&pace, 0, 100 + 10 * done, done / 100.0, may_end_early);
    return pace;
}

Test(pace, loading_does_not_count_as_slow_work)
{
    struct cost_pace pace = after_percent(0, false);
    cr_assert_not(cost_pace_is_known(&pace));
    pace = after_percent(10, false);
    cr_assert_float_eq(cost_pace_left_s(&pace, 200, NAN), 900, 1e-6);
    cr_assert_float_eq(cost_pace_left_s(&pace, 205, NAN), 895, 1e-6);
}

Test(pace, history_counts_for_less_as_more_is_watched)
{
    struct cost_pace pace = after_percent(2, false);
    cr_assert_float_eq(cost_pace_left_s(&pace, 120, 9.8), 98, 1e-6);
    pace = after_percent(50, false);
    cr_assert_float_eq(cost_pace_left_s(&pace, 600, 5), 500, 100);
}

Test(pace, a_budget_is_only_an_upper_bound)
{
    struct cost_pace pace = after_percent(50, true);
    cr_assert_float_eq(cost_pace_left_s(&pace, 600, 5), 5, 1e-6);
    cr_assert_float_eq(cost_pace_left_s(&pace, 600, 5000), 500, 1e-6);
}

Test(pace, a_share_that_falls_starts_a_new_stage)
{
    struct cost_pace pace = after_percent(50, false);
    cost_pace_add(&pace, 0, 700, 0.1, false);
    cr_assert_not(cost_pace_is_known(&pace));
    cost_pace_add(&pace, 0, 701, 0.2, false);
    cr_assert_float_eq(cost_pace_left_s(&pace, 701, NAN), 8, 1e-6);
}

Test(pace, a_task_that_is_silent_past_its_end_is_as_late_again)
{
    struct cost_pace pace = after_percent(100, false);
    cr_assert_float_eq(cost_pace_left_s(&pace, 1100 + 60, NAN), 60, 1e-6);
}
