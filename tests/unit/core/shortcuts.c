#include "tests/unit/core/shortcuts.h"

#include "common/macros.h"
#include "daemon/core/state.h"
#include "policies/cost/history.h"

static bool lane_is_open(struct core *core, const struct lane *lane, double now)
{
    const road_list *roads = queue_hopeful_roads(&core->queue, &core->cluster);
    TG_FOREACH (road, roads)
        TG_FOREACH (each, &(*road)->lanes)
            if (each->lane == lane)
                return road_lane_has_room(*road, each, &core->cluster, &core->holds, now);
    return false;
}

/* By a search that does not ask where there was room before. */
static bool has_place(struct core *core, struct job *job, double now)
{
    request_update(job->request, &core->cluster);
    struct estimates *estimates = estimate_afresh(core->config.cost, job, now);
    struct outlook outlook = outlook_of(&core->cluster, &core->holds, job, estimates, now);
    bool found = false;
    for (size_t i = 0; i < estimates->count && !found; i++) {
        struct search search = outlook_search(&outlook, i);
        found = place_exists(&core->cluster, &search);
    }
    free(estimates);
    return found;
}

void shortcuts_check_lanes(struct rig *rig)
{
    TG_FOREACH (job, &rig->core->queue.jobs)
        HOLDS(lane_is_open(rig->core, job_lane(*job), rig->now) ||
              !has_place(rig->core, *job, rig->now));
}

void shortcuts_check_nothing_is_under_way(const struct rig *rig)
{
    HOLDS(!TG_CONTAINER(rig->config.cost, struct history, model)->under_way);
}
