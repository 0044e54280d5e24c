#include "daemon/core/backlog.h"

#include "common/macros.h"
#include "daemon/core/state.h"

static struct core_waiting describe(struct core *core, struct job *job, double now)
{
    const struct request_key *key = job->request->key;
    struct core_waiting waiting = {
        .user = key->user,
        .options = key->options,
        .option_count = key->option_count,
        .tasks = job->seat.tasks,
        .predicted_s = NAN,
        .needed_s = isfinite(job->time_limit_s) ? job->time_limit_s : 0,
    };
    if (job->gang) {
        waiting.option_count = job->request->cast->roles->spec.option_count;
        waiting.tasks = job->request->cast->roles->spec.least;
    }
    request_update(job->request, &core->cluster);
    struct estimates *fresh =
        estimate_kept(job) ? NULL : estimate_afresh(core->config.cost, job, now);
    const struct estimates *estimates = fresh ? fresh : estimate_kept(job);
    int best = estimate_best(job, estimates);
    if (best >= 0 && cost_is_known(&estimates->items[best])) {
        waiting.predicted_s = estimate_shown_s(&estimates->items[best]);
        waiting.needed_s = estimates->items[best].p90_s;
    }
    free(fresh);
    return waiting;
}

void core_each_waiting(struct core *core, double now, size_t most_alike,
                       core_waiting_visitor *visit, void *context)
{
    TG_FOREACH (lane, &core->queue.lanes) {
        for (size_t i = 0; i < TG_MIN((*lane)->by_rank.count, most_alike); i++) {
            struct core_waiting waiting = describe(core, (*lane)->by_rank.items[i], now);
            if (!visit(context, &waiting))
                return;
        }
    }
}

bool core_find_waiting(struct core *core, double now, uint64_t job, struct core_waiting *waiting)
{
    struct job *known = jobs_find(&core->jobs, job);
    if (!known || known->seat.tasks == 0)
        return false;
    *waiting = describe(core, known, now);
    return true;
}
