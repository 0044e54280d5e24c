#include "sim/replay.h"

#include <criterion/criterion.h>

#include "common/macros.h"
#include "common/rng.h"
#include "sim/metrics.h"

TestSuite(replay, .timeout = 60);

enum {
    JOBS = 300
};

static const struct shape shapes[] = {
    {.device_type = "gpu", .device_milli = 1000, .span = true},
    {.device_type = "gpu", .device_milli = 3000, .span = true},
};

static void make_jobs(struct trace_job jobs[JOBS])
{
    struct tg_rng rng = tg_rng_seeded(7);
    double now = 0;
    for (size_t i = 0; i < JOBS; i++) {
        uint32_t user = tg_rng_below(&rng, 4);
        now += tg_rng_uniform(&rng, 0, 60);
        jobs[i] = (struct trace_job){
            .submitted_at = now,
            .user = user,
            .options = &shapes[tg_rng_below(&rng, TG_COUNT(shapes))],
            .option_count = 1,
            .task_count = 1,
            .signature = signature_make(&(struct signature_source){.user = user}),
            .truth.run_s = (1 + user) * tg_rng_uniform(&rng, 10, 70),
        };
    }
}

static void run(const struct trace_job jobs[JOBS], struct replay_log *log)
{
    struct tg_error err;
    struct sim_cluster cluster = {0};
    cr_assert_eq(sim_cluster_add_text(&cluster, "2:gpu=2,model=v100", &err), 0);
    cr_assert_eq(sim_cluster_add_text(&cluster, "2:gpu=2,model=k80", &err), 0);
    struct replay replay = {
        .jobs = jobs,
        .job_count = JOBS,
        .cluster = &cluster,
        .core = core_default_config(),
        .estimates = REPLAY_LEARNED,
    };
    replay.core.policy = policy_create("rl", &err);
    replay.core.cost = cost_history_create();
    replay_run(&replay, log);
    cr_assert_eq(replay_measure(&replay, log).jobs, JOBS);
    policy_destroy(replay.core.policy);
    cost_model_destroy(replay.core.cost);
    sim_cluster_fini(&cluster);
}

static size_t count_moved_starts(const struct replay_log *a, const struct replay_log *b,
                                 double before)
{
    size_t moved = 0;
    for (size_t i = 0; i < JOBS; i++) {
        double first = a->outcomes.items[i].started_at;
        double second = b->outcomes.items[i].started_at;
        moved += first != second && fmin(first, second) < before;
    }
    return moved;
}

Test(replay, how_a_job_ends_changes_nothing_before_it_ends)
{
    static struct trace_job jobs[JOBS];
    struct replay_log usual = {0};
    struct replay_log changed = {0};
    make_jobs(jobs);
    run(jobs, &usual);

    for (size_t victim = 0; victim < JOBS / 2; victim += 15) {
        make_jobs(jobs);
        jobs[victim].truth.run_s *= 50;
        jobs[victim].truth.end = COST_END_FAILED;
        run(jobs, &changed);
        cr_expect_eq(count_moved_starts(&usual, &changed, usual.outcomes.items[victim].ended_at),
                     0);
        cr_expect_gt(count_moved_starts(&usual, &changed, INFINITY), 0);
    }
    replay_log_fini(&usual);
    replay_log_fini(&changed);
}
