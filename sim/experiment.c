#include "sim/experiment.h"

#include <errno.h>
#include <strings.h>

#include "common/macros.h"
#include "common/units.h"
#include "sim/variations.h"

enum {
    MOVE_COST = EXPERIMENT_FIRST_OPTION,
    DEADLINES,
    DUE_WITHIN,
    IGNORE_DEADLINES,
    HEADROOM,
    ENERGY_WEIGHT,
    RUN_TIME,
    PLACEMENT,
    FILL,
    NOISE,
    SEED,
};

static const double default_due_factor = 3;

const struct tg_option experiment_options[] = {
    {MOVE_COST, "move-cost", "TIME", "every job takes checkpoints, and a move costs this long", 0},
    {DEADLINES, "deadlines", "SHARE", "give a random share of the jobs a deadline, as in 0.33", 0},
    {DUE_WITHIN, "due-within", "FACTOR", "of this many times their fastest run (default 3)", 0},
    {IGNORE_DEADLINES, "ignore-deadlines", NULL,
     "count misses, but keep deadlines from the scheduler", 0},
    {HEADROOM, "deadline-headroom", "SHARE", "of the fastest devices, to keep free for deadlines",
     0},
    {ENERGY_WEIGHT, "energy-weight", "WEIGHT",
     "from 0, for time alone (default), to 1, for energy alone", 0},
    {RUN_TIME, "run-time", "TIME", "every task takes this long at speed=1", 0},
    {PLACEMENT, "placement", "RULE",
     "how jobs are given nodes with devices: packed, best-fit or in-order (default: packed for a "
     "triga.db, as in the daemon, and otherwise in-order)",
     0},
    {FILL, "fill", NULL,
     "draw jobs at random until they ask for 130% of the devices, end none, and drop those that "
     "cannot start at once",
     0},
    {NOISE, "noise", "SHARE", "vary each run time at random by about this share, as in 0.1", 0},
    {SEED, "seed", "N", "of that noise, --deadlines and --fill (default 1)", 0},
    {0},
};

static const char *const placement_names[] = {
    [CORE_PLACE_IN_ORDER] = "in-order",
    [CORE_PLACE_BEST_FIT] = "best-fit",
    [CORE_PLACE_PACKED] = "packed",
};

static int take_placement(struct experiment *experiment, const char *name, struct tg_error *err)
{
    for (size_t i = 0; i < TG_COUNT(placement_names); i++) {
        if (strcasecmp(name, placement_names[i]) == 0) {
            experiment->has_placement = true;
            experiment->placement = (enum core_placement)i;
            return 0;
        }
    }
    return tg_fail(err, EINVAL, "choose packed, best-fit or in-order, not '%s'", name);
}

static int take_run_time(struct experiment *experiment, const char *value, struct tg_error *err)
{
    if (tg_parse_duration(value, &experiment->run_s, err) < 0)
        return -1;
    return experiment->run_s > 0 ? 0 : tg_fail(err, EINVAL, "give a time that is more than zero");
}

int experiment_take_option(struct experiment *experiment, int id, const char *value,
                           struct tg_error *err)
{
    switch (id) {
    case MOVE_COST:
        experiment->checkpoints = true;
        return tg_parse_duration(value, &experiment->move_s, err);
    case DEADLINES:
        return tg_parse_real(value, 0, 1, &experiment->due_share, err);
    case DUE_WITHIN:
        return tg_parse_real(value, 1, 1e6, &experiment->due_factor, err);
    case IGNORE_DEADLINES:
        experiment->hides_deadlines = true;
        return 0;
    case HEADROOM:
        return tg_parse_real(value, 0, 0.5, &experiment->headroom, err);
    case ENERGY_WEIGHT:
        return tg_parse_real(value, 0, 1, &experiment->energy_weight, err);
    case RUN_TIME:
        return take_run_time(experiment, value, err);
    case PLACEMENT:
        return take_placement(experiment, value, err);
    case NOISE:
        return tg_parse_real(value, 0, 1, &experiment->noise, err);
    case SEED:
        return tg_parse_integer(value, 0, INT64_MAX, &experiment->seed, err);
    default:
        experiment->fills = true;
        return 0;
    }
}

int experiment_check(const struct experiment *experiment, struct tg_error *err)
{
    if (experiment->due_factor > 0 && experiment->due_share == 0)
        return tg_fail(err, EINVAL,
                       "--due-within is for the jobs that --deadlines picks; add that");
    if (experiment->fills && experiment->run_s > 0)
        return tg_fail(err, EINVAL, "no job ends under --fill; leave out --run-time");
    return 0;
}

int experiment_vary(const struct experiment *experiment, struct trace *trace,
                    const struct sim_cluster *cluster, struct tg_error *err)
{
    uint64_t seed = (uint64_t)experiment->seed;
    if (experiment->run_s > 0)
        vary_run_times(trace, experiment->run_s);
    if (experiment->fills && vary_to_fill(trace, cluster, seed, err) < 0)
        return -1;
    if (experiment->due_share > 0)
        vary_deadlines(trace, cluster, experiment->due_share,
                       experiment->due_factor > 0 ? experiment->due_factor : default_due_factor,
                       seed);
    if (experiment->noise > 0)
        vary_by_noise(trace, experiment->noise, seed);
    return 0;
}

void experiment_set_up(const struct experiment *experiment, struct replay *replay)
{
    replay->checkpoints = experiment->checkpoints;
    replay->move_s = experiment->move_s;
    replay->hides_deadlines = experiment->hides_deadlines;
    replay->turns_away = experiment->fills;
    replay->core.deadline_headroom = experiment->headroom;
    replay->core.energy_weight = experiment->energy_weight;
    if (experiment->has_placement)
        replay->core.placement = experiment->placement;
}
