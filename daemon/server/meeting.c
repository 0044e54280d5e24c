#include "daemon/server/meeting.h"

#include "common/text.h"
#include "daemon/server/connection.h"
#include "daemon/server/orders.h"
#include "daemon/server/spec.h"
#include "db/meetings.h"
#include "proto/roles.h"
#include "proto/secret.h"

void meeting_note_start(struct scheduler *scheduler, const struct core_attempt *attempt)
{
    struct core_gang gang;
    if (attempt->range.first == 0 && core_find_gang(scheduler->core, attempt->job, &gang))
        store_put_meeting(scheduler->db, &(struct store_meeting){.job = attempt->job});
}

void meeting_fill_start(struct scheduler *scheduler, Triga__Start *start, struct tg_arena *arena)
{
    Triga__JobSpec *spec = start->spec;
    if (spec->n_roles == 0)
        return;
    const Triga__Role *role = roles_find(spec, start->first_task);
    if (role->n_argv > 0) {
        spec->argv = role->argv;
        spec->n_argv = role->n_argv;
    }
    start->member = roles_member(spec, start->first_task, arena);
    struct store_meeting meeting = store_find_meeting(scheduler->db, start->job, arena);
    if (meeting.is_open) {
        start->member->host = (char *)meeting.host;
        start->member->port = meeting.port;
        start->member->secret = (char *)meeting.secret;
    }
}

/* The node's own word for it, or else where the daemon sees it. */
static const char *host_of(const struct node *node, const Triga__Report__Ready *ready,
                           struct tg_arena *arena)
{
    if (tcp_is_host(ready->host))
        return ready->host;
    if (!link_is_remote(node->connection->link))
        return "";
    const char *host = tg_arena_strdup(arena, node->connection->origin.host);
    return tg_text_starts_with(host, "127.") || strcmp(host, "::1") == 0 ? "" : host;
}

static void let_go(struct scheduler *scheduler, const struct core_open_attempt *open)
{
    if (open->remaining_count > 0 && !open->attempt->eviction.reason[0])
        orders_start(scheduler, open->attempt, open->remaining, open->remaining_count);
}

static bool enough_are_ready(struct sql *db, uint64_t job, const Triga__JobSpec *spec)
{
    uint32_t counts[CORE_MAX_OPTIONS] = {0};
    struct store_member member;
    struct sql_rows *rows = store_ready_members(db, job);
    while (SQL_NEXT(rows, &member))
        for (size_t i = 0; i < spec->n_roles; i++)
            counts[i] += spec->roles[i] == roles_find(spec, member.rank);
    for (size_t i = 0; i < spec->n_roles; i++)
        if (counts[i] < spec->roles[i]->least)
            return false;
    return true;
}

static void gather(struct scheduler *scheduler, struct store_meeting *meeting,
                   struct tg_arena *arena)
{
    meeting->is_open =
        meeting->port && enough_are_ready(scheduler->db, meeting->job,
                                          spec_load(scheduler->db, meeting->job, arena));
    if (meeting->is_open)
        meeting->secret = tg_arena_strdup(arena, secret_create().hex);
    store_put_meeting(scheduler->db, meeting);
    if (!meeting->is_open)
        return;
    size_t count;
    struct core_open_attempt *members = core_job_attempts(scheduler->core, meeting->job, &count);
    for (size_t i = 0; i < count; i++)
        let_go(scheduler, &members[i]);
    free(members);
}

void meeting_take_ready(struct scheduler *scheduler, const struct node *node,
                        const Triga__Report__Ready *ready)
{
    struct core_open_attempt open;
    if (!core_find_attempt(scheduler->core, ready->attempt, &open) ||
        open.attempt->shares[0].node != node->id || open.remaining_count == 0)
        return;
    struct tg_arena arena = {0};
    struct store_meeting meeting = store_find_meeting(scheduler->db, open.attempt->job, &arena);
    if (meeting.is_open) {
        let_go(scheduler, &open);
    } else {
        if (open.attempt->range.first == 0) {
            meeting.host = host_of(node, ready, &arena);
            meeting.port = ready->port;
        }
        store_mark_ready(scheduler->db, ready->attempt);
        gather(scheduler, &meeting, &arena);
    }
    tg_arena_fini(&arena);
}
