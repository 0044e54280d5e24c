/* submit.h - the steps of a submission, which a batch takes for all its jobs before the next. */
#pragma once

#include "daemon/server/scheduler.h"

int submit_check_space(const struct scheduler *scheduler, struct tg_error *err);

/* Blocks, so it is for call_offload(). */
int submit_check_files(struct file_store *files, uint32_t uid, const Triga__JobSpec *spec,
                       struct tg_error *err);

/* Everything else that could refuse a spec that spec_check() has accepted. It changes nothing, and
 * fills in `job`, which lives in the call's arena. */
int submit_vet(struct scheduler *scheduler, struct call *call, const Triga__JobSpec *spec,
               uint32_t task_count, struct core_job *job, struct tg_error *err);

/* Returns NULL if submit_vet() would fail. */
Triga__Submitted *submit_admit(struct scheduler *scheduler, struct call *call,
                               const Triga__JobSpec *spec, uint32_t task_count,
                               struct tg_error *err);
