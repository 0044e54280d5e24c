#include "tests/unit/core/terms.h"

#include <stdio.h>

#include "tests/unit/core/ledger.h"

static const char *const group[] = {"lab"};
static const char *const resource_names[] = {"running", "cpu", "mem", "gpu"};
static const uint64_t units[] = {SHAPE_WHOLE, SHAPE_WHOLE, UINT64_C(3) << 30, SHAPE_WHOLE / 2};

static void tell_core(const struct terms *terms, struct core *core, uint32_t account)
{
    struct core_limit limits[RESOURCES];
    size_t count = 0;
    for (enum resource resource = 0; resource < RESOURCES; resource++)
        if (terms->limits[account].of[resource])
            limits[count++] =
                (struct core_limit){resource_names[resource], terms->limits[account].of[resource]};
    if (account == TERMS_GROUP)
        core_put_group(core, *group, limits, count);
    else
        core_put_user(core, account,
                      &(struct core_terms){1 + terms->extra_weights[account], limits, count, group,
                                           terms->in_group[account]});
}

void terms_disturb(struct terms *terms, struct rig *rig, struct tg_rng *rng)
{
    uint32_t account = tg_rng_below(rng, TERMS_USERS + 1);
    uint32_t kind = tg_rng_below(rng, 4);
    if (kind == 0) {
        uint32_t node = 1 + tg_rng_below(rng, rig->nodes);
        terms->reservations[node] = (struct core_reservation){
            account == TERMS_GROUP ? *group : NULL, account, rig->now + tg_rng_below(rng, 60)};
        core_reserve_node(rig->core, node, &terms->reservations[node]);
        return;
    }
    if (kind == 1 && account != TERMS_GROUP) {
        terms->in_group[account] = account > 0 && tg_rng_below(rng, 3);
        terms->extra_weights[account] = tg_rng_below(rng, 3);
    } else {
        enum resource resource = tg_rng_below(rng, RESOURCES);
        terms->limits[account].of[resource] =
            tg_rng_below(rng, 2) ? 0 : (1 + tg_rng_below(rng, 12)) * units[resource];
    }
    tell_core(terms, rig->core, account);
}

void terms_lift_limits(struct terms *terms, struct core *core)
{
    memset(terms->limits, 0, sizeof terms->limits);
    for (uint32_t account = 0; account <= TERMS_GROUP; account++)
        tell_core(terms, core, account);
}

bool terms_admit(const struct terms *terms, uint32_t node, uint32_t user, double now)
{
    const struct core_reservation *reservation = &terms->reservations[node];
    return reservation->until <= now ||
           (reservation->group ? terms->in_group[user] : reservation->user == user);
}

bool terms_limit(const struct terms *terms, uint32_t user)
{
    for (enum resource resource = 0; resource < RESOURCES; resource++)
        if (terms->limits[user].of[resource] ||
            (terms->in_group[user] && terms->limits[TERMS_GROUP].of[resource]))
            return true;
    return false;
}

static void add_shape(struct amounts *sum, const struct shape *shape)
{
    sum->of[RUNNING] += SHAPE_WHOLE;
    sum->of[CPU] += shape->cpu_milli || *shape->device_type ? shape->cpu_milli : SHAPE_WHOLE;
    sum->of[MEMORY] += shape->memory_bytes;
    if (strcmp(shape->device_type, "gpu") == 0)
        sum->of[GPU] += shape->device_milli ? shape->device_milli : SHAPE_WHOLE;
}

static bool account_forbids(struct ledger *ledger, uint32_t account, const struct shape *shape)
{
    const struct terms *terms = &ledger->terms;
    struct amounts asked = {0};
    add_shape(&asked, shape);
    struct amounts sum = asked;
    TG_FOREACH (attempt, &ledger->open) {
        const struct core_job *job = &ledger_job(ledger, attempt->job)->spec;
        if (!attempt->superseded &&
            (account == TERMS_GROUP ? terms->in_group[job->user] : job->user == account))
            add_shape(&sum, &job->options[attempt->option]);
    }
    for (enum resource resource = 0; resource < RESOURCES; resource++) {
        uint64_t limit = terms->limits[account].of[resource];
        if (limit && asked.of[resource] && sum.of[resource] > limit)
            return true;
    }
    return false;
}

bool terms_forbid(struct ledger *ledger, uint32_t user, const struct shape *shape)
{
    return terms_limit(&ledger->terms, user) &&
           (account_forbids(ledger, user, shape) ||
            (ledger->terms.in_group[user] && account_forbids(ledger, TERMS_GROUP, shape)));
}

void terms_store_usage(struct terms *terms, struct rig *rig)
{
    for (uint32_t user; core_next_used(rig->core, &user);) {
        struct core_usage *usage = &terms->stored[user];
        HOLDS(core_usage(rig->core, rig->now, user, usage));
        terms->stored_at[user] = rig->now;
        for (size_t i = 0; i < usage->meter_count; i++) {
            snprintf(terms->stored_names[user][i], SHAPE_TYPE_BYTES, "%s",
                     usage->meters[i].resource);
            usage->meters[i].resource = terms->stored_names[user][i];
        }
    }
}

void terms_reopen_nodes(const struct terms *terms, struct core *core, double now)
{
    for (uint32_t node = 0; node < TERMS_NODES; node++) {
        const struct core_reservation *reservation = &terms->reservations[node];
        core_reserve_node(core, node, reservation->until > now ? reservation : NULL);
        core_pardon_node(core, node);
    }
}

void terms_restore(const struct terms *terms, struct core *core, double now)
{
    for (uint32_t account = 0; account <= TERMS_GROUP; account++)
        tell_core(terms, core, account);
    terms_reopen_nodes(terms, core, now);
    for (uint32_t user = 0; user < TERMS_USERS; user++)
        for (size_t i = 0; i < terms->stored[user].meter_count; i++)
            core_restore_meter(core, user, &terms->stored[user].meters[i], terms->stored_at[user]);
}

static struct core_meter meter_of(const struct core *core, double now, uint32_t user,
                                  const char *resource)
{
    struct core_usage usage = {0};
    core_usage(core, now, user, &usage);
    for (size_t i = 0; i < usage.meter_count; i++)
        if (strcmp(usage.meters[i].resource, resource) == 0)
            return usage.meters[i];
    return (struct core_meter){0};
}

void terms_compare_usage(const struct rig *rig, const struct core *old)
{
    for (uint32_t user = 0; user < TERMS_USERS; user++) {
        HOLDS(core_user_jobs(old, user) == core_user_jobs(rig->core, user));
        for (enum resource resource = 0; resource < RESOURCES; resource++) {
            struct core_meter was = meter_of(old, rig->now, user, resource_names[resource]);
            struct core_meter is = meter_of(rig->core, rig->now, user, resource_names[resource]);
            HOLDS(is.held == was.held && fabs(is.total - was.total) <= 1e-9 * was.total &&
                  fabs(is.recent - was.recent) <= 1e-9 * was.recent);
        }
    }
}
