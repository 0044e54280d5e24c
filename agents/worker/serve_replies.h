/* serve_replies.h - what a worker says to its shepherd about one order.
 *
 * Quick tasks' results share a write. If the shepherd is gone, these calls end the process: nobody
 * would take the result, and the task might run for hours. */
#pragma once

#include "agents/worker/kind.h"
#include "common/buffer.h"

/* Set `fd` and `counted_cpu_s`, and zero the rest. It holds nothing after a result without `more`.
 */
struct replies {
    int fd;
    double load_s; /* for the next result */
    struct tg_buffer unsent;
    double next_write_s;
    double counted_cpu_s;
};

void replies_add_progress(struct replies *replies, const struct worker_progress *given);
void replies_add_output(struct replies *replies, const char *name, const void *data, size_t size);
void replies_add_result(struct replies *replies, const struct worker_end *end);

/* The result of a task that cannot be run on this node, through no fault of the job. */
void replies_add_node_fault(struct replies *replies, const struct tg_error *why);
