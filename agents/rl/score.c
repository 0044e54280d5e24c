#include "agents/rl/score.h"

#include <math.h>

#include "common/macros.h"

void score_add_episode(struct score *score, double episode_return)
{
    double *oldest = &score->latest[score->episodes % SCORE_WINDOW];
    score->latest_sum += episode_return - *oldest;
    *oldest = episode_return;
    score->episodes++;
}

double score_mean(const struct score *score)
{
    if (score->trial.episodes > 0)
        return score->trial.mean_return;
    if (score->episodes == 0)
        return NAN;
    return score->latest_sum / (double)TG_MIN(score->episodes, SCORE_WINDOW);
}

bool score_reaches(const struct score *score, double threshold)
{
    uint64_t episodes = score->trial.episodes > 0 ? score->trial.episodes : score->episodes;
    return episodes >= SCORE_WINDOW && score_mean(score) >= threshold;
}

void score_checkpoint(struct score *score, struct checkpoint *checkpoint)
{
    CHECKPOINT_VALUE(checkpoint, "score", "steps", &score->steps);
    CHECKPOINT_VALUE(checkpoint, "score", "episodes", &score->episodes);
    CHECKPOINT_VALUE(checkpoint, "score", "latest", &score->latest);
    CHECKPOINT_VALUE(checkpoint, "score", "latest_sum", &score->latest_sum);
}
