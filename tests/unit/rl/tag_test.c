/* Tag's rules on positions set up by hand, and what simple ways of playing it earn. */
#include "agents/rl/envs/tag.h"

#include <criterion/criterion.h>

#include "agents/rl/evaluation.h"

enum {
    RUNNER = TAG_TAGGERS
};

static struct tg_error err;

TestSuite(tag, .timeout = 120);

/* Two taggers at (5, 5) and (10, 5). All the others are in the far corner. */
static struct tag_world sparse_world(void)
{
    struct tag_world world = {.taggers_in_play = 2};
    for (int agent = 0; agent < TAG_AGENTS; agent++) {
        world.cells[agent] = (struct tag_cell){TAG_SIDE - 1, TAG_SIDE - 1};
        world.catchers[agent] = TAG_NOBODY;
    }
    world.cells[0] = (struct tag_cell){5, 5};
    world.cells[1] = (struct tag_cell){10, 5};
    return world;
}

Test(tag, a_tagger_scores_for_each_runner_that_it_lands_on)
{
    struct tag_world world = sparse_world();
    world.cells[RUNNER] = world.cells[RUNNER + 1] = (struct tag_cell){10, 6};
    tag_chase(&world, 1, TAG_NORTH);
    for (int runner = RUNNER; runner < TAG_AGENTS; runner++)
        tag_flee(&world, runner);
    cr_assert(tag_reward(&world, 0) == 0 && tag_reward(&world, 1) == 2);
    cr_assert_gt(tag_distance(world.cells[RUNNER], world.cells[1]), 1);
    cr_assert_eq(world.catchers[TAG_AGENTS - 1], TAG_NOBODY, "absent taggers catch nobody");
}

static int escapes_in_200_tries(struct tag_cell from)
{
    struct tag_world world = sparse_world();
    int escapes = 0;
    for (int i = 0; i < 200; i++) {
        world.cells[RUNNER] = from;
        tag_tick(&world);
        tag_flee(&world, RUNNER);
        int moved = tag_distance(world.cells[RUNNER], from);
        cr_assert_eq(tag_distance(world.cells[RUNNER], world.cells[0]),
                     tag_distance(from, world.cells[0]) + moved);
        cr_assert_leq(moved, 1);
        escapes += moved;
    }
    return escapes;
}

Test(tag, a_runner_flees_half_the_time_and_only_from_nearby)
{
    int escapes = escapes_in_200_tries((struct tag_cell){5, 8});
    cr_assert(escapes > 75 && escapes < 125, "%d", escapes);
    cr_assert_eq(escapes_in_200_tries((struct tag_cell){5, 9}), 0);
}

Test(tag, walls_stop_everybody)
{
    struct tag_cell corner = {0, TAG_SIDE - 1};
    cr_assert_eq(tag_distance(tag_moved(corner, TAG_WEST), corner), 0);
    cr_assert_eq(tag_distance(tag_moved(corner, TAG_NORTH), corner), 0);
    cr_assert_eq(tag_moved(corner, TAG_EAST).x, 1);
}

Test(tag, a_tagger_sees_its_neighbours_and_the_middle)
{
    struct tag_world world = sparse_world();
    world.cells[RUNNER] = (struct tag_cell){5, 12};
    world.cells[RUNNER + 7] = (struct tag_cell){3, 4};
    float seen[TAG_OBSERVATION_SIZE];
    tag_observe(&world, 0, seen);
    float wanted[] = {-2, -1, 0, 7, 5, 0, 15, 15};
    cr_assert_arr_eq(seen, wanted, sizeof wanted);

    world.taggers_in_play = 1;
    tag_observe(&world, 0, seen);
    cr_assert(seen[4] == 0 && seen[5] == 0);
}

static int wander(void *rng, const float *seen TG_UNUSED, float *action,
                  struct tg_error *error TG_UNUSED)
{
    *action = (float)tg_rng_below(rng, TAG_MOVE_COUNT);
    return 0;
}

static int chase_nearest(void *context TG_UNUSED, const float *seen, float *action,
                         struct tg_error *error TG_UNUSED)
{
    if (fabsf(seen[0]) > fabsf(seen[1]))
        *action = seen[0] < 0 ? TAG_WEST : TAG_EAST;
    else
        *action = seen[1] < 0 ? TAG_SOUTH : TAG_NORTH;
    return 0;
}

static double mean_return(controller_fn *act)
{
    struct evaluation_plan plan = {.episodes = 320, .seed = 1, .max_episode_steps = 100};
    struct evaluation result;
    cr_assert_eq(evaluate(act, &(struct tg_rng){1}, &tag_env, &plan, &result, &err), 0);
    cr_assert_eq(result.steps, plan.episodes * TAG_EPISODE_STEPS);
    return result.mean;
}

Test(tag, chasing_beats_wandering_but_does_not_solve_it)
{
    cr_assert_lt(mean_return(wander), 2);
    double chasing = mean_return(chase_nearest);
    cr_assert(chasing > 9 && chasing < tag_env.spec.solved_return, "%g", chasing);
}
