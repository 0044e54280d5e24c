#include "daemon/core/lineup.h"

#include "common/arena.h"
#include "daemon/core/fair.h"
#include "daemon/core/inspect.h"

/* A lane's heaps are read in order as in view.c: an entry that leaves is replaced by its children.
 * Overdue jobs are reached by age, and the others by rank. */
struct entry {
    struct job *job;
    bool by_age;
    uint32_t slot;
};

/* One user's jobs. */
struct line {
    uint64_t user;
    double usage;
    struct heap entries;
    UT_hash_handle hh;
};

struct merge {
    struct core *core;
    double now;
    struct line *lines;
    struct tg_arena arena;
};

static bool ranks_before(const void *a, const void *b)
{
    const struct entry *first = a;
    const struct entry *second = b;
    if (first->by_age || second->by_age)
        return first->by_age && (!second->by_age || job_has_waited_longer(first->job, second->job));
    if (job_outranks(first->job, second->job) || job_outranks(second->job, first->job))
        return job_outranks(first->job, second->job);
    return job_sorts_before(first->job, second->job);
}

static const struct heap_order by_rank = {ranks_before, offsetof(struct entry, slot)};

static void push(struct merge *merge, struct line *line, const struct lane *lane, bool by_age,
                 size_t index)
{
    const struct heap *heap = by_age ? &lane->by_age : &lane->by_rank;
    if (index >= heap->count ||
        (by_age && !guard_is_overdue(merge->core, heap->items[index], merge->now)))
        return;
    struct entry *entry = tg_arena_calloc(&merge->arena, 1, sizeof *entry);
    *entry = (struct entry){.job = heap->items[index], .by_age = by_age};
    heap_push(&line->entries, entry, by_rank);
}

static struct job *pop(struct merge *merge, struct line *line)
{
    struct entry *entry = heap_first(&line->entries);
    struct job *job = entry->job;
    heap_remove(&line->entries, entry, by_rank);
    size_t slot = entry->by_age ? job->seat.age_slot : job->seat.rank_slot;
    push(merge, line, job_lane(job), entry->by_age, 2 * slot + 1);
    push(merge, line, job_lane(job), entry->by_age, 2 * slot + 2);
    return job;
}

/* NULL once the line is empty. Jobs that were listed by another way are passed over. */
static const struct entry *peek(struct merge *merge, struct line *line)
{
    for (const struct entry *entry; (entry = heap_first(&line->entries)); pop(merge, line))
        if (!guard_find_hold(merge->core, entry->job->id) &&
            entry->by_age == guard_is_overdue(merge->core, entry->job, merge->now))
            return entry;
    return NULL;
}

/* Without fair share, everybody stays level. */
static void form_lines(struct merge *merge)
{
    bool is_fair = fair_applies(merge->core);
    if (is_fair)
        fair_measure(merge->core, merge->now);
    TG_FOREACH (lane, &merge->core->queue.lanes) {
        const struct account *account = (*lane)->request->account;
        struct line *line;
        TABLE_FIND(merge->lines, account->user, line);
        if (!line) {
            line = tg_arena_calloc(&merge->arena, 1, sizeof *line);
            *line = (struct line){.user = account->user, .usage = is_fair ? account->usage : 0};
            TABLE_ADD(merge->lines, user, line);
        }
        push(merge, line, *lane, true, 0);
        push(merge, line, *lane, false, 0);
    }
    for (struct line *line = merge->lines; line; line = line->hh.next)
        peek(merge, line);
}

/* An administrator's priority comes before fair share. */
static bool goes_before_share(const struct entry *first, const struct entry *second)
{
    return !second->by_age && job_outranks(first->job, second->job);
}

static struct line *next_line(struct merge *merge)
{
    struct line *least = NULL;
    for (struct line *line = merge->lines; line; line = line->hh.next) {
        const struct entry *head = heap_first(&line->entries);
        const struct entry *rival = least ? heap_first(&least->entries) : NULL;
        if (head && (!rival || goes_before_share(head, rival) ||
                     (line->usage < least->usage && !goes_before_share(rival, head))))
            least = line;
    }
    struct line *best = least;
    for (struct line *line = merge->lines; least && line; line = line->hh.next)
        if (line->entries.count && line->usage <= fair_ceiling(merge->core, least->usage) &&
            ranks_before(heap_first(&line->entries), heap_first(&best->entries)))
            best = line;
    return best;
}

static double cost_of(const struct merge *merge, struct job *job)
{
    request_update(job->request, &merge->core->cluster);
    const struct estimates *kept = estimate_kept(job);
    struct estimates *made =
        kept ? NULL : estimate_afresh(merge->core->config.cost, job, merge->now);
    const struct estimates *estimates = kept ? kept : made;
    int best = estimate_best(job, estimates);
    double cost = 0;
    if (best >= 0) {
        struct claim claim = demand_claim(&job->request->choices.items[best].demand);
        cost = fair_cost(merge->core, job->request->account, &claim,
                         estimates->items[best].order_s * job->seat.tasks);
    }
    free(made);
    return cost;
}

static void list_holds(struct lineup *lineup, const struct core *core)
{
    TG_FOREACH (hold, &core->holds) {
        struct job *job = jobs_find(&core->jobs, (*hold)->job);
        if (job && job->seat.tasks > 0 && guard_find_hold(core, job->id) == *hold)
            TG_PUSH(&lineup->jobs, job);
    }
}

void lineup_make(struct lineup *lineup, struct core *core, double now)
{
    *lineup = (struct lineup){0};
    list_holds(lineup, core);

    struct merge merge = {.core = core, .now = now};
    form_lines(&merge);
    for (struct line *line; lineup->jobs.count < CORE_LINEUP_JOBS && (line = next_line(&merge));) {
        struct job *job = pop(&merge, line);
        TG_PUSH(&lineup->jobs, job);
        if (fair_applies(core))
            line->usage += cost_of(&merge, job);
        peek(&merge, line);
    }
    for (struct line *line = merge.lines; line; line = line->hh.next)
        TG_ARRAY_FREE(&line->entries);
    HASH_CLEAR(hh, merge.lines);
    tg_arena_fini(&merge.arena);

    struct view_source source = core_view_source(core, now);
    source.refreshes = 0;
    source.is_for_reading = true;
    view_build_listed(&lineup->view, &source, lineup->jobs.items, lineup->jobs.count);
    plan_make(&lineup->plan, &lineup->view.shown);
}

void lineup_fini(struct lineup *lineup)
{
    TG_ARRAY_FREE(&lineup->jobs);
    plan_fini(&lineup->plan);
    view_fini(&lineup->view);
}

/* Reads the job's moves, of which `move` is the first, and leaves it after the last. */
static double planned_start_s(const struct lineup *lineup, const struct job *job, size_t *move)
{
    struct plan_move best = {.start_s = NAN, .end_s = INFINITY};
    for (; *move < lineup->view.picks.count && lineup->view.picks.items[*move].job == job; ++*move)
        if (lineup->plan.moves.items[*move].end_s < best.end_s)
            best = lineup->plan.moves.items[*move];
    return best.start_s;
}

struct core_in_line *core_lineup(struct core *core, double now, size_t *count)
{
    struct lineup lineup;
    lineup_make(&lineup, core, now);
    struct core_in_line *listed = tg_calloc(lineup.view.jobs.count, sizeof *listed);
    *count = 0;
    for (size_t move = 0; move < lineup.view.picks.count;) {
        const struct job *job = lineup.view.picks.items[move].job;
        const struct hold *hold = guard_find_hold(core, job->id);
        double start = now + planned_start_s(&lineup, job, &move);
        listed[(*count)++] = (struct core_in_line){job->id, hold ? fmax(hold->until, now) : start};
    }
    lineup_fini(&lineup);
    return listed;
}
