/* overview.c - one screenful of what runs and what waits, however long the queue is. */
#include "daemon/server/handlers/handlers.h"

#include "common/macros.h"
#include "daemon/server/handlers/target.h"
#include "daemon/server/running.h"

enum {
    MOST_LISTED = 500
};

struct lister {
    struct scheduler *scheduler;
    struct call *call;
    Triga__Overview *reply;
    size_t most;
    core_job_ids running;
};

/* NULL unless the job is in that state. */
static Triga__JobStatus *describe(const struct lister *lister, uint64_t job, Triga__State state)
{
    struct target target = {0};
    if (!store_find_job(lister->scheduler->db, job, &target.job, &lister->call->arena))
        return NULL;
    Triga__JobStatus *status = target_status(lister->scheduler, lister->call, &target);
    return status->state == state ? status : NULL;
}

static void add_running(const struct lister *lister)
{
    Triga__Overview *reply = lister->reply;
    reply->running_jobs = lister->running.count;
    for (size_t i = 0; i < TG_MIN(lister->running.count, lister->most); i++) {
        Triga__JobStatus *status =
            describe(lister, lister->running.items[i], TRIGA__STATE__RUNNING);
        if (status)
            MESSAGE_ADD(&lister->call->arena, reply, running, status);
    }
}

static bool add_queued(const struct lister *lister, uint64_t job)
{
    Triga__Overview *reply = lister->reply;
    for (size_t i = 0; i < reply->n_queued; i++)
        if (reply->queued[i]->id == job)
            return false;
    Triga__JobStatus *status = describe(lister, job, TRIGA__STATE__QUEUED);
    if (status)
        MESSAGE_ADD(&lister->call->arena, reply, queued, status);
    return status != NULL;
}

static void add_line(const struct lister *lister)
{
    double now = scheduler_now(lister->scheduler);
    size_t count;
    struct core_in_line *line = core_lineup(lister->scheduler->core, now, &count);
    for (size_t i = 0; i < count && lister->reply->n_queued < lister->most; i++)
        if (add_queued(lister, line[i].job))
            MESSAGE_ADD(&lister->call->arena, lister->reply, expected_start_s,
                        line[i].expected_start - now);
    free(line);
}

/* Those that wait for something other than room, such as another job. */
static void add_others(const struct lister *lister)
{
    const core_job_ids running = lister->running;
    size_t passed = 0;
    struct store_job row;
    struct sql_rows *rows = store_unfinished_ids(lister->scheduler->db, 0);
    while (lister->reply->n_queued < lister->most && SQL_NEXT(rows, &row)) {
        while (passed < running.count && running.items[passed] < row.id)
            passed++;
        if (passed == running.count || running.items[passed] != row.id)
            add_queued(lister, row.id);
    }
    sql_stop(rows);
}

int handle_overview(struct scheduler *scheduler, struct call *call, struct tg_error *err TG_UNUSED)
{
    struct lister lister = {
        .scheduler = scheduler,
        .call = call,
        .reply = CALL_REPLY(call, OVERVIEW, overview, overview),
        .most = TG_MIN(call->request->overview->most_jobs, (uint32_t)MOST_LISTED),
        .running = core_running_jobs(scheduler->core),
    };
    lister.reply->policy = tg_arena_strdup(&call->arena, scheduler->policy->name);
    add_running(&lister);
    add_line(&lister);
    add_others(&lister);
    TG_ARRAY_FREE(&lister.running);
    size_t jobs = core_job_count(scheduler->core);
    lister.reply->queued_jobs = jobs - TG_MIN(jobs, lister.reply->running_jobs);
    return CALL_DONE;
}
