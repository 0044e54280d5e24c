/* batch.c - several jobs at once. All are checked before the first is admitted, and one commit
 * holds them, so they are taken all or none. */
#include "daemon/server/handlers/handlers.h"

#include <errno.h>

#include "daemon/core/rehearsal.h"
#include "daemon/server/handlers/submit.h"
#include "daemon/server/spec.h"
#include "proto/limits.h"

static int blame(const Triga__SubmitBatch__Job *entry, struct tg_error *err)
{
    return entry->origin.len ? tg_fail_within(err, "%.300s", bytes_text(entry->origin)) : -1;
}

static int check_files(void *files, struct call *call, struct tg_error *err)
{
    const Triga__SubmitBatch *batch = call->request->submit_batch;
    for (size_t i = 0; i < batch->n_jobs; i++)
        if (submit_check_files(files, call->uid, batch->jobs[i]->spec, err) < 0)
            return blame(batch->jobs[i], err);
    return 0;
}

static int vet(struct scheduler *scheduler, struct call *call, size_t position,
               struct core_job *job, struct tg_error *err)
{
    const Triga__SubmitBatch__Job *entry = call->request->submit_batch->jobs[position];
    if (!entry->spec || entry->n_after + entry->spec->n_after > MAX_PARENTS)
        return tg_fail(err, EINVAL, "a job needs a spec, and may come after at most %d others",
                       MAX_PARENTS);
    for (size_t i = 0; i < entry->n_after; i++)
        if (entry->after[i] >= position)
            return tg_fail(err, EINVAL, "a job must follow those that it comes after");
    uint32_t task_count;
    if (spec_check(entry->spec, &task_count, &call->request_arena, err) < 0)
        return -1;
    return submit_vet(scheduler, call, entry->spec, task_count, job, err);
}

static uint64_t *list_parents(const Triga__SubmitBatch__Job *entry, uint64_t first_id,
                              struct tg_arena *arena)
{
    const Triga__JobSpec *spec = entry->spec;
    uint64_t *ids = tg_arena_calloc(arena, spec->n_after + entry->n_after, sizeof *ids);
    for (size_t i = 0; i < spec->n_after; i++)
        ids[i] = spec->after[i];
    for (size_t i = 0; i < entry->n_after; i++)
        ids[spec->n_after + i] = first_id + entry->after[i];
    return ids;
}

static Triga__BatchSubmitted__Forecast *describe(struct scheduler *scheduler, struct call *call,
                                                 const Triga__JobSpec *spec,
                                                 const struct core_prospect *prospect)
{
    Triga__BatchSubmitted__Forecast *forecast = CALL_NEW(call, batch_submitted__forecast);
    forecast->start_s = prospect->start_at - scheduler_now(scheduler);
    forecast->end_s = prospect->end_at - scheduler_now(scheduler);
    forecast->predicted_s = prospect->predicted_s;
    forecast->reason = (char *)(prospect->reason ? prospect->reason : "");
    for (size_t i = 0; i < prospect->place_count; i++) {
        Triga__BatchSubmitted__Forecast__Place *place =
            CALL_NEW(call, batch_submitted__forecast__place);
        place->node = node_by_id(&scheduler->nodes, prospect->places[i].node)->name;
        place->shape = spec->on[prospect->places[i].option];
        place->tasks = prospect->places[i].tasks;
        MESSAGE_ADD(&call->arena, forecast, places, place);
    }
    return forecast;
}

static void rehearse(struct scheduler *scheduler, struct call *call, const struct core_job *jobs,
                     Triga__BatchSubmitted *reply)
{
    const Triga__SubmitBatch *batch = call->request->submit_batch;
    struct core_prospect *prospects =
        tg_arena_calloc(&call->arena, batch->n_jobs, sizeof *prospects);
    reply->queued_jobs =
        core_rehearse(scheduler->core, scheduler_now(scheduler), jobs, batch->n_jobs, prospects);
    for (size_t i = 0; i < batch->n_jobs; i++)
        MESSAGE_ADD(&call->arena, reply, forecasts,
                    describe(scheduler, call, batch->jobs[i]->spec, &prospects[i]));
}

int handle_submit_batch(struct scheduler *scheduler, struct call *call, struct tg_error *err)
{
    const Triga__SubmitBatch *batch = call->request->submit_batch;
    if (batch->n_jobs > MAX_BATCH_JOBS)
        return tg_fail(err, EINVAL, "at most %d jobs can be submitted at once", MAX_BATCH_JOBS);
    uint64_t first_id = scheduler->marks.last_job + 1;
    struct core_job *jobs = tg_arena_calloc(&call->arena, batch->n_jobs, sizeof *jobs);
    for (size_t i = 0; i < batch->n_jobs; i++) {
        if (vet(scheduler, call, i, &jobs[i], err) < 0)
            return blame(batch->jobs[i], err);
        jobs[i].id = first_id + i;
        jobs[i].after = list_parents(batch->jobs[i], first_id, &call->arena);
        jobs[i].after_count = batch->jobs[i]->spec->n_after + batch->jobs[i]->n_after;
    }
    if (sharing_check_queue(scheduler, call->uid, batch->n_jobs, err) < 0)
        return -1;
    if (!batch->dry_run && submit_check_space(scheduler, err) < 0)
        return -1;
    if (!batch->dry_run && !call->worked)
        return call_offload(call, check_files, scheduler->files);

    Triga__BatchSubmitted *reply =
        CALL_REPLY(call, BATCH_SUBMITTED, batch_submitted, batch_submitted);
    if (batch->dry_run) {
        rehearse(scheduler, call, jobs, reply);
        return CALL_DONE;
    }
    for (size_t i = 0; i < batch->n_jobs; i++) {
        Triga__JobSpec *spec = batch->jobs[i]->spec;
        spec->after = (uint64_t *)jobs[i].after;
        spec->n_after = jobs[i].after_count;
        Triga__Submitted *submitted = submit_admit(scheduler, call, spec, jobs[i].task_count, err);
        if (!submitted)
            return blame(batch->jobs[i], err);
        MESSAGE_ADD(&call->arena, reply, jobs, submitted);
    }
    return CALL_DONE;
}
