/* Fair share, limits, reserved nodes and changes to jobs. */
#include "tests/unit/core/rig.h"

#include <assert.h>

#include "common/array.h"
#include "common/macros.h"
#include "common/rng.h"

TestSuite(sharing, .timeout = 120);

static const char *const policies[] = {"fifo", "easy", "spf", "saf", "eft", "advantage", "rl"};

#define USER(rig, user, ...) \
    core_put_user((rig)->core, user, &(struct core_terms){.weight = 1, __VA_ARGS__})
#define LIMIT(resource, most) .limits = &(struct core_limit){resource, most}, .limit_count = 1

static void set_weight(struct rig *rig, uint32_t user, double weight)
{
    core_put_user(rig->core, user, &(struct core_terms){.weight = weight});
}

/* A user who keeps the queue full. */
struct rival {
    const char *shape;
    double units; /* of the resource that is fought over */
    double run_s;
    size_t backlog;
    double weight;
};

struct running {
    uint64_t attempt;
    uint32_t user;
    double started_at;
    double ends_at;
};

struct contest {
    struct rig *rig;
    const struct rival *rivals;
    struct tg_rng rng;
    TG_ARRAY(uint32_t) owners; /* by job */
    TG_ARRAY(struct running) running;
    double used[2];
};

static void enter(struct contest *contest, uint32_t user)
{
    const struct rival *rival = &contest->rivals[user];
    SUBMIT(contest->rig, rival->shape, .user = user, .size = rival->run_s);
    TG_PUSH(&contest->owners, user);
}

static void start_what_can(struct contest *contest)
{
    struct rig *rig = contest->rig;
    do {
        core_schedule(rig->core, rig->now);
        struct core_decision decision;
        while (core_next_decision(rig->core, &decision)) {
            if (decision.kind != CORE_START_ATTEMPT)
                continue;
            assert(decision.job <= contest->owners.count && contest->owners.items);
            uint32_t user = contest->owners.items[decision.job - 1];
            double run_s =
                contest->rivals[user].run_s * (50 + tg_rng_below(&contest->rng, 100)) / 100;
            TG_PUSH(&contest->running,
                    (struct running){decision.attempt->id, user, rig->now, rig->now + run_s});
            enter(contest, user);
        }
    } while (core_next_wake(rig->core) <= rig->now);
}

static void end_next(struct contest *contest)
{
    struct rig *rig = contest->rig;
    struct running *next = contest->running.items;
    assert(next);
    TG_FOREACH (running, &contest->running)
        next = running->ends_at < next->ends_at ? running : next;
    rig->now = next->ends_at;
    contest->used[next->user] += contest->rivals[next->user].units * (rig->now - next->started_at);
    rig_report(rig, next->attempt, 0, CORE_TASK_SUCCEEDED);
    HOLDS(core_attempt_ended(rig->core, rig->now,
                             &(struct core_attempt_end){.attempt = next->attempt}));
    *next = contest->running.items[--contest->running.count];
}

/* Returns the worse of the two users' errors, as a part of the share that they should have had. */
static double share_error(struct rig *rig, const struct rival rivals[2], double length_s)
{
    struct contest contest = {.rig = rig, .rivals = rivals, .rng = tg_rng_seeded(1)};
    NODE(rig, "a", "cpu=4,mem=16G,gpu=4");
    NODE(rig, "b", "cpu=4,mem=16G,gpu=4");
    for (uint32_t user = 0; user < 2; user++) {
        set_weight(rig, user, rivals[user].weight);
        for (size_t i = 0; i < rivals[user].backlog; i++)
            enter(&contest, user);
    }
    for (start_what_can(&contest); rig->now < length_s; start_what_can(&contest))
        end_next(&contest);
    TG_FOREACH (running, &contest.running)
        contest.used[running->user] +=
            rivals[running->user].units * (rig->now - running->started_at);

    double worst = 0;
    for (uint32_t user = 0; user < 2; user++) {
        double share = contest.used[user] / (contest.used[0] + contest.used[1]);
        double due = rivals[user].weight / (rivals[0].weight + rivals[1].weight);
        worst = fmax(worst, fabs(share / due - 1));
    }
    TG_ARRAY_FREE(&contest.owners);
    TG_ARRAY_FREE(&contest.running);
    rig_destroy(rig);
    return worst;
}

/* The first user of each has a hundred times the jobs waiting, or runs that many more. */
static const struct rival contests[][2] = {
    {{"cpu", 1, 60, 800, 1}, {"cpu", 1, 60, 8, 1}},
    {{"cpu", 1, 60, 800, 1}, {"cpu", 1, 60, 8, 3}},
    {{"gpu", 1, 4, 16, 1}, {"gpu", 1, 400, 8, 1}},
    {{"gpu", 1, 30, 200, 2}, {"gpu=4", 4, 200, 2, 1}},
    {{"cpu=0.5,mem=4G", 1, 30, 200, 1}, {"cpu=0.5,mem=8G", 2, 100, 4, 2}},
};

Test(sharing, users_get_their_weights_under_every_policy_though_the_backlog_is_overdue)
{
    double worst = 0;
    for (size_t i = 0; i < TG_COUNT(contests); i++) {
        for (size_t p = 0; p < TG_COUNT(policies); p++) {
            struct rig *rig =
                RIG(.policy = policies[p], .half_life_s = 10000, .wait_bound_s = 1000);
            rig->oracle.error = pow(100, (double)((i + p) % 3) - 1);
            double error = share_error(rig, contests[i], 12000);
            cr_expect_lt(error, 0.05, "contest %zu, %s: off by %g", i, policies[p], error);
            worst = fmax(worst, error);
        }
    }
    cr_log_info("the worst share is off by %.1f%%", 100 * worst);
    cr_assert_gt(share_error(RIG(.policy = "fifo"), contests[0], 12000), 0.5);
}

/* Small jobs of 7 s from two users never let a node empty. At 100 s one of them, or a newcomer,
 * asks for a whole node. Returns when that starts. */
static double start_under_a_stream(struct rig *rig, uint32_t user, double limit_s)
{
    NODE(rig, "a", "cpu=8");
    NODE(rig, "b", "cpu=8");
    set_weight(rig, 1, 100);
    uint64_t big = 0;
    for (; rig->now < 400 && !rig_attempt(rig, big); rig->now++) {
        for (uint64_t job = 1; job <= rig->jobs; job++)
            if (rig_attempt(rig, job) && rig_attempt(rig, job)->started_at + 7 <= rig->now)
                rig_finish(rig, job);
        if (rig->now == 100)
            big = SUBMIT(rig, "cpu=8", .user = user, .size = 1000);
        for (uint32_t i = 0; i < (rig->now < 100 ? 2 : 4); i++)
            SUBMIT(rig, "cpu", .user = i % 2, .size = 7, .time_limit_s = limit_s);
        rig_pass(rig);
    }
    double started_at = rig->now - 1;
    rig_destroy(rig);
    return started_at;
}

Test(sharing, a_whole_node_job_starts_by_its_bound_under_every_policy_whoever_owns_it)
{
    for (size_t p = 0; p < TG_COUNT(policies); p++) {
        for (uint32_t i = 0; i < 12; i++) {
            struct rig *rig = RIG(.policy = policies[p], .half_life_s = 1e4, .wait_bound_s = 50);
            rig->oracle.error = i % 2 ? 0.01 : 1;
            double at = start_under_a_stream(rig, i % 3, i < 6 ? 0 : 7);
            cr_expect_leq(at, 100 + 50 + 7, "%s, case %u: at %g", policies[p], i, at);
        }
    }
}

static void use(struct rig *rig, uint32_t user, const char *shape, double seconds)
{
    uint64_t job = SUBMIT(rig, shape, .user = user);
    rig_pass(rig);
    rig->now += seconds;
    rig_finish(rig, job);
    rig_pass(rig);
}

Test(sharing, the_policy_chooses_within_the_tolerance_and_old_use_fades)
{
    struct rig *rig = RIG(.half_life_s = 1e5);
    NODE(rig, "a", "cpu=1,gpu=1");
    use(rig, 1, "cpu", 102);
    use(rig, 2, "gpu", 100);
    use(rig, 3, "gpu", 110);
    SUBMIT(rig, "cpu", .user = 1, .size = 2);
    SUBMIT(rig, "cpu", .user = 2, .size = 3);
    SUBMIT(rig, "cpu", .user = 3, .size = 1);
    EXPECT(rig, "start 4.0 on a");

    struct core_why why;
    cr_assert(core_why(rig->core, rig->now, 6, &why));
    cr_assert(why.users_ahead == 1 && why.expected_start == rig->now + 5);
    size_t count;
    struct core_in_line *line = core_lineup(rig->core, rig->now, &count);
    cr_assert(count == 2 && line[0].job == 5 && line[1].job == 6);
    cr_assert(line[0].expected_start == rig->now + 2 && line[1].expected_start == rig->now + 5);
    free(line);

    struct core_usage now;
    struct core_usage later;
    cr_assert(core_usage(rig->core, rig->now, 3, &now));
    cr_assert(core_usage(rig->core, rig->now + 1e5, 3, &later));
    cr_assert_float_eq(later.share / now.share, 0.5, 1e-9);
    cr_assert_float_eq(later.meters[1].total, 110 * SHAPE_WHOLE, 1e-6);
    rig_destroy(rig);
}

Test(sharing, a_turn_that_is_declined_passes_on)
{
    struct rig *rig = RIG(.half_life_s = 1e5);
    NODE(rig, "slow", "cpu=1,gpu=1,model=k80");
    NODE(rig, "fast", "cpu=1,gpu=1,model=v100");
    SUBMIT(rig, "model=v100", .user = 1, .size = 40);
    EXPECT(rig, "start 1.0 on fast/gpu0");
    SUBMIT(rig, "gpu", .user = 2, .size = 400);
    SUBMIT(rig, "model=k80", .user = 1, .size = 400);
    EXPECT(rig, "start 3.0 on slow/gpu0");
    rig_destroy(rig);
}

Test(sharing, room_is_gathered_for_a_user_who_is_behind_but_not_against_priority)
{
    struct rig *rig = RIG(.half_life_s = 1e5, .wait_bound_s = 1000);
    NODE(rig, "a", "cpu=2");
    SUBMIT(rig, "cpu", .user = 1, .size = 50);
    rig_pass(rig);
    SUBMIT(rig, "cpu=2", .user = 2);
    SUBMIT(rig, "cpu", .user = 1);
    EXPECT(rig, "");
    cr_assert_str_eq(rig_reason(rig, 3), "fair_share");
    SUBMIT(rig, "cpu", .user = 1, .time_limit_s = 50);
    EXPECT(rig, "start 4.0 on a");
    rig_finish(rig, 4);
    SUBMIT(rig, "cpu", .user = 1, .priority = 1, .priority_is_global = true);
    EXPECT(rig, "4 done; start 5.0 on a");
    rig->now = 50;
    rig_finish(rig, 1);
    rig_finish(rig, 5);
    EXPECT(rig, "1 done; 5 done; start 2.0 on a");
    rig_destroy(rig);
}

Test(sharing, limits_bind_users_and_groups_and_hold_up_nobody_else)
{
    struct rig *rig = RIG(.policy = "fifo");
    NODE(rig, "a", "cpu=8,gpu=8");
    core_put_group(rig->core, "lab", &(struct core_limit){"gpu", 3000}, 1);
    USER(rig, 1, LIMIT("gpu", 2000), .groups = (const char *[]){"lab"}, .group_count = 1);
    USER(rig, 2, .groups = (const char *[]){"lab"}, .group_count = 1);
    SUBMIT(rig, "gpu", .user = 1, .task_count = 3, .priority = 1, .priority_is_global = true);
    SUBMIT(rig, "gpu", .user = 2, .task_count = 2);
    SUBMIT(rig, "gpu", .user = 3);
    EXPECT(rig, "start 1.0 on a/gpu0; start 1.1 on a/gpu1; start 2.0 on a/gpu2; "
                "start 3.0 on a/gpu3");

    struct core_why why;
    cr_assert(core_why(rig->core, 0, 2, &why));
    cr_assert_str_eq(why.reason, "limit");
    cr_assert_str_eq(why.options[0].detail, "group lab has a limit of gpu=3, with 3 in use");
    struct tg_error err;
    struct shape shape = {.device_type = "gpu", .device_milli = 3000};
    cr_assert(core_within_limits(rig->core, 2, &shape, &err));
    cr_assert_not(core_within_limits(rig->core, 1, &shape, &err));

    set_weight(rig, 2, 1);
    EXPECT(rig, "start 2.1 on a/gpu4");
    rig_destroy(rig);
}

Test(sharing, an_overdue_job_gets_the_next_of_its_limit)
{
    struct rig *rig = RIG(.wait_bound_s = 10);
    NODE(rig, "a", "cpu=8");
    USER(rig, 1, LIMIT("cpu", 2000));
    SUBMIT(rig, "cpu=2", .user = 1, .size = 1000);
    SUBMIT(rig, "cpu", .user = 1, .task_count = 100);
    EXPECT(rig, "start 2.0 on a; start 2.1 on a");
    rig->now = 10;
    rig_finish(rig, 2);
    EXPECT(rig, "");
    rig_finish(rig, 2);
    EXPECT(rig, "start 1.0 on a");
    rig_destroy(rig);
}

Test(sharing, a_retry_returns_to_its_node_if_a_limit_rules_out_the_others)
{
    struct rig *rig = RIG();
    NODE(rig, "a", "cpu=1,fpga=1");
    NODE(rig, "b", "cpu=2");
    USER(rig, 0, LIMIT("cpu", 1000));
    SUBMIT(rig, "fpga|cpu=2");
    EXPECT(rig, "start 1.0 on a/fpga0");
    rig_end(rig, 1, CORE_TASK_LOST);
    EXPECT(rig, "retry 1.0; start 1.0 on a/fpga0");
    rig_destroy(rig);
}

Test(sharing, an_array_runs_no_more_than_it_allows_but_a_lost_task_does_not_count)
{
    struct rig *rig = RIG(.node_timeout_s = 10);
    NODE(rig, "a", "cpu=1");
    NODE(rig, "b", "cpu=4");
    SUBMIT(rig, "cpu", .task_count = 9, .most_running = 2);
    EXPECT(rig, "start 1.0 on a; start 1.1 on b");
    cr_assert_str_eq(rig_reason(rig, 1), "array_limit");
    core_node_heard(rig->core, rig->now = 10, 2);
    EXPECT(rig, "lost a; supersede 1.0; retry 1.0; start 1.2 on b");
    rig_destroy(rig);
}

Test(sharing, a_reserved_node_is_its_owners_first_choice_until_the_date)
{
    struct rig *rig = RIG();
    NODE(rig, "a", "cpu=1");
    NODE(rig, "b", "cpu=2");
    core_reserve_node(rig->core, 2, &(struct core_reservation){.group = "lab", .until = 50});
    USER(rig, 1, .groups = (const char *[]){"lab"}, .group_count = 1);
    SUBMIT(rig, "cpu", .user = 1);
    SUBMIT(rig, "node=b", .user = 2);
    EXPECT(rig, "start 1.0 on b");

    struct core_why why;
    cr_assert(core_why(rig->core, 0, 2, &why));
    cr_assert_str_eq(why.reason, "node_reserved");
    cr_assert_eq(why.expected_start, 50);
    cr_assert_eq(rig->now = core_next_wake(rig->core), 50);
    EXPECT(rig, "start 2.0 on b");
    rig_destroy(rig);
}

Test(sharing, an_update_reorders_and_a_retry_reopens_a_job)
{
    struct rig *rig = RIG();
    NODE(rig, "a", "cpu=1");
    SUBMIT(rig, "cpu");
    SUBMIT(rig, "cpu", .task_count = 2, .size = 100);
    cr_assert(core_update_job(rig->core, 0, 2, &(struct core_update){.priority = 1}));
    EXPECT(rig, "start 2.0 on a");
    rig_end(rig, 2, CORE_TASK_FAILED);
    EXPECT(rig, "start 2.1 on a");
    cr_assert(core_retry_tasks(rig->core, 0, 2, &(struct core_range){0, 1}, 1));
    rig_finish(rig, 2);
    EXPECT(rig, "start 2.0 on a");
    rig_finish(rig, 2);
    EXPECT(rig, "2 done; start 1.0 on a");
    rig_destroy(rig);
}
