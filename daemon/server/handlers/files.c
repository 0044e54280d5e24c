/* files.c - files in and out of the store, off the loop's thread. */
#include "daemon/server/handlers/handlers.h"

#include <errno.h>

#include "common/digest.h"
#include "daemon/server/connection.h"
#include "daemon/server/handlers/target.h"
#include "daemon/server/spec.h"
#include "daemon/server/storage/input_index.h"
#include "db/checkpoints.h"
#include "proto/limits.h"

/* What the pool's thread needs besides the call. */
struct file_work {
    const struct file_store *files;
    struct input_index *inputs;
    uint32_t owner;
    uint64_t job;  /* if the caller only runs it, and the owner is somebody else; or 0 */
    uint32_t task; /* the attempt's first */
    const Triga__JobSpec *spec; /* of that job */
    const char *checkpoint;     /* the digest of that task's, or "" */
    bool is_insider;
    struct quotas quotas;
};

/* A user moves their own files, and a node those of one of its open attempts. */
static struct file_work *new_work(struct scheduler *scheduler, struct call *call,
                                  struct tg_error *err)
{
    struct file_work *work = tg_arena_calloc(&call->arena, 1, sizeof *work);
    *work = (struct file_work){scheduler->files, scheduler->inputs, .owner = call->uid};
    work->is_insider = connection_is_insider(call->connection);
    if (!call->request->attempt && call->role != ROLE_NODE)
        return work;
    const struct core_attempt *attempt =
        target_own_attempt(scheduler, call, call->request->attempt, err);
    if (!attempt)
        return NULL;
    work->owner = target_owner(scheduler, attempt->job);
    work->task = attempt->range.first;
    work->job = work->owner == call->uid ? 0 : attempt->job;
    return work;
}

static int check_chunks(const Triga__Chunks *chunks, struct tg_error *err)
{
    if (chunks->n_chunks > MAX_CHUNKS)
        return tg_fail(err, EINVAL, "a request may name at most %d files", MAX_CHUNKS);
    for (size_t i = 0; i < chunks->n_chunks; i++)
        if (!tg_digest_is_valid(chunks->chunks[i]->digest))
            return tg_fail(err, EINVAL, "a file must be named by its SHA-256, in lower-case hex");
    return 0;
}

/* The store turns the request's chunks into the reply's. */
static int answer_with(struct call *call, Triga__Chunks *chunks)
{
    call->reply.body_case = TRIGA__REPLY__BODY_CHUNKS;
    call->reply.chunks = chunks;
    return CALL_DONE;
}

static int put(void *subject, struct call *call, struct tg_error *err)
{
    const struct file_work *work = subject;
    Triga__Chunks *chunks = call->request->put_files;
    for (size_t i = 0; i < chunks->n_chunks; i++)
        chunks->chunks[i]->handed_over &= work->is_insider;
    if (quota_check_upload(work->files, work->quotas, work->owner, chunks, err) < 0 ||
        file_store_put(work->files, work->owner, chunks, err) < 0)
        return -1;
    if (work->is_insider)
        chunks->stored_in = bytes_of(file_store_folder(work->files, work->owner, &call->arena));
    return 0;
}

int handle_put_files(struct scheduler *scheduler, struct call *call, struct tg_error *err)
{
    if (call->worked)
        return answer_with(call, call->request->put_files);
    if (check_chunks(call->request->put_files, err) < 0)
        return -1;
    if (scheduler_is_short_of_space(scheduler, SPACE_FOR_RESULTS))
        return tg_fail(err, ENOSPC, "the daemon's disk is almost full; free some space under %s",
                       scheduler->config->folder);
    struct file_work *work = new_work(scheduler, call, err);
    if (!work)
        return -1;
    if (!call->request->attempt) /* A job's results are taken whatever its user has stored. */
        work->quotas = sharing_quotas(scheduler, &work->owner, &call->arena);
    return call_offload(call, put, work);
}

static int get(void *subject, struct call *call, struct tg_error *err)
{
    const struct file_work *work = subject;
    Triga__Chunks *chunks = call->request->get_files;
    if (work->spec &&
        input_index_check(work->inputs, work->owner, work->spec, work->checkpoint, chunks, err) < 0)
        return -1;
    return file_store_get(work->files, work->owner, chunks, &call->arena, err);
}

int handle_get_files(struct scheduler *scheduler, struct call *call, struct tg_error *err)
{
    if (call->worked)
        return answer_with(call, call->request->get_files);
    if (check_chunks(call->request->get_files, err) < 0)
        return -1;
    struct file_work *work = new_work(scheduler, call, err);
    if (!work)
        return -1;
    if (work->job) {
        struct store_checkpoint checkpoint;
        bool found =
            store_find_checkpoint(scheduler->db, work->job, work->task, &checkpoint, &call->arena);
        work->checkpoint = found ? checkpoint.manifest : "";
        work->spec = spec_load(scheduler->db, work->job, &call->arena);
    }
    return call_offload(call, get, work);
}
