#include "tests/unit/core/truth.h"

#include <inttypes.h>

#include "common/macros.h"

/* What a search may count on, from the most to the least. */
enum outlook {
    ANY_NODE,
    IN_SERVICE,
    FREE_NOW,
};

struct inquest {
    struct ledger *ledger;
    struct rig *rig;
    const struct ledger_job *job;
    struct core_node_status nodes[TERMS_NODES];
};

struct search {
    enum outlook outlook;
    bool is_wary; /* of nodes that will end, and of those where the job has gone wrong */
    bool opens_reserved;
    bool opens_quarantined;
};

static bool is_shunned(const struct inquest *inquest, const struct core_node *node)
{
    for (uint32_t i = 0; i < inquest->job->spec.task_count; i++)
        if (inquest->job->tasks[i].has_retry && inquest->job->tasks[i].retry.avoid_node == node->id)
            return true;
    return node->ends_at > 0;
}

static bool is_closed(const struct inquest *inquest, struct search search, uint32_t node,
                      const char *device)
{
    return !search.opens_quarantined &&
           core_quarantined_until(inquest->rig->core, node, device) > 0;
}

static bool may_use(const struct inquest *inquest, struct search search, const struct shape *shape,
                    const struct core_node_status *status)
{
    const struct core_node *node = status->node;
    uint32_t user = inquest->job->spec.user;
    if ((node->has_only_user && node->only_user != user) ||
        (*shape->node && strcmp(shape->node, node->name) != 0) ||
        (*shape->labels && !node->label_count))
        return false;
    return search.outlook == ANY_NODE ||
           (status->connected && !node->draining && !is_closed(inquest, search, node->id, NULL) &&
            !(search.is_wary && is_shunned(inquest, node)) &&
            (search.opens_reserved ||
             terms_admit(&inquest->ledger->terms, node->id, user, inquest->rig->now)));
}

static uint64_t count_devices(const struct inquest *inquest, struct search search,
                              const struct shape *shape, const char *model,
                              const struct core_node_status *status)
{
    uint32_t piece = shape->device_milli ? TG_MIN(shape->device_milli, 1000U) : 1000;
    uint64_t count = 0;
    for (size_t i = 0; i < status->node->device_count; i++) {
        const struct core_device *device = &status->node->devices[i];
        bool works =
            !device->unhealthy && !is_closed(inquest, search, status->node->id, device->name);
        count += strcmp(device->type, shape->device_type) == 0 &&
                 strcmp(device->model, model) == 0 && shape_model_matches(shape->model, model) &&
                 (search.outlook == ANY_NODE || works) &&
                 (search.outlook != FREE_NOW || status->booked_device_milli[i] + piece <= 1000);
    }
    return count;
}

static uint64_t divide_up(uint64_t amount, uint64_t parts)
{
    return (amount + parts - 1) / parts;
}

static bool fits_model(const struct inquest *inquest, struct search search,
                       const struct shape *shape, const char *model)
{
    bool has_device = *shape->device_type;
    uint64_t cpu_milli = shape->cpu_milli || has_device ? shape->cpu_milli : 1000;
    uint64_t units = TG_MAX(divide_up(has_device ? shape->device_milli : cpu_milli, 1000), 1U);
    uint64_t parts = shape->span ? units : 1;
    uint64_t found = 0;
    for (uint32_t id = 1; id <= inquest->rig->nodes; id++) {
        const struct core_node_status *status = &inquest->nodes[id];
        bool now = search.outlook == FREE_NOW;
        uint64_t here = may_use(inquest, search, shape, status) ? parts : 0;
        if (here && has_device)
            here = count_devices(inquest, search, shape, model, status) / (units / parts);
        if (cpu_milli)
            here = TG_MIN(here, (status->node->cpu_milli - now * status->booked_cpu_milli) /
                                    divide_up(cpu_milli, parts));
        if (shape->memory_bytes)
            here = TG_MIN(here, (status->node->memory_bytes - now * status->booked_memory_bytes) /
                                    divide_up(shape->memory_bytes, parts));
        found += here;
    }
    return found >= parts;
}

static bool shape_fits(const struct inquest *inquest, struct search search,
                       const struct shape *shape)
{
    return fits_model(inquest, search, shape, "") ||
           (*shape->device_type && (fits_model(inquest, search, shape, "v100") ||
                                    fits_model(inquest, search, shape, "k80")));
}

static bool is_gang(const struct inquest *inquest)
{
    return inquest->job->spec.role_count > 0;
}

/* For a gang this asks about rank 0 alone, so only a "no" is sure. */
static bool fits(const struct inquest *inquest, struct search search, bool within_limits)
{
    const struct core_job *spec = &inquest->job->spec;
    size_t count = is_gang(inquest) ? spec->roles->option_count : spec->option_count;
    for (const struct shape *shape = spec->options; shape < spec->options + count; shape++)
        if (shape_fits(inquest, search, shape) &&
            !(within_limits && terms_forbid(inquest->ledger, spec->user, shape)))
            return true;
    return false;
}

static bool might_fit(const struct inquest *inquest, enum outlook outlook)
{
    return fits(inquest, (struct search){.outlook = outlook}, true);
}

static bool surely_fits(const struct inquest *inquest, enum outlook outlook)
{
    return !is_gang(inquest) &&
           fits(inquest, (struct search){.outlook = outlook, .is_wary = true}, true);
}

static bool waits(const struct ledger_job *job)
{
    for (uint32_t i = 0; i < job->spec.task_count && job->state == CORE_QUEUED; i++)
        if (job->tasks[i].state == CORE_QUEUED)
            return true;
    return false;
}

static size_t count_attempts(const struct inquest *inquest)
{
    size_t count = 0;
    TG_FOREACH (attempt, &inquest->ledger->open)
        count += attempt->job == inquest->job->spec.id && !attempt->superseded;
    return count;
}

/* Reasons that keep a job out of the queue */

static bool is_held(const struct inquest *inquest)
{
    return inquest->job->spec.held;
}

static bool has_parent(const struct inquest *inquest)
{
    const struct core_job *spec = &inquest->job->spec;
    return spec->after_count && ledger_job(inquest->ledger, *spec->after)->state == CORE_QUEUED;
}

static bool is_full(const struct inquest *inquest)
{
    uint32_t most = inquest->job->spec.most_running;
    return most && count_attempts(inquest) >= most;
}

static bool backs_off(const struct inquest *inquest)
{
    const struct ledger_job *job = inquest->job;
    for (uint32_t i = 0; i < (is_gang(inquest) ? 1 : job->spec.task_count); i++)
        if (job->tasks[i].state == CORE_QUEUED &&
            job->tasks[i].retry.not_before <= inquest->rig->now)
            return false;
    return true;
}

static bool gang_runs(const struct inquest *inquest)
{
    return is_gang(inquest) && count_attempts(inquest) > 0;
}

/* Reasons in the queue */

static bool never_fits(const struct inquest *inquest)
{
    return !fits(inquest, (struct search){.outlook = ANY_NODE}, false);
}

static bool some_node_is_out(const struct inquest *inquest)
{
    struct search wary = {.outlook = IN_SERVICE, .is_wary = true};
    for (uint32_t id = 1; id <= inquest->rig->nodes; id++) {
        const struct core_node_status *status = &inquest->nodes[id];
        if (!status->node->has_only_user && !may_use(inquest, wary, &(struct shape){0}, status))
            return true;
        for (size_t i = 0; i < status->node->device_count; i++)
            if (status->node->devices[i].unhealthy ||
                is_closed(inquest, wary, id, status->node->devices[i].name))
                return true;
    }
    return false;
}

static bool is_unavailable(const struct inquest *inquest)
{
    if (is_gang(inquest))
        return some_node_is_out(inquest);
    return !never_fits(inquest) &&
           !fits(inquest, (struct search){.outlook = IN_SERVICE, .is_wary = true}, false);
}

static bool waits_for_quarantine(const struct inquest *inquest)
{
    struct search opened = {.outlook = IN_SERVICE, .opens_quarantined = true};
    return is_unavailable(inquest) && fits(inquest, opened, false);
}

static bool waits_for_reservation(const struct inquest *inquest)
{
    struct search opened = {.outlook = IN_SERVICE, .opens_reserved = true};
    return is_unavailable(inquest) && fits(inquest, opened, false);
}

/* Whether some other job waits that passes the test. */
static bool another(const struct inquest *inquest,
                    bool (*test)(const struct inquest *inquest, const struct core_job *other))
{
    TG_FOREACH (job, &inquest->ledger->jobs)
        if (job != inquest->job && waits(job) && !job->spec.held && test(inquest, &job->spec))
            return true;
    return false;
}

static bool is_overdue(const struct inquest *inquest, const struct core_job *other)
{
    return other->submitted_at + inquest->rig->config.wait_bound_s <= inquest->rig->now;
}

static bool may_be_behind(const struct inquest *inquest, const struct core_job *other TG_UNUSED)
{
    return inquest->rig->config.share_half_life_s > 0;
}

static bool may_be_next_in_line(const struct inquest *inquest, const struct core_job *other)
{
    const struct terms *terms = &inquest->ledger->terms;
    uint32_t user = inquest->job->spec.user;
    return (other->user == user || (terms->in_group[user] && terms->in_group[other->user])) &&
           terms_limit(terms, user) &&
           (is_overdue(inquest, other) || may_be_behind(inquest, other));
}

static bool outranks(const struct inquest *inquest, const struct core_job *other)
{
    const struct core_job *own = &inquest->job->spec;
    int32_t own_global = own->priority_is_global ? own->priority : 0;
    int32_t other_global = other->priority_is_global ? other->priority : 0;
    if (own_global != other_global)
        return other_global > own_global;
    return own->user == other->user && other->priority > own->priority;
}

static bool is_limited(const struct inquest *inquest)
{
    return terms_limit(&inquest->ledger->terms, inquest->job->spec.user) &&
           (!surely_fits(inquest, IN_SERVICE) || another(inquest, may_be_next_in_line));
}

static bool lacks_room(const struct inquest *inquest)
{
    bool one_option_is_kept_out =
        inquest->job->spec.option_count > 1 && another(inquest, may_be_next_in_line);
    return might_fit(inquest, IN_SERVICE) && inquest->ledger->open.count > 0 &&
           (!surely_fits(inquest, FREE_NOW) || one_option_is_kept_out);
}

static bool room_is_held(const struct inquest *inquest)
{
    return might_fit(inquest, FREE_NOW) && another(inquest, is_overdue);
}

static bool room_is_held_for_share(const struct inquest *inquest)
{
    return might_fit(inquest, FREE_NOW) && another(inquest, may_be_behind);
}

static bool is_outranked(const struct inquest *inquest)
{
    return might_fit(inquest, FREE_NOW) && another(inquest, outranks);
}

/* A policy may not leave an idle cluster idle. */
static bool is_passed_over(const struct inquest *inquest)
{
    return might_fit(inquest, FREE_NOW) && inquest->ledger->open.count > 0;
}

/* A job may also count on room that is being left for another cause. */
static bool work_gives_way(const struct inquest *inquest)
{
    TG_FOREACH (attempt, &inquest->ledger->open)
        if (!attempt->superseded && (attempt->stopping || attempt->eviction.reason[0]))
            return true;
    return false;
}

static bool room_is_promised(const struct inquest *inquest)
{
    return might_fit(inquest, FREE_NOW) && work_gives_way(inquest);
}

static bool waits_to_be_in_time(const struct inquest *inquest)
{
    return is_passed_over(inquest) && inquest->job->spec.deadline_at > inquest->rig->now;
}

static bool leaves_headroom(const struct inquest *inquest)
{
    return is_passed_over(inquest) && inquest->rig->config.deadline_headroom > 0 &&
           !inquest->job->spec.checkpoints;
}

static bool saves_energy(const struct inquest *inquest)
{
    return is_passed_over(inquest) && inquest->rig->config.energy_weight > 0;
}

static bool waits_for_warmth(const struct inquest *inquest)
{
    return is_passed_over(inquest) && inquest->job->spec.warm_key;
}

static const struct {
    const char *reason;
    bool (*is_true)(const struct inquest *inquest);
    bool is_in_queue;
} tests[] = {
    {"held", is_held, false},
    {"dependency", has_parent, false},
    {"array_limit", is_full, false},
    {"retry_backoff", backs_off, false},
    {"gang_restart", gang_runs, false},
    {"elastic", gang_runs, false},
    {"never_fits", never_fits, true},
    {"unavailable", is_unavailable, true},
    {"quarantine", waits_for_quarantine, true},
    {"node_reserved", waits_for_reservation, true},
    {"limit", is_limited, true},
    {"resources", lacks_room, true},
    {"preempting", work_gives_way, true},
    {"promised", room_is_promised, true},
    {"reserved", room_is_held, true},
    {"fair_share", room_is_held_for_share, true},
    {"priority", is_outranked, true},
    {"deadline", waits_to_be_in_time, true},
    {"headroom", leaves_headroom, true},
    {"energy", saves_energy, true},
    {"setup", waits_for_warmth, true},
    {"policy", is_passed_over, true},
};

static bool is_true(const struct inquest *inquest, const char *reason)
{
    bool is_ready = !is_held(inquest) && !has_parent(inquest) && !is_full(inquest) &&
                    !backs_off(inquest) && !gang_runs(inquest);
    for (size_t i = 0; i < TG_COUNT(tests); i++)
        if (strcmp(tests[i].reason, reason) == 0)
            return (is_ready || !tests[i].is_in_queue) && tests[i].is_true(inquest);
    return false;
}

void truth_check(struct ledger *ledger, struct rig *rig)
{
    struct inquest inquest = {.ledger = ledger, .rig = rig};
    for (uint32_t id = 1; id <= rig->nodes; id++)
        ledger_node_status(ledger, rig, id, &inquest.nodes[id]);
    TG_FOREACH (job, &ledger->jobs) {
        struct core_glance glance;
        if (job->state != CORE_QUEUED)
            continue;
        inquest.job = job;
        HOLDS(core_glance(rig->core, rig->now, job->spec.id, &glance));
        HOLDS((glance.reason != NULL) == waits(job));
        if (glance.reason && !is_true(&inquest, glance.reason))
            cr_assert_fail("%sat %g, job %" PRIu64 " (%s%s) does not wait for '%s'", rig_context,
                           rig->now, job->spec.id, is_gang(&inquest) ? "gang, " : "",
                           shape_text(job->spec.options).text, glance.reason);
    }
}
