/* evictions.h - what `show` and `why` say of a job's evictions and checkpoints. */
#pragma once

#include "daemon/server/handlers/target.h"
#include "db/attempts.h"

void evictions_describe(struct call *call, const struct store_attempt *row,
                        Triga__JobDetails__Attempt *attempt);
void evictions_add_checkpoint(struct scheduler *scheduler, const struct target *target,
                              Triga__JobDetails *details);

/* Adds a sentence about the latest eviction, if one of the last few attempts had one. */
void evictions_explain(struct scheduler *scheduler, const struct target *target,
                       struct tg_buffer *text);
