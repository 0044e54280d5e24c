#include "sim/train/episode.h"

#include <assert.h>

#include "common/macros.h"
#include "policies/rl/rl.h"

void episode_draw(struct episode *episode, const struct source *source, uint64_t seed)
{
    episode->jobs.count = 0;
    episode->cluster = &episode->drawn_cluster;
    episode->core = source->history.core;
    sim_cluster_fini(&episode->drawn_cluster);
    tg_arena_fini(&episode->arena);
    struct tg_rng rng = tg_rng_seeded(seed);
    source->draw(source, &rng, episode);
}

void episode_fini(struct episode *episode)
{
    TG_ARRAY_FREE(&episode->jobs);
    sim_cluster_fini(&episode->drawn_cluster);
    tg_arena_fini(&episode->arena);
    replay_log_fini(&episode->log);
}

void episode_add_nodes(struct episode *episode, const struct sim_nodes *nodes)
{
    struct tg_error err;
    TG_UNUSED int status = sim_cluster_add(&episode->drawn_cluster, nodes, &err);
    assert(status == 0);
}

void episode_scale_arrivals(struct episode *episode, double factor)
{
    double first_at = episode->jobs.items->submitted_at;
    TG_FOREACH (job, &episode->jobs) {
        double shift_s = (job->submitted_at - first_at) * (factor - 1);
        job->submitted_at = first_at + (job->submitted_at - first_at) * factor;
        if (job->deadline_at > 0)
            job->deadline_at += shift_s;
    }
}

struct replay_metrics episode_play(struct episode *episode, struct policy *policy)
{
    struct replay replay = {
        .jobs = episode->jobs.items,
        .job_count = episode->jobs.count,
        .cluster = episode->cluster,
        .core = episode->core,
    };
    replay.core.policy = policy;
    replay.core.cost = cost_history_create();
    replay_run(&replay, &episode->log);
    cost_model_destroy(replay.core.cost);
    return replay_measure(&replay, &episode->log);
}

struct replay_metrics episode_play_weights(struct episode *episode, const union rl_weights *weights)
{
    struct policy *policy = rl_create(weights);
    struct replay_metrics metrics = episode_play(episode, policy);
    policy_destroy(policy);
    return metrics;
}
