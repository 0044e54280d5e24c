#include "daemon/server/handlers/join.h"

#include <errno.h>
#include <math.h>

#include "common/compare.h"
#include "common/log.h"
#include "common/macros.h"
#include "common/units.h"
#include "daemon/server/access/users.h"
#include "daemon/server/connection.h"
#include "daemon/server/departures.h"
#include "daemon/server/handlers/handlers.h"
#include "daemon/server/orders.h"
#include "daemon/server/rows.h"
#include "daemon/server/spec.h"
#include "db/results.h"
#include "proto/node_name.h"

enum {
    MAX_NODE_INFO_BYTES = 64 * 1024
};

_Static_assert((int)NODE_NAME_BYTES <= (int)SHAPE_NAME_BYTES, "a shape can name any node");

static int check_info(const Triga__NodeInfo *info, struct tg_error *err)
{
    if (!info || message_size(info) > MAX_NODE_INFO_BYTES)
        return tg_fail(err, EINVAL, "a node must describe itself, in at most %s",
                       tg_size_text(MAX_NODE_INFO_BYTES).text);
    for (size_t i = 0; i < info->n_devices; i++)
        if (node_name_check(info->devices[i]->name, err) < 0)
            return -1;
    return node_name_check(info->name, err);
}

static struct node *put_node(struct scheduler *scheduler, struct store_node row,
                             const Triga__NodeInfo *info, struct tg_error *err)
{
    struct tg_arena arena = {0};
    row.info = rows_pack(info, &arena);
    row.id = store_node_id(scheduler->db, row.name);
    struct node *node =
        node_put(&scheduler->nodes, scheduler->core, scheduler_now(scheduler), &row, err);
    if (node) {
        row.drained = node->drained;
        row.epoch = node->epoch;
        store_put_node(scheduler->db, &row);
    }
    tg_arena_fini(&arena);
    return node;
}

int join_update_node(struct scheduler *scheduler, struct node *node, Triga__NodeInfo *info,
                     struct tg_error *err)
{
    if (check_info(info, err) < 0)
        return -1;
    if (strcmp(info->name, node->name) != 0)
        return tg_fail(err, EINVAL, "node %s cannot change its name without joining again",
                       node->name);
    info->serves_everyone = node->info->serves_everyone; /* It was settled on joining. */
    struct store_node row = {
        .name = node->name, .uid = node->uid, .epoch = node->epoch, .ends_at = node->ends_at};
    return put_node(scheduler, row, info, err) ? 0 : -1;
}

static void repeat_time_limit(struct scheduler *scheduler, const struct node *node,
                              const struct core_attempt *attempt)
{
    struct tg_arena arena = {0};
    struct store_job job;
    if (store_find_job(scheduler->db, attempt->job, &job, &arena) &&
        job.time_limit_s != spec_load(scheduler->db, job.id, &arena)->time_limit_s)
        orders_limit_time(node, attempt->id, job.time_limit_s);
    tg_arena_fini(&arena);
}

static void repeat_stops(struct scheduler *scheduler, const struct node *node,
                         const struct core_attempt *attempt)
{
    if (attempt->eviction.reason[0])
        orders_evict(node, attempt->id);
    repeat_time_limit(scheduler, node, attempt);
    uint32_t end = attempt->range.first + attempt->range.count;
    struct store_result result;
    struct sql_rows *rows = store_results(scheduler->db, attempt->job, attempt->range.first);
    while (SQL_NEXT(rows, &result) && result.task < end) {
        if (rows_state(result.state) != CORE_CANCELLED)
            continue;
        uint32_t first = TG_MAX(result.task, attempt->range.first);
        for (uint32_t task = first; task < TG_MIN(result.task + result.count, end); task++)
            orders_stop_task(node, attempt->id, task);
    }
    sql_stop(rows);
}

/* An agent that remembers all it was told, and lacks the attempt, never got it. */
static void reconcile_missing(struct scheduler *scheduler, const struct core_open_attempt *open,
                              bool agent_remembers)
{
    if (agent_remembers && !open->attempt->stopping && !open->attempt->eviction.reason[0]) {
        orders_start(scheduler, open->attempt, open->remaining, open->remaining_count);
        return;
    }
    struct core_attempt_end end = {.attempt = open->attempt->id, .lost = !agent_remembers};
    core_attempt_ended(scheduler->core, scheduler_now(scheduler), &end);
}

/* The attempts that the agent has. */
static void reconcile_claimed(struct scheduler *scheduler, const struct node *node,
                              const Triga__Join *join)
{
    for (size_t i = 0; i < join->n_attempts; i++) {
        struct core_open_attempt open;
        if (!core_find_attempt(scheduler->core, join->attempts[i], &open) ||
            open.attempt->stopping || open.attempt->shares[0].node != node->id)
            orders_stop(node, join->attempts[i]);
        else
            repeat_stops(scheduler, node, open.attempt);
    }
}

/* The claims must be sorted. */
static bool is_claimed(const Triga__Join *join, uint64_t attempt)
{
    return join->n_attempts > 0 &&
           bsearch(&attempt, join->attempts, join->n_attempts, sizeof attempt, tg_compare_u64);
}

/* The attempts that the agent should have, and does not. */
static void reconcile_unclaimed(struct scheduler *scheduler, const struct node *node,
                                Triga__Join *join, bool agent_remembers)
{
    if (join->n_attempts > 0)
        qsort(join->attempts, join->n_attempts, sizeof *join->attempts, tg_compare_u64);
    size_t count;
    struct core_open_attempt *booked = core_node_attempts(scheduler->core, node->id, &count);
    TG_ARRAY(uint64_t) missing = {0};
    for (size_t i = 0; i < count; i++)
        if (!is_claimed(join, booked[i].attempt->id))
            TG_PUSH(&missing, booked[i].attempt->id);
    free(booked);

    /* Ending one attempt may change its siblings, so each is looked up afresh. */
    TG_FOREACH (id, &missing) {
        struct core_open_attempt open;
        if (core_find_attempt(scheduler->core, *id, &open))
            reconcile_missing(scheduler, &open, agent_remembers);
    }
    TG_ARRAY_FREE(&missing);
}

/* A node's token is for one name. Without one, a name stays with the user who first joined as it.
 */
static int check_right_to_name(struct scheduler *scheduler, const struct node *known,
                               struct call *call, struct tg_error *err)
{
    const struct party *party = &call->connection->party;
    const char *name = call->request->join->node->name;
    if (party->role == ROLE_NODE)
        return strcmp(name, party->node) == 0
                   ? 0
                   : tg_fail(err, EACCES, "the token is for node %s, not %s; leave out --name",
                             party->node, name);

    struct store_token token;
    if (store_find_node_token(scheduler->db, name, &token, &call->arena) &&
        token_is_valid(&token, scheduler_now(scheduler)))
        return tg_fail(err, EACCES, "node %s is another host's; choose another --name", name);
    if (known && (known->info->serves_everyone ? !party->is_trusted : known->uid != call->uid))
        return tg_fail(err, EACCES, "node %s belongs to another user; choose another --name", name);
    return 0;
}

/* Whose jobs it runs, if not everybody's. */
static int find_node_user(struct scheduler *scheduler, const struct call *call, uint32_t *uid,
                          struct tg_error *err)
{
    const Triga__NodeInfo *info = call->request->join->node;
    *uid = call->uid;
    if (call->role != ROLE_NODE || info->serves_everyone)
        return 0;
    if (users_check_name(info->account, err) < 0)
        return tg_fail(err, EINVAL,
                       "an agent that is not root runs only the jobs of the user that its account "
                       "is named for, and '%s' cannot name one",
                       info->account);
    *uid = users_by_name(scheduler->db, info->account);
    return 0;
}

static int check_claim(struct scheduler *scheduler, const struct node *known, struct call *call,
                       struct tg_error *err)
{
    if (call->connection->node)
        return tg_fail(err, EINVAL, "this connection has joined already");
    if (check_right_to_name(scheduler, known, call, err) < 0)
        return -1;
    if (known && known->connection && strcmp(known->epoch, call->request->join->epoch) != 0)
        return tg_fail(err, EEXIST, "another agent is connected as node %s; choose another --name",
                       known->name);
    return 0;
}

int handle_join(struct scheduler *scheduler, struct call *call, struct tg_error *err)
{
    Triga__Join *join = call->request->join;
    if (check_info(join->node, err) < 0)
        return -1;
    const struct node *known = node_by_name(&scheduler->nodes, join->node->name);
    join->node->serves_everyone = join->node->serves_everyone && call->connection->party.is_trusted;
    uint32_t uid;
    if (check_claim(scheduler, known, call, err) < 0 ||
        departures_check_join(scheduler, join, err) < 0 ||
        find_node_user(scheduler, call, &uid, err) < 0)
        return -1;

    bool agent_remembers = known && strcmp(known->epoch, join->epoch) == 0;
    double lifetime_s = join->node->lifetime_s;
    struct store_node row = {
        .name = join->node->name,
        .uid = uid,
        .epoch = join->epoch,
        .ends_at = lifetime_s > 0 ? scheduler_now(scheduler) + lifetime_s : 0,
    };
    struct node *node = put_node(scheduler, row, join->node, err);
    if (!node)
        return -1;
    if (node->connection)
        connection_close(node->connection);
    node->connection = call->connection;
    node->connection->node = node;
    core_node_link(scheduler->core, scheduler_now(scheduler), node->id, true);
    tg_log_info("node %s joined, with %zu attempts", node->name, join->n_attempts);

    Triga__Joined *joined = CALL_REPLY(call, JOINED, joined, joined);
    joined->timeout_s = scheduler->config->node_timeout_s;
    joined->heartbeat_s = fmin(joined->timeout_s / 6, 10);
    connection_hold(call->connection, &call->reply); /* It must come before any orders. */
    reconcile_claimed(scheduler, node, join);
    reconcile_unclaimed(scheduler, node, join, agent_remembers);
    scheduler_settle(scheduler);
    call_abandon(call);
    return CALL_TAKEN;
}

void join_note_hang_up(struct scheduler *scheduler, struct node *node)
{
    node->connection = NULL;
    core_node_link(scheduler->core, scheduler_now(scheduler), node->id, false);
    scheduler->pass_due = true;

    /* Those who wait for a cancelled job's processes to die will not hear of it now. */
    size_t count;
    struct core_open_attempt *open = core_node_attempts(scheduler->core, node->id, &count);
    for (size_t i = 0; i < count; i++)
        waiting_touch(&scheduler->waiting, open[i].attempt->job);
    free(open);
}
