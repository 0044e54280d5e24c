/* The lanes are heaps, so they are merged in order without disturbing them: the frontier starts
 * with the first job of each, and a job that leaves it is replaced by its two children. */
#include "daemon/core/view.h"

#include "common/macros.h"

/* A lane's rough shape may fit where its jobs' exact ones do not. This many are tried. */
enum {
    MOST_MISSES = 16
};

static const struct heap_order by_key = {job_sorts_before, offsetof(struct job, seat.walk_slot)};

static void clear(struct view *view)
{
    TG_FOREACH (estimates, &view->borrowed)
        free(*estimates);
    view->borrowed.count = 0;
    view->classes.count = 0;
    view->jobs.count = 0;
    view->moves.count = 0;
    view->picks.count = 0;
    view->frontier.count = 0;
    view->work = 0;
}

void view_fini(struct view *view)
{
    clear(view);
    TG_ARRAY_FREE(&view->classes);
    TG_ARRAY_FREE(&view->jobs);
    TG_ARRAY_FREE(&view->moves);
    TG_ARRAY_FREE(&view->picks);
    TG_ARRAY_FREE(&view->borrowed);
    TG_ARRAY_FREE(&view->frontier);
}

static const struct estimates *estimates_for(struct view *view, struct view_source *source,
                                             struct job *job)
{
    const struct estimates *kept = estimate_kept(job);
    if (kept && (kept->generation == source->cost->generation || source->refreshes == 0))
        return kept;
    if (source->is_for_reading) {
        struct estimates *made = estimate_afresh(source->cost, job, source->now);
        TG_PUSH(&view->borrowed, made);
        return made;
    }
    source->refreshes -= kept != NULL;
    return estimate_current(source->cost, job, source->now);
}

/* Adds the job if it has moves, and returns whether one is legal. */
static bool add_job(struct view *view, struct view_source *source, struct job *job, bool may_start)
{
    request_update(job->request, source->cluster);
    const struct estimates *estimates = estimates_for(view, source, job);
    struct outlook outlook =
        outlook_of(source->cluster, source->holds, job, estimates, source->now);
    size_t first_move = view->moves.count;
    double best_s = INFINITY;
    bool can_start = false;
    for (size_t i = 0; i < estimates->count; i++) {
        const struct demand *demand = &job->request->choices.items[i].demand;
        enum obstacle obstacle = outlook_obstacle(&outlook, i);
        if (obstacle == OBSTACLE_UNAVAILABLE ||
            (may_start && queue_is_barred(source->queue, job, demand->pool)))
            continue;
        bool legal = may_start && obstacle == OBSTACLE_NONE;
        TG_PUSH(&view->moves, (struct policy_move){&estimates->items[i], demand->pool->index,
                                                   demand->milli, legal});
        TG_PUSH(&view->picks, (struct pick){job, i});
        best_s = TG_MIN(best_s, estimates->items[i].order_s);
        can_start |= legal;
    }
    if (view->moves.count > first_move)
        TG_PUSH(&view->jobs, (struct policy_job){
                                 .id = job->id,
                                 .user = job->request->key->user,
                                 .tasks = job->seat.tasks,
                                 .signature = &job->signature,
                                 .submitted_at = job->submitted_at,
                                 .waiting_since = job->seat.waiting_since,
                                 .deadline_at = job->deadline_at,
                                 .time_limit_s = job->time_limit_s,
                                 .best_s = best_s,
                                 .move_count = view->moves.count - first_move,
                             });
    return can_start;
}

static void keep_jobs(struct view *view, size_t count)
{
    while (view->jobs.count > count)
        view->moves.count -= view->jobs.items[--view->jobs.count].move_count;
    view->picks.count = view->moves.count;
}

/* Pointers are filled in last, because the arrays move as they grow. */
static void finish(struct view *view, const struct view_source *source)
{
    TG_FOREACH (each, &source->cluster->pools) {
        const struct pool *pool = *each;
        TG_PUSH(&view->classes, (struct policy_class){
                                    .type = pool->type,
                                    .model = pool->model,
                                    .speed = pool->speed,
                                    .total_milli = pool->milli[HORIZON_EMPTY],
                                    .free_milli = pool->milli[HORIZON_NOW],
                                    .releases = pool->releases.items,
                                    .release_count = pool->releases.count,
                                });
    }
    const struct policy_move *moves = view->moves.items;
    TG_FOREACH (job, &view->jobs) {
        job->moves = moves;
        moves += job->move_count;
    }
    view->shown = (struct policy_view){
        .now = source->now,
        .wait_bound_s = source->wait_bound_s,
        .classes = view->classes.items,
        .class_count = view->classes.count,
        .jobs = view->jobs.items,
        .job_count = view->jobs.count,
        .moves = view->moves.items,
        .move_count = view->moves.count,
        .queued_jobs = source->queue->jobs.count,
        .queued_milli = source->queue->milli,
    };
}

/* Returns how many lanes have room. */
static size_t survey_lanes(struct view *view, const struct view_source *source)
{
    size_t count = 0;
    TG_FOREACH (each, &source->queue->lanes) {
        struct lane *lane = *each;
        lane->misses = 0;
        lane->has_room = request_has_room(lane->request, source->cluster);
        count += lane->has_room;
    }
    view->work += source->queue->lanes.count;
    return count;
}

/* Returns how many there were. */
static size_t push_children(struct view *view, const struct job *job)
{
    const struct heap *lane = &job_lane(job)->by_rank;
    size_t first = 2 * (size_t)job->seat.rank_slot + 1;
    size_t count = 0;
    for (; count < 2 && first + count < lane->count; count++)
        heap_push(&view->frontier, lane->items[first + count], by_key);
    return count;
}

/* `hopeful` counts the frontier's jobs whose lanes have room: without any, nothing more can start.
 * Returns the number of jobs up to the last that can. */
static size_t merge_lanes(struct view *view, struct view_source *source, size_t hopeful)
{
    size_t startable = 0;
    size_t useful = 0;
    while (view->frontier.count && startable < source->window) {
        size_t listed = view->jobs.count;
        bool in_window = listed < source->window;
        if (!hopeful && !(source->is_for_reading && in_window))
            break;

        struct job *job = heap_first(&view->frontier);
        struct lane *lane = job_lane(job);
        heap_remove(&view->frontier, job, by_key);
        hopeful -= lane->has_room;
        view->work++;
        if (lane->misses >= MOST_MISSES || (!in_window && !lane->has_room))
            continue;

        if (add_job(view, source, job, true)) {
            startable++;
            useful = view->jobs.count;
        } else if (!in_window) {
            keep_jobs(view, listed);
        }
        lane->misses += view->jobs.count == listed;
        hopeful += lane->has_room * push_children(view, job);
    }
    return useful;
}

bool view_build(struct view *view, struct view_source *source)
{
    clear(view);
    size_t hopeful = survey_lanes(view, source);
    if (!hopeful && !source->is_for_reading)
        return false;

    queue_raise_bars(source->queue, source->cluster);
    TG_FOREACH (lane, &source->queue->lanes)
        heap_push(&view->frontier, heap_first(&(*lane)->by_rank), by_key);
    size_t useful = merge_lanes(view, source, hopeful);
    if (!source->is_for_reading)
        keep_jobs(view, useful);
    finish(view, source);
    return useful > 0;
}

const struct policy_job *view_build_arrival(struct view *view, struct view_source *source,
                                            struct job *job)
{
    clear(view);
    add_job(view, source, job, false);
    finish(view, source);
    return view->jobs.count ? view->jobs.items : NULL;
}
