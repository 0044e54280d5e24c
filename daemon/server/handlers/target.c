#include "daemon/server/handlers/target.h"

#include <errno.h>
#include <inttypes.h>

#include "daemon/server/access/users.h"
#include "daemon/server/connection.h"
#include "daemon/server/spec.h"
#include "daemon/server/storage/retention.h"
#include "db/results.h"
#include "proto/tasks.h"

int target_find(struct scheduler *scheduler, struct call *call, const Triga__Target *named,
                struct target *target, struct tg_error *err)
{
    *target = (struct target){0};
    if (!named)
        return tg_fail(err, EINVAL, "the request names no job");
    if (!store_find_job(scheduler->db, named->job, &target->job, &call->arena))
        return retention_explain_absence(scheduler, named->job, err);
    target->one_task = named->one_task;
    if (named->one_task && !tasks_find_label(spec_load(scheduler->db, named->job, &call->arena),
                                             named->index, &target->task))
        return tg_fail(err, ENOENT,
                       "job %" PRIu64 " has no task %" PRId64 "; `triga show %" PRIu64
                       "` gives its tasks",
                       named->job, named->index, named->job);
    return 0;
}

int target_find_own(struct scheduler *scheduler, struct call *call, const Triga__Target *named,
                    struct target *target, struct tg_error *err)
{
    if (target_find(scheduler, call, named, target, err) < 0)
        return -1;
    if (!call_may_act_for(call, target->job.uid))
        return tg_fail(err, EACCES, "job %" PRIu64 " belongs to %s", named->job, target->job.user);
    return 0;
}

int target_find_own_job(struct scheduler *scheduler, struct call *call, uint64_t job,
                        struct target *target, struct tg_error *err)
{
    Triga__Target named = TRIGA__TARGET__INIT;
    named.job = job;
    return target_find_own(scheduler, call, &named, target, err);
}

bool target_is_among(const struct target *target, uint32_t first_task, uint32_t count)
{
    return !target->one_task || (target->task >= first_task && target->task < first_task + count);
}

bool target_remains_in(const struct target *target, const struct core_open_attempt *open)
{
    for (size_t i = 0; i < open->remaining_count; i++)
        if (target_is_among(target, open->remaining[i].first, open->remaining[i].count))
            return true;
    return false;
}

uint32_t target_owner(struct scheduler *scheduler, uint64_t job)
{
    struct tg_arena arena = {0};
    struct store_job row;
    uint32_t owner = store_find_job(scheduler->db, job, &row, &arena) ? row.uid : USERS_NOBODY;
    tg_arena_fini(&arena);
    return owner;
}

static bool runs(struct scheduler *scheduler, const struct party *party,
                 const struct core_attempt *attempt)
{
    const struct node *node = node_of_attempt(&scheduler->nodes, attempt);
    if (party->role == ROLE_NODE)
        return strcmp(node->name, party->node) == 0;
    return node->uid == party->uid &&
           (party->is_trusted || target_owner(scheduler, attempt->job) == party->uid);
}

const struct core_attempt *target_own_attempt(struct scheduler *scheduler, const struct call *call,
                                              uint64_t id, struct tg_error *err)
{
    struct core_open_attempt open;
    if (core_find_attempt(scheduler->core, id, &open) &&
        runs(scheduler, &call->connection->party, open.attempt))
        return open.attempt;
    tg_error_set(err, ENOENT, "attempt %" PRIu64 " is not open", id);
    return NULL;
}

static bool may_still_report(const struct scheduler *scheduler, const struct target *target,
                             const struct core_attempt *attempt)
{
    bool holds_it = target_is_among(target, attempt->range.first, attempt->range.count);
    return holds_it && !attempt->superseded && !attempt->outrun &&
           node_of_attempt(&scheduler->nodes, attempt)->connection;
}

static bool nodes_are_done(struct scheduler *scheduler, const struct target *target)
{
    size_t count;
    struct core_open_attempt *open = core_job_attempts(scheduler->core, target->job.id, &count);
    bool done = true;
    for (size_t i = 0; i < count && done; i++)
        done = !may_still_report(scheduler, target, open[i].attempt);
    free(open);
    return done;
}

bool target_is_settled(struct scheduler *scheduler, const struct target *target)
{
    if (!target->one_task)
        return target->job.state && nodes_are_done(scheduler, target);

    struct tg_arena arena = {0};
    struct store_result result;
    bool ended = store_find_result(scheduler->db, target->job.id, target->task, &result, &arena);
    tg_arena_fini(&arena);
    return ended && (result.attempt != 0 || nodes_are_done(scheduler, target));
}

Triga__TaskEnd *target_report(struct sql_blob report, struct tg_arena *arena)
{
    struct tg_error unused;
    if (!report.data)
        return NULL;
    return message_unpack(arena, &triga__task_end__descriptor, report.data, report.size, &unused);
}
