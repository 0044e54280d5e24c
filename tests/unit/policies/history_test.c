#include <criterion/criterion.h>
#include <math.h>
#include <stdio.h>

#include "policies/cost.h"

static struct cost_model *model;

static void set_up(void)
{
    model = cost_history_create();
}

static void tear_down(void)
{
    cost_model_destroy(model);
}

TestSuite(history, .timeout = 60, .init = set_up, .fini = tear_down);

/* Unless it says otherwise: one task on a K80. A V100 is nominally four times as fast. */
struct work {
    const char *program;
    const char *argument;
    uint32_t user;
    double size;
    bool on_v100;
    enum cost_end end;
    double limit_s;
};

#define RUN(seconds, ...) run(seconds, (struct work){.program = __VA_ARGS__})
#define ASK(...) ask((struct work){.program = __VA_ARGS__})

static struct signature sign(struct work work)
{
    const char *argv[] = {work.program, work.argument};
    return signature_make(
        &(struct signature_source){.user = work.user, .argv = argv, .argc = work.argument ? 2 : 1});
}

static void run(double seconds, struct work work)
{
    struct cost_record record = {
        .signature = sign(work),
        .size = work.size,
        .type = "gpu",
        .speed = work.on_v100 ? 4 : 1,
        .device_milli = 1000,
        .end = work.end,
        .tasks = 2,
        .run_s = 2 * seconds,
    };
    snprintf(record.model, sizeof record.model, "%s", work.on_v100 ? "v100" : "k80");
    model->observe(model, &record);
}

static struct cost_estimate ask(struct work work)
{
    struct signature signature = sign(work);
    struct cost_query query = {.signature = &signature,
                               .size = work.size,
                               .time_limit_s = work.limit_s > 0 ? work.limit_s : INFINITY};
    struct cost_target target = {
        .key = cost_device_key("gpu", work.on_v100 ? "v100" : "k80", false),
        .speed = work.on_v100 ? 4 : 1,
        .watts = work.on_v100 ? 300 : 0,
        .device_milli = 1000,
    };
    struct cost_estimate estimate;
    model->predict(model, &query, &target, 1, &estimate);
    return estimate;
}

Test(history, a_guess_is_marked_and_follows_nominal_speeds_and_limits)
{
    struct cost_estimate slow = ASK("sleep");
    cr_assert(!cost_is_known(&slow) && slow.basis == COST_BASIS_NONE && isnan(slow.energy_j));
    cr_assert_float_eq(slow.order_s / ASK("sleep", .on_v100 = true).order_s, 4, 1e-9);
    cr_assert_eq(ASK("sleep", .limit_s = 2).p90_s, 2);
}

Test(history, three_runs_predict_the_fourth_and_narrow_its_spread)
{
    RUN(1.05, "sleep", "1");
    double first_spread = ASK("sleep", "1").spread;
    RUN(30, "sleep", "30");
    RUN(1.00, "sleep", "1");
    RUN(1.01, "sleep", "1");
    struct cost_estimate estimate = ASK("sleep", "1");
    cr_assert_float_eq(estimate.likely_s, 1.02, 0.01);
    cr_assert(estimate.basis == COST_BASIS_EXACT && estimate.runs == 3 &&
              estimate.device_runs == 3);
    cr_assert(estimate.spread < first_spread && estimate.p90_s > 1.05);
}

Test(history, estimates_back_off_level_by_level)
{
    RUN(5, "train", "--seed=1");
    cr_assert_eq(ASK("train", "--seed=2").basis, COST_BASIS_PATTERN);
    cr_assert_eq(ASK("train", "--help").basis, COST_BASIS_NAME);
    cr_assert_eq(ASK("other").basis, COST_BASIS_USER);
    cr_assert_eq(ASK("train", "--seed=1", .user = 2).basis, COST_BASIS_EVERYONE);
    cr_assert_float_eq(ASK("other", .user = 2).order_s, 5, 1e-9);
}

Test(history, a_crash_teaches_nothing_and_a_cut_run_only_lengthens)
{
    RUN(0.01, "job", .end = COST_END_FAILED);
    RUN(0.01, "job", .end = COST_END_CUT);
    cr_assert_eq(ASK("job").basis, COST_BASIS_NONE);
    RUN(100, "job");
    RUN(0.01, "job", .end = COST_END_FAILED);
    RUN(9999, "job", .end = COST_END_LOST);
    RUN(1, "job", .end = COST_END_CUT);
    cr_assert_float_eq(ASK("job").likely_s, 100, 1e-9);
    RUN(400, "job", .end = COST_END_CUT);
    cr_assert_float_eq(ASK("job").likely_s, 200, 1e-9);
}

Test(history, time_scales_with_size_and_across_devices)
{
    RUN(8, "train", .size = 1000);
    struct cost_estimate estimate = ASK("train", .size = 10000, .on_v100 = true);
    cr_assert_float_eq(estimate.likely_s, 20, 1e-9);
    cr_assert_float_eq(estimate.energy_j, 6000, 1e-6);
    cr_assert_eq(estimate.device_runs, 0);
    RUN(7, "train", .size = 1000, .on_v100 = true);
    cr_assert_float_eq(ASK("train", .size = 1000, .on_v100 = true).likely_s, 7, 1e-9);
}

Test(history, a_wrong_nominal_speed_is_corrected_by_other_jobs)
{
    for (char program[] = "a"; *program <= 'j'; (*program)++) {
        RUN(*program, program);
        RUN(*program * 2, program, .on_v100 = true);
    }
    RUN(10, "new");
    cr_assert_float_eq(ASK("new", .on_v100 = true).likely_s, 20, 4);
}

Test(history, memory_is_bounded_by_forgetting_what_ran_longest_ago)
{
    RUN(5, "old");
    for (uint32_t user = 1; user <= 20000; user++) {
        RUN(1, "job", .user = user);
        RUN(7, "regular");
    }
    cr_assert_eq(ASK("old").basis, COST_BASIS_USER);
    cr_assert_eq(ASK("regular").runs, 20000);
}
