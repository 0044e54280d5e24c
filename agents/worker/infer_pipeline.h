/* infer_pipeline.h - a range of inputs through a session, a batch at a time.
 *
 *     decoders --> a ring of slots --> the back end --> ends, in order
 *
 * Decoders fill the slots of the next batch while the device works on this one. The caller's thread
 * drives the device, and decodes when it would otherwise wait. So a job on one core needs no other
 * thread. Memory is that of the ring, however long the range. */
#pragma once

#include "agents/worker/infer_session.h"

/* An input that cannot be read or decoded fails alone, with an error that names it. */
void infer_pipeline_run(struct infer_session *session, const struct worker_range *range);
