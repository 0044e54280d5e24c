/* A view is made in two steps. The front of the queue is read in order. Behind it only jobs that
 * can start matter, so the lanes that have room are merged, without disturbing their heaps: the
 * next job is the first of a lane that has not been touched, or of a frontier that holds the two
 * children of each job that has been read. */
#include "daemon/core/view.h"

#include "common/macros.h"

enum {
    LEAST_READ = 256,         /* of the front: some of it may have no moves, whatever the window */
    MOST_MISSES = 16,         /* in a lane whose rough shape fits, but not its jobs' exact ones */
    MOST_MISSES_IN_ALL = 256, /* after that, each lane is given up at its first */
    LANES_PER_JOB = 16,       /* to look at so many takes as long as to look at one job */
};

static const struct heap_order by_key = {job_sorts_before, offsetof(struct job, seat.walk_slot)};

static bool lane_sorts_before(const void *a, const void *b)
{
    const struct road_lane *first = a;
    const struct road_lane *second = b;
    return first->first_key != second->first_key ? first->first_key < second->first_key
                                                 : first->first_id < second->first_id;
}

static const struct heap_order by_first_key = {lane_sorts_before,
                                               offsetof(struct road_lane, walk_slot)};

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
    view->unmerged.count = 0;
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
    TG_ARRAY_FREE(&view->unmerged);
}

static bool could_start_trial(const struct view_source *source, const struct job *job,
                              const struct estimates *estimates)
{
    for (size_t i = 0; i < estimates->count; i++)
        if (estimates->items[i].is_trial &&
            choice_has_room(&job->request->choices.items[i], source->cluster))
            return true;
    return false;
}

/* Stale estimates will do, except to start a trial: another job may have taken up that offer. */
static bool will_do(const struct view_source *source, const struct job *job,
                    const struct estimates *kept)
{
    return kept->generation == source->cost->generation ||
           (source->refreshes == 0 && !could_start_trial(source, job, kept));
}

static const struct estimates *estimates_for(struct view *view, struct view_source *source,
                                             struct job *job)
{
    const struct estimates *kept = estimate_kept(job);
    if (kept && will_do(source, job, kept))
        return kept;
    if (source->is_for_reading) {
        struct estimates *made = estimate_afresh(source->cost, job, source->now);
        TG_PUSH(&view->borrowed, made);
        return made;
    }
    source->refreshes -= kept && source->refreshes > 0;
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
    bool has_objectives = may_start && objectives_apply(source->objectives, job);
    bool can_start = false;
    for (size_t i = 0; i < estimates->count; i++) {
        const struct demand *demand = &job->request->choices.items[i].demand;
        enum obstacle obstacle = outlook_obstacle(&outlook, i);
        bool is_barred = may_start && queue_is_barred(source->queue, job, demand->pool);
        if (obstacle >= OBSTACLE_LIMIT || (is_barred && !source->is_for_reading))
            continue;
        if (has_objectives && objectives_rule(source->objectives, &outlook, i))
            continue;
        bool legal = may_start && !is_barred && obstacle == OBSTACLE_NONE;
        TG_PUSH(&view->moves,
                (struct policy_move){&estimates->items[i], demand->pool->index, demand->milli,
                                     legal, demand_fits_anywhere(demand)});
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

struct walk {
    struct view *view;
    struct view_source *source;
    size_t read;      /* of the front */
    size_t passed;    /* of those, the ones that have been listed or left out for good */
    size_t startable; /* jobs listed that can start */
    size_t useful;    /* jobs listed, up to the last of those */
};

static bool has_turn(const struct view_source *source, const struct account *account)
{
    return source->most_usage == INFINITY || account->usage <= source->most_usage;
}

/* Jobs that cannot start are listed only once one that might turns up behind them. */
static void list_passed_over(struct walk *walk)
{
    struct job **front = walk->source->queue->order.front.items;
    for (; walk->passed < walk->read && walk->view->jobs.count < walk->source->window;
         walk->passed++)
        if (has_turn(walk->source, front[walk->passed]->request->account))
            add_job(walk->view, walk->source, front[walk->passed], true);
    walk->passed = walk->read;
}

/* Returns whether the job can start. */
static bool offer(struct walk *walk, struct job *job)
{
    struct view *view = walk->view;
    list_passed_over(walk);
    size_t listed = view->jobs.count;
    bool can_start = add_job(view, walk->source, job, true);
    if (can_start) {
        walk->startable++;
        walk->useful = view->jobs.count;
    } else if (listed >= walk->source->window) {
        keep_jobs(view, listed);
    }
    return can_start;
}

static void read_front(struct walk *walk)
{
    const struct view_source *source = walk->source;
    const struct order *order = &source->queue->order;
    size_t count = TG_MIN(order->front.count, TG_MAX(source->window, (size_t)LEAST_READ));
    for (; walk->read < count && walk->startable < source->window; walk->read++) {
        struct job *job = order->front.items[walk->read];
        if (has_turn(source, job->request->account) &&
            request_has_room(job->request, source->cluster)) {
            offer(walk, job);
            walk->passed++;
        }
    }
    walk->view->work += walk->read;
}

static void push_children(struct view *view, const struct job *job)
{
    const struct heap *lane = &job_lane(job)->by_rank;
    size_t first = 2 * (size_t)job->seat.rank_slot + 1;
    for (size_t child = first; child < first + 2 && child < lane->count; child++)
        heap_push(&view->frontier, lane->items[child], by_key);
}

static bool is_open(const struct view_source *source, const struct road *road,
                    const struct road_lane *each)
{
    return has_turn(source, each->account) &&
           road_lane_has_room(road, each, source->cluster, source->holds, source->now);
}

static void list_open_lanes(struct view *view, const struct view_source *source)
{
    const road_list *roads = queue_hopeful_roads(source->queue, source->cluster);
    TG_FOREACH (road, roads) {
        TG_FOREACH (each, &(*road)->lanes)
            if (is_open(source, *road, each))
                heap_push(&view->unmerged, each, by_first_key);
        view->work += 1 + (*road)->lanes.count / LANES_PER_JOB;
    }
}

/* NULL once every lane has been read, or given up. */
static struct job *take_next(struct view *view)
{
    struct job *job = heap_first(&view->frontier);
    struct road_lane *next = heap_first(&view->unmerged);
    if (job && !(next && lane_sorts_before(next, &(struct road_lane){.first_key = job->seat.key,
                                                                     .first_id = job->id}))) {
        heap_remove(&view->frontier, job, by_key);
        return job;
    }
    if (!next)
        return NULL;
    heap_remove(&view->unmerged, next, by_first_key);
    next->lane->misses = 0;
    return heap_first(&next->lane->by_rank);
}

static void merge_lanes(struct walk *walk)
{
    struct view *view = walk->view;
    const struct view_source *source = walk->source;
    list_open_lanes(view, source);

    const struct job *last_read = source->queue->order.front.items[walk->read - 1];
    size_t misses = 0;
    for (struct job *job; walk->startable < source->window && (job = take_next(view));) {
        struct lane *lane = job_lane(job);
        view->work++;
        bool missed = job_sorts_before(last_read, job) &&
                      !(request_has_room(job->request, source->cluster) && offer(walk, job));
        misses += missed;
        lane->misses += missed;
        if (!missed || (lane->misses < MOST_MISSES && misses < MOST_MISSES_IN_ALL))
            push_children(view, job);
    }
}

static bool may_have_room(const struct view_source *source)
{
    const road_list *roads = queue_hopeful_roads(source->queue, source->cluster);
    TG_FOREACH (road, roads)
        TG_FOREACH (each, &(*road)->lanes)
            if (is_open(source, *road, each))
                return true;
    return false;
}

bool view_build(struct view *view, struct view_source *source)
{
    clear(view);
    if (!may_have_room(source))
        return false;

    struct walk walk = {.view = view, .source = source};
    queue_raise_bars(source->queue, source->cluster);
    read_front(&walk);
    if (walk.startable < source->window && walk.read < source->queue->jobs.count)
        merge_lanes(&walk);
    keep_jobs(view, walk.useful);
    finish(view, source);
    return walk.useful > 0;
}

void view_build_listed(struct view *view, struct view_source *source, struct job *const *jobs,
                       size_t count)
{
    clear(view);
    queue_raise_bars(source->queue, source->cluster);
    for (size_t i = 0; i < count; i++)
        add_job(view, source, jobs[i], true);
    finish(view, source);
}

const struct policy_job *view_build_arrival(struct view *view, struct view_source *source,
                                            struct job *job)
{
    clear(view);
    add_job(view, source, job, false);
    finish(view, source);
    return view->jobs.count ? view->jobs.items : NULL;
}
