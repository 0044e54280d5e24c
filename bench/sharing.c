/* What fair share costs the core: CPU time for each job through a full queue, with it and without,
 * for more and more users. */
#include <math.h>
#include <stdio.h>
#include <time.h>

#include "common/macros.h"
#include "daemon/core/sharing.h"

enum {
    NODES = 16,
    NODE_CPUS = 16,
    SLOTS = NODES * NODE_CPUS,
    QUEUED_JOBS = 20000,
    TIMED_JOBS = 10000,
};

struct bench {
    struct core *core;
    uint32_t users;
    uint64_t jobs;
    uint64_t oldest_attempt;
    double now;
};

static double cpu_s(void)
{
    return (double)clock() / CLOCKS_PER_SEC;
}

static void submit(struct bench *bench)
{
    struct tg_error unused;
    uint32_t user = (uint32_t)(bench->jobs % bench->users);
    struct core_job job = {
        .id = ++bench->jobs,
        .user = user,
        .options = &(struct shape){0},
        .option_count = 1,
        .task_count = 1,
        .signature = signature_make(
            &(struct signature_source){.user = user, .argv = (const char *[]){"true"}, .argc = 1}),
        .submitted_at = bench->now,
    };
    core_submit(bench->core, bench->now, &job, &unused);
}

static void settle(struct bench *bench)
{
    do {
        core_schedule(bench->core, bench->now);
        for (struct core_decision decision; core_next_decision(bench->core, &decision);)
            continue;
    } while (core_next_wake(bench->core) <= bench->now);
}

static void fill(struct bench *bench)
{
    for (uint32_t id = 0; id < NODES; id++) {
        struct tg_error unused;
        struct core_node node = {
            .id = id, .name = (char[]){(char)('a' + id), 0}, .cpu_milli = NODE_CPUS * SHAPE_WHOLE};
        core_put_node(bench->core, 0, &node, &unused);
        core_node_link(bench->core, 0, id, true);
    }
    while (bench->jobs < QUEUED_JOBS)
        submit(bench);
    settle(bench);
}

static void replace_oldest(struct bench *bench)
{
    uint64_t attempt = bench->oldest_attempt++;
    bench->now += 1;
    core_task_ended(bench->core, bench->now,
                    &(struct core_result){.attempt = attempt, .run_s = SLOTS});
    core_attempt_ended(bench->core, bench->now, &(struct core_attempt_end){.attempt = attempt});
    submit(bench);
    settle(bench);
}

static double microseconds_per_job(uint32_t users, double half_life_s)
{
    struct tg_error unused;
    struct core_config config = core_default_config();
    config.cost = cost_history_create();
    config.policy = policy_create("rl", &unused);
    config.node_timeout_s = INFINITY;
    config.share_half_life_s = half_life_s;
    struct bench bench = {core_create(&config), users, .oldest_attempt = config.first_attempt_id};
    fill(&bench);

    double began_s = cpu_s();
    for (int i = 0; i < TIMED_JOBS; i++)
        replace_oldest(&bench);
    double spent_s = cpu_s() - began_s;
    core_destroy(bench.core);
    policy_destroy(config.policy);
    cost_model_destroy(config.cost);
    return spent_s / TIMED_JOBS * 1e6;
}

int main(void)
{
    static const uint32_t users[] = {1, 20, 1000};
    puts("| Users | Without fair share, us a job | With | Ratio |\n|---|---|---|---|");
    for (size_t i = 0; i < TG_COUNT(users); i++) {
        double without = microseconds_per_job(users[i], 0);
        double with = microseconds_per_job(users[i], 86400);
        printf("| %u | %.0f | %.0f | %.2f |\n", users[i], without, with, with / without);
    }
    return 0;
}
