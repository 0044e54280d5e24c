/* logs.c - jobs' output, from their nodes and to their readers. */
#include "daemon/server/handlers/handlers.h"

#include <errno.h>
#include <inttypes.h>

#include "daemon/server/handlers/target.h"
#include "daemon/server/storage/log_store.h"
#include "db/expiry.h"
#include "proto/limits.h"

/* What the pool's thread needs besides the call. */
struct log_work {
    struct log_store *logs;
    uint64_t job;
    bool discard;
    const uint32_t *task;
};

static struct log_work *new_work(struct scheduler *scheduler, struct call *call, uint64_t job)
{
    struct log_work *work = tg_arena_calloc(&call->arena, 1, sizeof *work);
    work->logs = scheduler->logs;
    work->job = job;
    return work;
}

static int append(void *subject, struct call *call, struct tg_error *err)
{
    const struct log_work *work = subject;
    Triga__LogStored *stored = CALL_REPLY(call, LOG_STORED, log_stored, log_stored);
    return log_store_append(work->logs, work->job, call->request->append_log, work->discard,
                            &stored->position, err);
}

int handle_append_log(struct scheduler *scheduler, struct call *call, struct tg_error *err)
{
    const Triga__AppendLog *request = call->request->append_log;
    const struct core_attempt *attempt = target_own_attempt(scheduler, call, request->attempt, err);
    if (!attempt)
        return -1;
    if (call->worked) {
        waiting_touch(&scheduler->waiting, attempt->job);
        return CALL_DONE;
    }
    for (size_t i = 0; i < request->n_records; i++)
        if (request->records[i]->data.len > MAX_CHUNK_BYTES)
            return tg_fail(err, EINVAL, "a log record may hold at most %d bytes", MAX_CHUNK_BYTES);

    struct log_work *work = new_work(scheduler, call, attempt->job);
    work->discard = scheduler_is_short_of_space(scheduler, SPACE_FOR_RESULTS);
    return call_offload(call, append, work);
}

static int read_page(void *subject, struct call *call, struct tg_error *err)
{
    const struct log_work *work = subject;
    Triga__LogPage *page = call->reply.log;
    if (log_store_read(work->logs, work->job, work->task, call->request->read_log->offset, page,
                       &call->arena, err) < 0)
        return -1;
    if (page->more)
        page->settled = NULL;
    return 0;
}

/* The file can be longer than its whole records, when a crash has torn the last one. A follower
 * that was answered at once would then ask again without pause until the next append. */
static int finish_reading(struct scheduler *scheduler, struct call *call)
{
    const Triga__ReadLog *request = call->request->read_log;
    const Triga__LogPage *page = call->reply.log;
    if (page->next_offset > request->offset || page->settled || !request->follow || call->impatient)
        return CALL_DONE;
    call->worked = false;
    return waiting_park(&scheduler->waiting, call, request->target->job, 1);
}

int handle_read_log(struct scheduler *scheduler, struct call *call, struct tg_error *err)
{
    if (call->worked)
        return finish_reading(scheduler, call);
    const Triga__ReadLog *request = call->request->read_log;
    struct target target;
    if (target_find_own(scheduler, call, request->target, &target, err) < 0)
        return -1;
    if (target.job.expired & EXPIRED_LOG)
        return tg_fail(
            err, ENOENT,
            "the log of job %" PRIu64
            " has expired; trigad's --keep-logs and --max-logs say how long logs are kept",
            target.job.id);

    /* In this order: once it has settled, the log grows no more. */
    bool settled = target_is_settled(scheduler, &target);
    bool has_news = log_store_size(scheduler->logs, target.job.id) > request->offset;
    if (request->follow && !settled && !has_news && !call->impatient)
        return waiting_park(&scheduler->waiting, call, target.job.id, 0);

    Triga__LogPage *page = CALL_REPLY(call, LOG, log, log_page);
    page->next_offset = request->offset;
    if (settled)
        page->settled = message_copy(&call->arena, target_status(scheduler, call, &target));
    if (!has_news)
        return CALL_DONE;
    struct log_work *work = new_work(scheduler, call, target.job.id);
    if (target.one_task)
        work->task = tg_arena_memdup(&call->arena, &target.task, sizeof target.task);
    return call_offload(call, read_page, work);
}
