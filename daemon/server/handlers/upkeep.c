/* upkeep.c - the requests behind `triga release` and `triga doctor`. */
#include "daemon/server/handlers/handlers.h"

#include <sys/statvfs.h>
#include <unistd.h>

#include "daemon/server/handlers/target.h"
#include "db/holds.h"

enum {
    JOBS_PER_REQUEST = 1000
};

static void release(struct scheduler *scheduler, struct call *call, uint64_t job)
{
    if (!core_hold_job(scheduler->core, scheduler_now(scheduler), job, false))
        return;
    store_hold_job(scheduler->db, job, false);
    MESSAGE_ADD(&call->arena, call->reply.released, jobs, job);
}

static void release_page(struct scheduler *scheduler, struct call *call, uint64_t after)
{
    TG_ARRAY(uint64_t) own = {0};
    struct store_job job;
    struct sql_rows *rows = store_held_jobs(scheduler->db, after);
    for (int seen = 1; seen <= JOBS_PER_REQUEST && SQL_NEXT(rows, &job); seen++) {
        if (call_may_act_for(call, job.uid))
            TG_PUSH(&own, job.id);
        if (seen == JOBS_PER_REQUEST)
            call->reply.released->resume_after = job.id;
    }
    sql_stop(rows);
    TG_FOREACH (id, &own)
        release(scheduler, call, *id);
    TG_ARRAY_FREE(&own);
}

int handle_release(struct scheduler *scheduler, struct call *call, struct tg_error *err)
{
    const Triga__Release *request = call->request->release;
    struct target target;
    if (!request->all && target_find_own_job(scheduler, call, request->job, &target, err) < 0)
        return -1;
    CALL_REPLY(call, RELEASED, released, released);
    if (request->all)
        release_page(scheduler, call, request->job);
    else
        release(scheduler, call, request->job);
    scheduler_settle(scheduler);
    return CALL_DONE;
}

int handle_describe_daemon(struct scheduler *scheduler, struct call *call, struct tg_error *err)
{
    struct statvfs disk;
    char *folder = statvfs(".", &disk) == 0 ? getcwd(NULL, 0) : NULL;
    if (!folder)
        return tg_fail_errno(err, "the daemon cannot find its folder");
    Triga__DaemonInfo *info = CALL_REPLY(call, DAEMON, daemon, daemon_info);
    info->version = TRIGA_VERSION;
    info->folder = bytes_of(tg_arena_strdup(&call->arena, folder));
    info->free_bytes = (uint64_t)disk.f_bavail * disk.f_frsize;
    info->reserve_bytes = scheduler->config->reserve_bytes;
    info->now = scheduler_now(scheduler);
    free(folder);
    return CALL_DONE;
}
