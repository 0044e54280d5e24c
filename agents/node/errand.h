/* errand.h - blocking work, off the agent's loop: files, logs, input and health checks.
 *
 * Every errand gets a thread at once, since some wait for as long as the daemon is away and must
 * hold up no others. A thread keeps its connection to the daemon for later errands. Errands are
 * few for each attempt, which bounds the threads. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <uv.h>

#include "proto/client.h"

struct errands;

/* Embed it, zeroed but for the first three. From errand_start() until `done`, the loop's thread
 * must leave alone whatever `run` uses. */
struct errand {
    void (*run)(struct errand *errand);  /* on another thread */
    void (*done)(struct errand *errand); /* on the loop's; may free or restart the errand */
    uint64_t attempt;                    /* whose files it moves, if any */
    struct runner *runner;               /* NULL unless it is under way */
    atomic_bool cancelled;
};

struct errands *errands_create(uv_loop_t *loop, const char *server);
void errands_tend(struct errands *errands); /* Ends threads that have long been idle. */

void errand_start(struct errands *errands, struct errand *errand);

/* Makes its calls to the daemon fail with EINTR. `done` still follows. */
void errand_cancel(struct errand *errand);

/* For `run`. The client's calls wait for the daemon for ever. */
struct client *errand_client(const struct errand *errand);
bool errand_pause(const struct errand *errand, int milliseconds); /* false if cancelled */
