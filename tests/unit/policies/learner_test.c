#include <criterion/criterion.h>
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <unistd.h>

#include "common/fs.h"
#include "policies/cost/learner.h"

static struct cost_model *model;
static double now;

/* Runs one job to its end, and returns what was predicted for it. */
static struct cost_estimate run(const char *program, const char *argument, double seconds,
                                enum cost_end end)
{
    const char *argv[] = {program, argument};
    struct cost_record record = {
        .signature = signature_make(&(struct signature_source){.argv = argv, .argc = 2}),
        .time_limit_s = INFINITY,
        .type = "cpu",
        .cpu_milli = 1000,
        .end = end,
        .tasks = 1,
        .run_s = seconds,
        .submitted_at = now,
        .started_at = now,
        .ended_at = now + seconds,
    };
    struct cost_query query = cost_record_query(&record);
    struct cost_target target = cost_record_target(&record);
    struct cost_estimate estimate;
    model->predict(model, &query, &target, 1, &estimate);
    model->started(model, &query, &target);
    model->observe(model, &record);
    now += seconds + 1;
    return estimate;
}

/* Trees come to serve because of one job whose short and long runs take turns. */
static void set_up(void)
{
    model = learner_create();
    for (int i = 0; i < 410; i++)
        run("cycle", "", i % 2 ? 100 : 1, COST_END_DONE);
    cr_assert_not_null(learner_trees(model));
}

static void tear_down(void)
{
    cost_model_destroy(model);
}

TestSuite(learner, .timeout = 120, .init = set_up, .fini = tear_down);

static void assert_times_near(struct cost_estimate estimate, double seconds)
{
    cr_assert_float_eq(estimate.likely_s, seconds, 0.2 * seconds, "likely %g", estimate.likely_s);
    cr_assert_float_eq(estimate.order_s, seconds, 0.3 * seconds, "order %g", estimate.order_s);
}

Test(learner, trees_learn_what_averages_cannot)
{
    double short_s = run("cycle", "", 1, COST_END_DONE).likely_s;
    double long_s = run("cycle", "", 100, COST_END_DONE).likely_s;
    cr_assert_float_eq(short_s, 1, 0.2);
    cr_assert_float_eq(long_s, 100, 20);
}

Test(learner, trees_fitted_on_other_work_leave_regular_work_alone)
{
    run("sleep", "1", 1.01, COST_END_DONE);
    run("sleep", "1", 1.00, COST_END_DONE);
    run("sleep", "1", 1.02, COST_END_DONE);
    assert_times_near(run("sleep", "1", 1, COST_END_DONE), 1);
    run("sleep", "2", 2, COST_END_DONE);
    assert_times_near(run("sleep", "100", 100, COST_END_DONE), 100);
}

Test(learner, crashes_and_a_cancellation_do_not_make_a_job_short)
{
    for (int i = 0; i < 12; i++)
        run("train", "", 600 + i, COST_END_DONE);
    for (int i = 0; i < 5; i++)
        run("train", "", 20, COST_END_FAILED);
    assert_times_near(run("train", "", 30, COST_END_CUT), 610);
    assert_times_near(run("train", "", 610, COST_END_DONE), 610);

    run("broken", "", 0.01, COST_END_FAILED);
    struct cost_estimate after_crash = run("broken", "", 50, COST_END_DONE);
    cr_assert(!cost_is_known(&after_crash) && after_crash.order_s > 0.5);
}

Test(learner, a_file_reads_back_and_any_damage_is_refused)
{
    char path[] = "/tmp/triga-trees-XXXXXX";
    struct tg_buffer file = {0};
    struct tg_error err;
    close(mkstemp(path));
    trees_encode(learner_trees(model), &file);
    cr_assert_eq(tg_replace_file(path, file.data, file.size, 0600, &err), 0);
    struct trees *read = trees_read(path, &err);
    cr_assert_not_null(read, "%s", err.message);
    cr_assert_arr_eq(read, learner_trees(model), sizeof *read);
    free(read);

    for (size_t at = 0; at < file.size; at = 2 * at + 1) {
        cr_assert_eq(tg_replace_file(path, file.data, at, 0600, &err), 0);
        cr_assert(!trees_read(path, &err) && err.code == EINVAL, "cut at %zu", at);
        file.data[at] ^= 1;
        cr_assert_eq(tg_replace_file(path, file.data, file.size, 0600, &err), 0);
        cr_assert(!trees_read(path, &err) && err.code == EINVAL, "changed at %zu", at);
        file.data[at] ^= 1;
    }
    unlink(path);
    tg_buffer_fini(&file);
}
