/* measured.h - how long the jobs of a triga.db took, on each model of device. */
#pragma once

#include "db/jobs.h"
#include "sim/trace.h"

/* From the job's attempts and results. Returns false if none of its tasks has a time. */
bool measured_read(struct sql *db, const struct store_job *job, struct trace_truth *truth,
                   struct tg_arena *arena);

/* A replay may place a job where it never ran. This gives each job a time on the other models that
 * the same command has run on, in the proportion that those runs had. */
void measured_share(struct trace *trace);
