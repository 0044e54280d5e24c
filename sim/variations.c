#include "sim/variations.h"

#include <errno.h>
#include <math.h>

#include "common/rng.h"

enum {
    MOST_DRAWS = 1000 * 1000,
    FILL_PERCENT = 130, /* so much is turned away that what is left idle is of no use */
};

static double fastest_s(const struct trace_job *job, const struct sim_cluster *cluster)
{
    double run_s = INFINITY;
    TG_FOREACH (class, &cluster->classes)
        for (size_t i = 0; i < job->option_count; i++)
            if (sim_class_suits(class, &job->options[i]))
                run_s = fmin(run_s, sim_cluster_run(cluster, class, &job->truth).run_s);
    return run_s;
}

void vary_deadlines(struct trace *trace, const struct sim_cluster *cluster, double share,
                    double factor, uint64_t seed)
{
    struct tg_rng rng = tg_rng_seeded(~seed); /* not the same numbers as the noise's */
    TG_FOREACH (job, &trace->jobs) {
        bool is_due = tg_rng_uniform(&rng, 0, 1) < share;
        double allowed_s = factor * fastest_s(job, cluster);
        job->deadline_at = is_due && isfinite(allowed_s) ? job->submitted_at + allowed_s : 0;
    }
}

void vary_by_noise(struct trace *trace, double deviation, uint64_t seed)
{
    struct tg_rng rng = tg_rng_seeded(seed);
    TG_FOREACH (job, &trace->jobs) {
        double factor = exp(deviation * (tg_rng_normal(&rng) - deviation / 2));
        trace_truth_scale(&job->truth, factor, &trace->arena);
    }
}

void vary_run_times(struct trace *trace, double run_s)
{
    /* Measured on no model in particular, so that every model is scaled from it. */
    struct trace_run run = {.type = "", .model = "", .speed = 1, .run_s = run_s};
    const struct trace_run *runs = tg_arena_memdup(&trace->arena, &run, sizeof run);
    TG_FOREACH (job, &trace->jobs) {
        job->truth = (struct trace_truth){
            .run_s = run_s, .end = job->truth.end, .runs = runs, .run_count = 1};
        job->signature.number_count = 0;
    }
}

int vary_to_fill(struct trace *trace, const struct sim_cluster *cluster, uint64_t seed,
                 struct tg_error *err)
{
    uint64_t wanted_milli = sim_cluster_milli(cluster, true) * FILL_PERCENT / 100;

    struct tg_rng rng = tg_rng_seeded(seed);
    __typeof__(trace->jobs) drawn = {0};
    uint64_t asked_milli = 0;
    while (asked_milli < wanted_milli && drawn.count < MOST_DRAWS) {
        const struct trace_job *like =
            &trace->jobs.items[tg_rng_below(&rng, (uint32_t)trace->jobs.count)];
        asked_milli += like->options->device_milli;
        TG_PUSH(&drawn, (struct trace_job){
                            .submitted_at = (double)drawn.count,
                            .options = like->options,
                            .option_count = like->option_count,
                            .task_count = 1,
                            .signature = like->signature,
                            .truth = {.run_s = 2.0 * MOST_DRAWS, .ignores_speed = true},
                        });
    }
    TG_ARRAY_FREE(&trace->jobs);
    trace->jobs = drawn;
    if (asked_milli == 0 || asked_milli < wanted_milli)
        return tg_fail(err, EINVAL, "--fill needs nodes with devices, and jobs that ask for them");
    return 0;
}
