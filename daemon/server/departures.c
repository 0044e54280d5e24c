#include "daemon/server/departures.h"

#include <errno.h>
#include <math.h>

#include "common/log.h"
#include "daemon/server/connection.h"
#include "daemon/server/slurm/slurm.h"

static const double busy_review_s = 1;

static void lose_attempts(struct scheduler *scheduler, const struct node *node)
{
    /* Ending one attempt may change the others, so each is looked up afresh. */
    for (;;) {
        size_t count;
        struct core_open_attempt *open = core_node_attempts(scheduler->core, node->id, &count);
        struct core_attempt_end end = {.attempt = count ? open->attempt->id : 0, .lost = true};
        free(open);
        if (count == 0)
            return;
        core_attempt_ended(scheduler->core, scheduler_now(scheduler), &end);
    }
}

void departures_remove(struct scheduler *scheduler, struct node *node, const char *why)
{
    tg_log_info("node %s is removed: %s", node->name, why);
    slurm_note_departure(scheduler->slurm, node);
    if (node->connection)
        connection_close(node->connection);
    lose_attempts(scheduler, node);
    scheduler_settle(scheduler); /* while its decisions can still name the node */
    sharing_end_reservation(scheduler, node->id);
    store_remove_node(scheduler->db, node->id);
    node_remove(&scheduler->nodes, scheduler->core, node);
}

/* Returns when to look at the node again. */
static double review(struct scheduler *scheduler, struct node *node)
{
    double now = scheduler_now(scheduler);
    double ends_at = node->ends_at > 0 ? node->ends_at : INFINITY;
    double idle_s = node->info->idle_limit_s > 0 ? node->info->idle_limit_s : INFINITY;
    struct core_node_status status;
    core_node_status(scheduler->core, node->id, &status);

    /* Work that outlasts its node's end may yet be reported, until the node falls silent. */
    if (status.attempt_count > 0 && !(status.lost && now >= ends_at))
        return now + busy_review_s;
    double due_at = fmin(ends_at, node->busy_at + idle_s);
    if (now < due_at)
        return fmin(due_at, now + busy_review_s);
    departures_remove(scheduler, node, now >= ends_at ? "its time is up" : "it is idle");
    return INFINITY;
}

void departures_tend(struct scheduler *scheduler)
{
    struct node_table *table = &scheduler->nodes;
    if (scheduler_now(scheduler) < table->review_at)
        return;
    table->review_at = INFINITY;
    for (size_t i = table->by_id.count; i-- > 0;)
        if (node_is_temporary(table->by_id.items[i]))
            table->review_at = fmin(table->review_at, review(scheduler, table->by_id.items[i]));
}

bool departures_suspect_end(struct scheduler *scheduler, struct node *node)
{
    if (node->ends_at > 0 && !node->drained) {
        node_set_drained(node, scheduler->core, scheduler_now(scheduler),
                         "its tasks are being killed, as when an allocation ends");
        store_drain_node(scheduler->db, node->id, node->drained);
    }
    return node->ends_at > 0;
}

int departures_check_join(struct scheduler *scheduler, const Triga__Join *join,
                          struct tg_error *err)
{
    struct tg_arena arena = {0};
    struct store_node row;
    const char *name = join->node->name;
    bool is_barred = store_find_node(scheduler->db, name, &row, &arena) && row.removed &&
                     row.epoch[0] && strcmp(row.epoch, join->epoch) == 0;
    tg_arena_fini(&arena);
    if (is_barred)
        return tg_fail(err, ENOENT, "node %s was removed; 'triga resume %s' lets it join again",
                       name, name);
    return 0;
}
