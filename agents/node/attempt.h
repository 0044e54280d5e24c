/* attempt.h - one attempt on this node, as its agent sees it.
 *
 *     staging --> running --> ended --> acknowledged, and its files are removed
 *        |           |          ^
 *        |           +-> sweeping   (its shepherd died)
 *        +----------------------^   (staging failed, or it was stopped first)
 *
 * starting.h takes it as far as a shepherd, and following.h from there to its end.
 *
 * Why SIGKILL of the agent is harmless at any instant:
 *
 * 1. No task starts before the assignment is in the journal. Until then the next agent does not
 *    list the attempt, and the daemon sends it again.
 * 2. From then on it is never given to a second shepherd. If the first never heard of it, the
 *    attempt ends with no tasks and the daemon queues them again.
 * 3. The journal is removed only when the attempt's end is committed. The next agent reads it
 *    from the start and says everything again, which the daemon knows for repeats. */
#pragma once

#include "agents/node/crew.h"
#include "agents/node/fpga_watch.h"
#include "agents/node/inventory.h"
#include "agents/node/meeting.h"
#include "agents/node/outbox.h"
#include "agents/node/records.h"
#include "agents/node/staging.h"
#include "agents/node/tidings.h"

/* What attempts need from the agent. */
struct attempt_services {
    const char *root;
    const char *server;
    const char *gang_address; /* may be NULL */
    const struct custody *custody;
    bool shared_folders;
    const char *onnx_library; /* or "" */
    struct errands *errands;
    struct crew *crew;
    struct inventory *inventory;
    const struct fpga_settings *board;
    struct fpga_watch *fpga;
    struct cache *cache;
    struct manifests *manifests;
    void (*has_news)(void *context); /* for the daemon */
    void *context;
};

struct attempt {
    const struct attempt_services *services;
    uint64_t id;
    Triga__Assignment *assignment;
    struct attempt_paths paths;
    struct records journal;
    struct outbox outbox;

    struct shepherd *shepherd; /* while it runs */
    struct relay *relay;
    bool adopted;
    bool task_open; /* One has begun and not ended. */
    bool has_work;  /* The work folder may exist. */
    struct tidings tidings;

    struct staging staging;
    struct meeting meeting;
    struct errand errand; /* sweeping or clearing up */

    struct tg_arena arena;
    struct attempt *prev, *next;
};

/* An attempt with an empty journal, and so unknown to the node: made ahead of its Start, to keep
 * the creation of its files off a short job's path. */
struct attempt *attempt_create(const struct attempt_services *services);

/* Reads an earlier agent's assignment. Sets `*result` to NULL if the journal is empty. */
int attempt_recover(const struct attempt_services *services, const char *name,
                    struct attempt **result, struct tg_error *err);

int attempt_make_files(struct attempt *attempt, struct tg_error *err); /* unless it has them */
void attempt_assign(struct attempt *attempt, Triga__Assignment *assignment); /* from its arena */
bool attempt_needs_staging(const struct attempt *attempt);

void attempt_announce(struct attempt *attempt); /* Its outbox has been given something. */

/* Lends the report what there is to say and fits in `*room_bytes`. */
void attempt_fill(struct attempt *attempt, Triga__Report *report, size_t *room_bytes,
                  struct tg_arena *arena);

/* Removes its files and frees it. Its end must be committed, or it must never have started. */
void attempt_destroy(struct attempt *attempt);
