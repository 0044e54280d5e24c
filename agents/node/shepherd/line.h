/* line.h - everything that reaches a shepherd from outside, and the one place where it waits.
 *
 * The agent may be dead, frozen or replaced at any time, so nothing here ever waits for it. A new
 * agent is heard only once the last one's orders have all been read. */
#pragma once

#include <poll.h>

#include "agents/node/shepherd/feed.h"
#include "agents/node/shepherd/gauges.h"
#include "agents/node/shepherd/visitors.h"

/* What the agent has ordered for the current attempt. */
struct orders {
    uint64_t attempt;
    char *name; /* of its files; NULL while the shepherd is idle */
    bool stop;
    bool evict;
    double time_limit_s; /* replaces the job's, if above 0 */
    TG_ARRAY(uint32_t) stopped_tasks;
    visitor_list visitors;
    bool was_visited;
};

struct line {
    struct orders orders;
    struct feed feed;
    int journal_fd; /* borrowed, or -1; the shepherd gives up if this file is deleted */

    /* For the next status. The message is borrowed. */
    uint64_t log_bytes;
    struct gauges gauges;
    Triga__WarmKey *warm;

    int fd; /* -1 while there is no agent */
    int signal_fd;
    struct tg_buffer in;
    struct tg_buffer out;
    double ring_at_s;
    double check_at_s;
};

enum {
    LINE_MAX_FDS = 4
};

/* Blocks the signals that it handles, and takes the first agent's connection. */
int line_init(struct line *line, struct tg_error *err);
void line_fini(struct line *line);

/* Returns when one of `fds` is ready, a child has ended, an order has come or `until_s` is past,
 * and perhaps sooner. If the shepherd is told to terminate or its journal is deleted, this kills
 * every descendant and exits, which leaves the attempt lost. */
void line_wait(struct line *line, struct pollfd *fds, size_t count, double until_s);

/* Sends the agent a status within `delay_s`, so that news close together shares one. */
void line_ring(struct line *line, double delay_s);
void line_ring_for_progress(struct line *line); /* if the gauges have news */

bool line_stops_task(const struct line *line, uint32_t task);
void line_end_attempt(struct line *line);
