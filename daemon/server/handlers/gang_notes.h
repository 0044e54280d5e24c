/* gang_notes.h - what users are told about a gang beyond what holds for any job. */
#pragma once

#include "daemon/server/scheduler.h"

/* For a gang that has just been submitted. */
void gang_notes_warn(struct scheduler *scheduler, const Triga__JobSpec *spec,
                     Triga__Submitted *submitted, struct tg_arena *arena);

/* NULL unless the job is a gang that has members running. */
Triga__JobDetails__Gang *gang_notes_describe(struct scheduler *scheduler, uint64_t job,
                                             struct tg_arena *arena);

/* Appends sentences to those of `why`; none if the job is not a gang, or has ended. */
void gang_notes_explain(struct scheduler *scheduler, uint64_t job, struct tg_buffer *text);
