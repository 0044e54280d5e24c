#include <criterion/criterion.h>
#include <math.h>
#include <stdio.h>

#include "common/rng.h"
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

static struct cost_target target_for(bool on_v100)
{
    return (struct cost_target){
        .key = cost_device_key("gpu", on_v100 ? "v100" : "k80", false),
        .speed = on_v100 ? 4 : 1,
        .watts = on_v100 ? 300 : 0,
        .device_milli = 1000,
    };
}

static struct cost_estimate ask(struct work work)
{
    struct signature signature = sign(work);
    struct cost_query query = {.signature = &signature,
                               .size = work.size,
                               .time_limit_s = work.limit_s > 0 ? work.limit_s : INFINITY};
    struct cost_target target = target_for(work.on_v100);
    struct cost_estimate estimate;
    model->predict(model, &query, &target, 1, &estimate);
    return estimate;
}

Test(history, a_guess_is_marked_and_follows_nominal_speeds_and_limits)
{
    struct cost_estimate slow = ASK("sleep");
    cr_assert(!cost_is_known(&slow) && slow.basis == COST_BASIS_NONE && isnan(slow.energy_j));
    cr_assert_float_eq(slow.order_s / ASK("sleep", .on_v100 = true).order_s, 4, 1e-3);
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
    cr_assert_float_eq(estimate.likely_s, 1.01, 0.001);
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
    cr_assert_float_eq(ASK("other", .user = 2).order_s, 5, 1e-3);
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
    cr_assert_float_eq(ASK("job").likely_s, 100, 1e-3);
    RUN(400, "job", .end = COST_END_CUT);
    cr_assert_float_eq(ASK("job").likely_s, 200, 1e-3);
}

Test(history, time_scales_with_size_and_across_devices)
{
    RUN(8, "train", .size = 1000);
    struct cost_estimate estimate = ASK("train", .size = 10000, .on_v100 = true);
    cr_assert_float_eq(estimate.likely_s, 20, 1e-3);
    cr_assert_float_eq(estimate.energy_j, 6000, 0.1);
    cr_assert_eq(estimate.device_runs, 0);
    RUN(7, "train", .size = 1000, .on_v100 = true);
    cr_assert_float_eq(ASK("train", .size = 1000, .on_v100 = true).likely_s, 7, 1e-3);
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

static bool is_within(double factor, double predicted_s, double true_s)
{
    return fabs(log(predicted_s / true_s)) < log(factor);
}

Test(history, two_runs_are_enough_to_see_a_proportion_but_not_to_invent_one)
{
    RUN(1.004, "sleep", "1");
    RUN(2.003, "sleep", "2");
    cr_assert(is_within(1.05, ASK("sleep", "100").likely_s, 100));
    RUN(1.0, "fetch", "--port 1");
    RUN(1.2, "fetch", "--port 2");
    cr_assert(is_within(1.2, ASK("fetch", "--port 100").likely_s, 1.1));
}

Test(history, a_dozen_noisy_runs_predict_ten_times_the_steps)
{
    struct tg_rng rng = tg_rng_seeded(1);
    int misses = 0;
    for (uint32_t user = 0; user < 200; user++) {
        double start_up_s = tg_rng_uniform(&rng, 0, 1);
        char arguments[64];
        for (int i = 0; i < 12; i++) {
            int steps = 100 * (1 + (int)tg_rng_below(&rng, 10));
            double disturbance = i == 5 ? 2 : exp(0.05 * tg_rng_normal(&rng));
            snprintf(arguments, sizeof arguments, "--fold %u --steps %d", tg_rng_below(&rng, 99),
                     steps);
            RUN((start_up_s + steps / 1000.0) * disturbance, "train", arguments, .user = user);
        }
        double predicted_s = ASK("train", "--fold 500 --steps 10000", .user = user).likely_s;
        misses += !is_within(1.5, predicted_s, start_up_s + 10);
    }
    cr_assert_leq(misses, 6, "%d of 200", misses);
}

Test(history, two_numbers_may_matter_and_the_curve_serves_every_device)
{
    for (int i = 0; i < 16; i++) {
        int epochs = 1 + i * 7 % 5;
        int batch = 8 << i % 4;
        char arguments[64];
        snprintf(arguments, sizeof arguments, "--epochs=%d --batch=%d", epochs, batch);
        RUN(640.0 * epochs / batch / (i % 3 ? 1 : 2), "train", arguments, .on_v100 = i % 3 == 0);
    }
    cr_assert(is_within(1.1, ASK("train", "--epochs=50 --batch=128").likely_s, 250));
    cr_assert(
        is_within(1.1, ASK("train", "--epochs=50 --batch=128", .on_v100 = true).likely_s, 125));
}

Test(history, a_device_keeps_its_curve_while_others_run)
{
    RUN(30, "train", "--steps 10");
    for (int steps = 1; steps <= 40; steps++) {
        char arguments[64];
        snprintf(arguments, sizeof arguments, "--steps %d", steps);
        RUN(steps, "train", arguments, .on_v100 = true);
    }
    cr_assert(is_within(1.05, ASK("train", "--steps 1000").likely_s, 3000));
}

/* The time follows the epochs, and not the port. */
static void teach_epochs(void)
{
    RUN(10, "teacher", "--port 80 --epochs 1");
    RUN(50, "teacher", "--port 20 --epochs 5");
    RUN(20, "teacher", "--port 900 --epochs 2");
}

Test(history, what_one_command_shows_of_a_word_is_presumed_of_others)
{
    RUN(3, "pupil", "--port 1 --epochs 1");
    cr_assert(is_within(1.05, ASK("pupil", "--port 7 --epochs 100").likely_s, 3));
    teach_epochs();
    cr_assert(is_within(1.05, ASK("pupil", "--port 7 --epochs 100").likely_s, 300));

    RUN(6, "pupil", "--port 1 --epochs 2");
    cr_assert(is_within(1.05, ASK("pupil", "--verbose --epochs=100").likely_s, 300));
    cr_assert(
        is_within(1.05, ASK("new", "--epochs 50").order_s, 50 * ASK("new", "--epochs 1").order_s));
    cr_assert_eq(ASK("new", "--port 50").order_s, ASK("new", "--port 1").order_s);
}

Test(history, a_command_overrules_what_is_presumed_of_it)
{
    teach_epochs();
    RUN(3, "plot", "--epochs 1");
    RUN(3.2, "plot", "--epochs 4");
    cr_assert(is_within(1.1, ASK("plot", "--epochs 100").likely_s, 3.1));
}

/* Starts the job where it is ordered first, and returns whether that is the K80. */
static bool starts_on_k80(const char *program, const char *argument)
{
    struct signature signature = sign((struct work){.program = program, .argument = argument});
    struct cost_query query = {.signature = &signature, .time_limit_s = INFINITY};
    struct cost_target targets[] = {target_for(false), target_for(true)};
    struct cost_estimate estimates[2];
    model->predict(model, &query, targets, 2, estimates);
    bool on_k80 = estimates[0].order_s < estimates[1].order_s;
    model->started(model, &query, &targets[!on_k80]);
    return on_k80;
}

/* Runs the job where it is ordered first. On the V100 it takes `v100_s`, or crashes if that is 0.
 */
static bool goes_to_k80(const char *argument, double k80_s, double v100_s)
{
    bool on_k80 = starts_on_k80("job", argument);
    double seconds = on_k80 ? k80_s : v100_s;
    RUN(seconds, "job", argument, .on_v100 = !on_k80,
        .end = seconds > 0 ? COST_END_DONE : COST_END_FAILED);
    return on_k80;
}

static int runs_on_k80(int runs, double k80_s, double v100_s)
{
    static int file;
    int count = 0;
    for (int i = 0; i < runs; i++) {
        char name[] = {(char)('a' + file++ % 26), 0};
        count += goes_to_k80(name, k80_s, v100_s);
    }
    return count;
}

Test(history, a_device_that_looks_slow_is_tried_and_kept_if_it_is_fast)
{
    runs_on_k80(8, 1, 3);
    cr_assert_eq(runs_on_k80(12, 1, 3), 12);
}

Test(history, a_slow_device_gets_two_cheap_trials)
{
    cr_assert_eq(runs_on_k80(20, 9, 1), 2);
}

Test(history, of_jobs_that_start_together_one_makes_the_trial)
{
    RUN(1, "job", .on_v100 = true);
    RUN(1, "job", .on_v100 = true);
    cr_assert(starts_on_k80("job", NULL));
    cr_assert(!starts_on_k80("job", NULL));
}

Test(history, the_trials_of_many_programs_share_a_credit_that_runs_pay_back)
{
    int trials = 0;
    for (char program[] = "a"; *program <= 'e'; (*program)++) {
        RUN(15, program, .on_v100 = true);
        RUN(15, program, .on_v100 = true);
        bool on_k80 = starts_on_k80(program, NULL);
        RUN(on_k80 ? 60 : 15, program, .on_v100 = !on_k80);
        trials += on_k80;
    }
    cr_assert_eq(trials, 2, "%d trials that lose 45 s each", trials);
    RUN(3600, "long", .on_v100 = true);
    cr_assert(starts_on_k80("e", NULL));
}

Test(history, a_dear_trial_is_not_made)
{
    cr_assert_eq(runs_on_k80(20, 9000, 1000), 0);
}

Test(history, a_device_where_the_job_crashes_is_not_tried_for_ever)
{
    cr_assert_eq(runs_on_k80(20, 0, 1), 2);
}

Test(history, an_overrun_is_revised_by_how_sure_the_estimate_was)
{
    for (int i = 0; i < 8; i++) {
        RUN(100, "steady");
        RUN(i % 2 ? 20 : 500, "erratic");
    }
    struct signature signature = sign((struct work){.program = "steady"});
    struct cost_query query = {.signature = &signature, .time_limit_s = INFINITY};
    struct cost_target target = target_for(false);
    cr_assert_lt(model->revise(model, &query, &target, 105), 10);
    cr_assert_gt(model->revise(model, &query, &target, 1000), 500);
    signature = sign((struct work){.program = "erratic"});
    cr_assert_gt(model->revise(model, &query, &target, 105), 100);
}
