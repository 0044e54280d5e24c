/* predict.h - runs history past a cost model, without a cluster. */
#pragma once

#include "policies/cost/score.h"
#include "sim/trace.h"

/* The job as if it had started on arrival. Where a trace has times on several models, it runs on
 * the first that can take it. */
struct cost_record predict_record_of(const struct trace_job *job, uint64_t id);

/* Tells the model of each record's start and end, in the order of time; ends first at one instant.
 * Just before each start it asks for a prediction, and writes it to that record's outcome, unless
 * `outcomes` is NULL. */
void predict_records(const struct cost_record *records, size_t count, struct cost_model *model,
                     struct cost_outcome *outcomes);
