/* tag_rules.h - Tag, a game for many agents after WarpDrive's (Lan et al., 2021), one agent at a
 * time. The CPU calls each rule in a loop; a GPU gives each agent a thread.
 *
 * Taggers and runners share a walled grid. The taggers learn, and each scores 1 for a runner on
 * whose cell it lands. Runners flee the nearest tagger, but stumble every other step on average.
 * One that is caught comes back somewhere else.
 *
 * A step has these phases. Within one, no agent reads what another writes.
 *
 *     1. tag_chase() for each tagger, and tag_tick() once
 *     2. tag_flee() for each runner
 *     3. tag_reward() and tag_observe() for each tagger
 *     4. if tag_is_over(), tag_scatter() for each agent */
#pragma once

#include <stdbool.h>

#include "common/macros.h"
#include "common/rng.h"

enum {
    TAG_TAGGERS = 32, /* They are the first agents. */
    TAG_AGENTS = 128,
    TAG_SIDE = 40,
    TAG_ALARM_DISTANCE = 3,
    TAG_EPISODE_STEPS = 100,
    TAG_OBSERVATION_SIZE = 8,
    TAG_NOBODY = -1,
};

enum tag_move {
    TAG_STAY,
    TAG_WEST,
    TAG_EAST,
    TAG_SOUTH,
    TAG_NORTH,
    TAG_MOVE_COUNT
};

struct tag_cell {
    int32_t x;
    int32_t y;
};

/* Checkpoints hold it as it lies. */
struct tag_world {
    uint64_t seed;
    uint32_t clock;          /* steps into the episode */
    int32_t taggers_in_play; /* The last world of a batch may be short of some. */
    struct tag_cell cells[TAG_AGENTS];
    int32_t catchers[TAG_AGENTS]; /* who caught each runner in the latest step */
};

/* Chance depends only on the world, the step and the agent, so their order does not matter. */
static inline struct tg_rng tag_chance(const struct tag_world *world, int agent)
{
    return tg_rng_seeded(world->seed + (uint64_t)agent);
}

static inline void tag_tick(struct tag_world *world)
{
    world->seed += TAG_AGENTS;
    world->clock = world->clock % TAG_EPISODE_STEPS + 1;
}

static inline bool tag_is_over(const struct tag_world *world)
{
    return world->clock == TAG_EPISODE_STEPS;
}

static inline void tag_scatter(struct tag_world *world, int agent)
{
    struct tg_rng rng = tag_chance(world, agent);
    world->cells[agent].x = (int32_t)tg_rng_below(&rng, TAG_SIDE);
    world->cells[agent].y = (int32_t)tg_rng_below(&rng, TAG_SIDE);
}

static inline int tag_distance(struct tag_cell a, struct tag_cell b)
{
    return __builtin_abs(a.x - b.x) + __builtin_abs(a.y - b.y);
}

static inline struct tag_cell tag_moved(struct tag_cell cell, int move)
{
    cell.x = TG_CLAMP(cell.x + (move == TAG_EAST) - (move == TAG_WEST), 0, TAG_SIDE - 1);
    cell.y = TG_CLAMP(cell.y + (move == TAG_NORTH) - (move == TAG_SOUTH), 0, TAG_SIDE - 1);
    return cell;
}

struct tag_neighbours {
    int nearest;
    int second;
};

/* Among the agents from `first` to before `end`; ties go to the lower number. The agent itself
 * stands in for any that are lacking. */
static inline struct tag_neighbours tag_neighbours_of(const struct tag_world *world, int agent,
                                                      int first, int end)
{
    const int nobody = 2 * TAG_SIDE * TAG_AGENTS + agent;
    int nearest = nobody;
    int second = nobody;
    for (int other = first; other < end; other++) {
        int distance = tag_distance(world->cells[agent], world->cells[other]);
        int rank = other == agent ? nobody : distance * TAG_AGENTS + other;
        second = TG_MIN(second, TG_MAX(nearest, rank));
        nearest = TG_MIN(nearest, rank);
    }
    return (struct tag_neighbours){nearest % TAG_AGENTS, second % TAG_AGENTS};
}

static inline void tag_chase(struct tag_world *world, int tagger, int move)
{
    world->cells[tagger] = tag_moved(world->cells[tagger], move);
}

static inline void tag_flee(struct tag_world *world, int runner)
{
    int tagger = tag_neighbours_of(world, runner, 0, world->taggers_in_play).nearest;
    struct tag_cell threat = world->cells[tagger];
    struct tag_cell cell = world->cells[runner];
    int distance = tag_distance(cell, threat);
    world->catchers[runner] = distance == 0 ? tagger : TAG_NOBODY;
    if (distance == 0) {
        tag_scatter(world, runner);
        return;
    }
    struct tg_rng rng = tag_chance(world, runner);
    if (distance > TAG_ALARM_DISTANCE || tg_rng_below(&rng, 2) == 0)
        return;

    int first_move = (int)tg_rng_below(&rng, 4);
    for (int i = 0; i < 4; i++) {
        struct tag_cell refuge = tag_moved(cell, TAG_WEST + (first_move + i) % 4);
        if (tag_distance(refuge, threat) > distance)
            world->cells[runner] = refuge;
    }
}

static inline int tag_reward(const struct tag_world *world, int tagger)
{
    int caught = 0;
    for (int runner = TAG_TAGGERS; runner < TAG_AGENTS; runner++)
        caught += world->catchers[runner] == tagger;
    return caught;
}

static inline void tag_offset(struct tag_cell from, struct tag_cell to, float *observation)
{
    observation[0] = (float)(to.x - from.x);
    observation[1] = (float)(to.y - from.y);
}

/* The ways to the two nearest runners, to the nearest other tagger, and to the middle. */
static inline void tag_observe(const struct tag_world *world, int tagger, float *observation)
{
    struct tag_neighbours runners = tag_neighbours_of(world, tagger, TAG_TAGGERS, TAG_AGENTS);
    struct tag_neighbours taggers = tag_neighbours_of(world, tagger, 0, world->taggers_in_play);
    struct tag_cell cell = world->cells[tagger];
    tag_offset(cell, world->cells[runners.nearest], observation);
    tag_offset(cell, world->cells[runners.second], observation + 2);
    tag_offset(cell, world->cells[taggers.nearest], observation + 4);
    tag_offset(cell, (struct tag_cell){TAG_SIDE / 2, TAG_SIDE / 2}, observation + 6);
}
