/* outbox.h - what the daemon has yet to commit about one attempt, in order.
 *
 * A task's end waits until its log is durable and its outputs and checkpoint are stored, is then
 * ready, is sent, and is dropped when the Report is answered. The attempt's end follows the last of
 * them. Invariant: sent_count <= ready_count <= results.count. */
#pragma once

#include "agents/node/courier.h"
#include "common/array.h"

struct outbox {
    uint64_t attempt;
    const struct attempt_paths *paths;
    struct errands *errands;
    void (*advanced)(void *context); /* Something may have become ready. */
    void *context;

    TG_ARRAY(struct result *) results;
    size_t ready_count;
    size_t sent_count;
    Triga__AttemptEnd end;
    bool ended;
    bool end_sent;

    uint64_t log_bytes;
    uint64_t shipped_bytes;
    uint64_t synced_bytes;
    struct delivery *delivery; /* the errand under way, or NULL */

    struct courier courier;
    bool checkpoint_is_due; /* the courier's has not been sent */
};

/* Fill in the first group of fields and zero the rest. */
void outbox_fini(struct outbox *outbox);

/* These copy what they are given. Follow them with outbox_advance(). */
void outbox_add_task(struct outbox *outbox, const Triga__TaskEnd *end, bool has_outputs);
void outbox_add_snapshot(struct outbox *outbox, const Triga__Snapshot *snapshot);
void outbox_add_end(struct outbox *outbox, const Triga__AttemptEnd *end);
void outbox_note_log(struct outbox *outbox, uint64_t log_bytes);

void outbox_advance(struct outbox *outbox);

/* Lends the report what is ready and fits in `*room_bytes`, and counts it as sent. */
void outbox_fill(struct outbox *outbox, Triga__Report *report, size_t *room_bytes,
                 struct tg_arena *arena);

/* What was sent is committed. Returns true if that was everything. */
bool outbox_acknowledge(struct outbox *outbox);

/* What was sent may not have arrived. */
void outbox_rewind(struct outbox *outbox);
