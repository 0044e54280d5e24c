/* Episodes from recorded jobs. One replay of a trace is mostly luck, so each episode takes another
 * part of it, and changes the load. */
#include "sim/train/episode.h"

#include <errno.h>

#include "common/macros.h"

enum {
    LEAST_JOBS = 200,
    MOST_JOBS = 700,
    MOST_JOBS_ON_ONE_MODEL = 2000, /* these traces have a few long jobs among many short ones */
    MOST_TASKS = 50 * 1000,
    REFRESHED_JOBS = 3, /* fewer than usual: it saves time, and changes little in a short queue */
    NODE_DEVICES = 8,
    MOST_DEVICES = 4096, /* of one model */
};

static const double work_deviation = 0.5; /* of its logarithm */

struct stretch {
    const struct trace_job *jobs;
    size_t count;
};

static struct stretch draw_stretch(const struct replay *history, struct tg_rng *rng, size_t most)
{
    size_t count = (size_t)ceil(tg_rng_uniform(rng, 0.4, 1) * (double)history->job_count);
    count = TG_MIN(count, most);
    size_t first = tg_rng_below(rng, (uint32_t)(history->job_count - count + 1));
    return (struct stretch){history->jobs + first, count};
}

static void draw_on_cluster(const struct source *source, struct tg_rng *rng,
                            struct episode *episode)
{
    struct stretch stretch = draw_stretch(&source->history, rng, MOST_JOBS_ON_ONE_MODEL);
    uint64_t tasks = 0;
    for (size_t i = 0; i < stretch.count && tasks < MOST_TASKS; i++) {
        struct trace_job job = stretch.jobs[i];
        job.task_count = TG_MIN(job.task_count, (uint32_t)MOST_TASKS);
        TG_PUSH(&episode->jobs, job);
        tasks += job.task_count;
    }
    episode->cluster = source->history.cluster;
    episode_scale_arrivals(episode, tg_rng_uniform(rng, 0.7, 1.15));
}

struct source source_on_cluster(const char *name, const struct replay *history)
{
    return (struct source){name, 1, draw_on_cluster, *history};
}

static uint32_t units_of(const struct trace_job *job)
{
    const struct shape *shape = job->options;
    uint32_t milli = *shape->device_type ? shape->device_milli : shape->cpu_milli;
    return TG_MAX(milli / SHAPE_WHOLE, 1U);
}

/* A drawn cluster has at least this many of each model, so that some job fits. */
static uint32_t least_units(const struct episode *episode)
{
    uint32_t narrowest = MOST_DEVICES;
    TG_FOREACH (job, &episode->jobs)
        narrowest = TG_MIN(narrowest, units_of(job));
    return TG_MAX(narrowest, (uint32_t)NODE_DEVICES);
}

/* In seconds of one device of speed 1, going by the fastest model that can run it. */
static double work_of(const struct trace_job *job)
{
    struct trace_run fastest = {.run_s = job->truth.run_s};
    for (size_t i = 0; i < job->truth.run_count; i++)
        if (isfinite(job->truth.runs[i].run_s) && job->truth.runs[i].speed > fastest.speed)
            fastest = job->truth.runs[i];
    return fastest.run_s * (fastest.speed > 0 ? fastest.speed : 1) * units_of(job) *
           job->task_count;
}

/* The devices of speed 1 that the jobs would keep busy for as long as they keep arriving. */
static double offered_units(const struct episode *episode)
{
    double work = 0;
    TG_FOREACH (job, &episode->jobs)
        work += work_of(job);
    const struct trace_job *jobs = episode->jobs.items;
    return work / fmax(jobs[episode->jobs.count - 1].submitted_at - jobs->submitted_at, 1);
}

/* Returns their capacity, in devices of speed 1. */
static double add_model(struct episode *episode, const struct trace_run *model, double wanted)
{
    uint32_t units = (uint32_t)TG_CLAMP(round(wanted), least_units(episode), MOST_DEVICES);
    bool is_cpu = !*episode->jobs.items->options->device_type;
    struct sim_nodes nodes = {.speed = model->speed};
    memcpy(nodes.shape.device_type, episode->jobs.items->options->device_type, SHAPE_TYPE_BYTES);
    snprintf(nodes.shape.model, sizeof nodes.shape.model, "%s", model->model);

    uint32_t *milli = is_cpu ? &nodes.shape.cpu_milli : &nodes.shape.device_milli;
    nodes.count = units / NODE_DEVICES;
    *milli = NODE_DEVICES * SHAPE_WHOLE;
    episode_add_nodes(episode, &nodes);
    nodes.count = 1;
    *milli = units % NODE_DEVICES * SHAPE_WHOLE;
    if (*milli)
        episode_add_nodes(episode, &nodes);
    return units * model->speed;
}

/* Has the models that the trace measured, in shares that differ by up to three times. */
static double draw_cluster(struct episode *episode, struct tg_rng *rng, double wanted)
{
    const struct trace_truth *truth = &episode->jobs.items->truth;
    if (truth->run_count == 0)
        return add_model(episode, &(struct trace_run){.model = "", .speed = 1}, wanted);

    double speeds = 0;
    for (size_t i = 0; i < truth->run_count; i++)
        speeds += truth->runs[i].speed;
    double capacity = 0;
    for (size_t i = 0; i < truth->run_count; i++)
        capacity +=
            add_model(episode, &truth->runs[i], tg_rng_uniform(rng, 0.5, 1.5) * wanted / speeds);
    return capacity;
}

/* Thinning shrinks the cluster but not the jobs, and the widest would have it to themselves. */
static void narrow_jobs(struct episode *episode, double capacity)
{
    uint32_t widest = (uint32_t)TG_CLAMP(capacity / 4, least_units(episode), MOST_DEVICES);
    size_t kept = 0;
    TG_FOREACH (job, &episode->jobs)
        if (units_of(job) <= widest)
            episode->jobs.items[kept++] = *job;
    episode->jobs.count = kept ? kept : episode->jobs.count;
}

/* A trace's mean completion time is that of its few longest jobs, and a network can learn those by
 * heart. So each episode changes every job's amount of work. */
static void vary_work(struct episode *episode, struct tg_rng *rng)
{
    TG_FOREACH (job, &episode->jobs) {
        double factor = exp(work_deviation * tg_rng_normal(rng));
        trace_truth_scale(&job->truth, factor, &episode->arena);
        job->size *= factor;
    }
}

static void draw_with_cluster(const struct source *source, struct tg_rng *rng,
                              struct episode *episode)
{
    struct stretch stretch = draw_stretch(&source->history, rng, SIZE_MAX);
    bool is_mixed = stretch.jobs->truth.run_count > 1;
    double most = is_mixed ? tg_rng_uniform(rng, LEAST_JOBS, MOST_JOBS) : MOST_JOBS_ON_ONE_MODEL;
    double share = fmin(0.9, most / (double)stretch.count);
    for (size_t i = 0; i < stretch.count; i++)
        if (i == 0 || tg_rng_uniform(rng, 0, 1) < share)
            TG_PUSH(&episode->jobs, stretch.jobs[i]);

    /* Without a size to say so, the change would only be noise to the estimator. */
    if (stretch.jobs->size > 0)
        vary_work(episode, rng);

    /* On a mixed cluster the jobs are few and long, so much of their work falls after the last
     * arrival, and it takes more than a full load to make them queue. */
    double load = is_mixed ? tg_rng_uniform(rng, 0.6, 1.6) : tg_rng_uniform(rng, 0.5, 0.9);
    narrow_jobs(episode, offered_units(episode) / load);
    double offered = offered_units(episode);
    double capacity = draw_cluster(episode, rng, offered / load);
    episode_scale_arrivals(episode, offered / load / capacity);
}

static bool takes_any_nodes(const struct trace_job *job, const char *type)
{
    const struct shape *shape = job->options;
    return job->option_count == 1 && shape->span && !*shape->model && !shape->memory_bytes &&
           strcmp(shape->device_type, type) == 0;
}

static bool suits_drawn_clusters(const struct replay *history)
{
    bool any_fits = false;
    for (size_t i = 0; i < history->job_count; i++) {
        if (!takes_any_nodes(&history->jobs[i], history->jobs->options->device_type))
            return false;
        any_fits |= units_of(&history->jobs[i]) <= MOST_DEVICES;
    }
    return any_fits;
}

int source_on_drawn_clusters(struct source *source, const char *name, const struct replay *history,
                             struct tg_error *err)
{
    if (!suits_drawn_clusters(history))
        return tg_fail(err, EINVAL,
                       "the jobs of %s need particular nodes; describe the cluster with --nodes",
                       name);
    *source = (struct source){name, history->jobs->truth.run_count > 1 ? 2 : 1, draw_with_cluster,
                              *history};
    source->history.core.refresh_jobs = REFRESHED_JOBS;
    return 0;
}
