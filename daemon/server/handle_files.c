/* handle_files.c - files in and out of the store, off the loop's thread. */
#include "daemon/server/handlers.h"

#include <errno.h>

#include "common/digest.h"
#include "daemon/server/file_store.h"
#include "proto/limits.h"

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

static int put(void *files, struct call *call, struct tg_error *err)
{
    return file_store_put(files, call->uid, call->request->put_files, err);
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
    return call_offload(call, put, scheduler->files);
}

static int get(void *files, struct call *call, struct tg_error *err)
{
    return file_store_get(files, call->uid, call->request->get_files, &call->arena, err);
}

int handle_get_files(struct scheduler *scheduler, struct call *call, struct tg_error *err)
{
    if (call->worked)
        return answer_with(call, call->request->get_files);
    if (check_chunks(call->request->get_files, err) < 0)
        return -1;
    return call_offload(call, get, scheduler->files);
}
