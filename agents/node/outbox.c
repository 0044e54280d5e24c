#include "agents/node/outbox.h"

#include <assert.h>
#include <errno.h>
#include <inttypes.h>

#include "agents/node/upload.h"
#include "common/log.h"
#include "common/macros.h"

enum {
    FRAMING_BYTES = 8 /* around each part of a Report, at most */
};

struct result {
    Triga__TaskEnd *end;
    const char *outputs; /* their folder or file, or NULL */
    uint64_t log_bytes;  /* must be durable first */
    struct tg_arena arena;
};

/* One errand's share of the log and the results. */
struct delivery {
    struct errand errand;
    struct outbox *outbox;
    uint64_t position; /* of the daemon in the log */
    uint64_t log_bytes;
    bool has_log;
    bool sync;
    size_t result_count;
    TG_ARRAY(struct upload_outputs) outputs;
};

static void free_result(struct result *result)
{
    tg_arena_fini(&result->arena);
    free(result);
}

void outbox_fini(struct outbox *outbox)
{
    assert(!outbox->delivery);
    TG_FOREACH (result, &outbox->results)
        free_result(*result);
    TG_ARRAY_FREE(&outbox->results);
}

void outbox_add_task(struct outbox *outbox, const Triga__TaskEnd *end, bool has_outputs)
{
    struct result *result = TG_NEW(struct result);
    result->end = message_copy(&result->arena, end);
    result->log_bytes = outbox->log_bytes;
    if (end->n_outputs > 0)
        result->outputs = outbox->paths->outputs;
    else if (has_outputs)
        result->outputs = layout_task_outputs(outbox->paths, end->task, &result->arena);
    TG_PUSH(&outbox->results, result);
}

static void finish_checkpoint(struct courier *courier)
{
    struct outbox *outbox = TG_CONTAINER(courier, struct outbox, courier);
    outbox->checkpoint_is_due = courier->stored.attempt != 0;
    outbox_advance(outbox);
    outbox->advanced(outbox->context);
}

void outbox_add_snapshot(struct outbox *outbox, const Triga__Snapshot *snapshot)
{
    struct courier *courier = &outbox->courier;
    courier->paths = outbox->paths;
    courier->errands = outbox->errands;
    courier->delivered = finish_checkpoint;
    courier->newest = *snapshot;
}

void outbox_add_end(struct outbox *outbox, const Triga__AttemptEnd *end)
{
    outbox->end = (Triga__AttemptEnd)TRIGA__ATTEMPT_END__INIT;
    outbox->end.attempt = outbox->attempt;
    outbox->end.stage_s = end->stage_s;
    outbox->end.load_s = end->load_s;
    outbox->end.lost = end->lost;
    outbox->ended = true;
}

void outbox_note_log(struct outbox *outbox, uint64_t log_bytes)
{
    outbox->log_bytes = TG_MAX(outbox->log_bytes, log_bytes);
}

static void deliver(struct errand *errand)
{
    struct delivery *delivery = TG_CONTAINER(errand, struct delivery, errand);
    const struct outbox *outbox = delivery->outbox;
    struct tg_error err;
    if (delivery->has_log &&
        upload_log(errand, outbox->paths->log, outbox->attempt, &delivery->position,
                   delivery->log_bytes, delivery->sync, &err) < 0) {
        /* The result matters more than the log, so it goes ahead. */
        delivery->position = delivery->log_bytes;
        if (err.code != ENOENT)
            tg_log_warning("cannot send the log of attempt %" PRIu64 ": %s", outbox->attempt,
                           err.message);
    }
    upload_outputs(errand, delivery->outputs.items, delivery->outputs.count);
}

static void finish_delivery(struct errand *errand)
{
    struct delivery *delivery = TG_CONTAINER(errand, struct delivery, errand);
    struct outbox *outbox = delivery->outbox;
    outbox->shipped_bytes = TG_MAX(delivery->position, delivery->log_bytes);
    if (delivery->sync)
        outbox->synced_bytes = delivery->log_bytes;
    outbox->ready_count += delivery->result_count;
    outbox->delivery = NULL;
    TG_ARRAY_FREE(&delivery->outputs);
    free(delivery);

    outbox_advance(outbox);
    outbox->advanced(outbox->context);
}

static void start_delivery(struct outbox *outbox, bool sync)
{
    struct delivery *delivery = TG_NEW(struct delivery);
    *delivery = (struct delivery){
        .errand = {.run = deliver, .done = finish_delivery, .attempt = outbox->attempt},
        .outbox = outbox,
        .position = outbox->shipped_bytes,
        .log_bytes = outbox->log_bytes,
        .has_log = outbox->log_bytes > outbox->synced_bytes,
        .sync = sync,
        .result_count = outbox->results.count - outbox->ready_count,
    };
    for (size_t i = outbox->ready_count; i < outbox->results.count; i++) {
        struct result *result = outbox->results.items[i];
        if (result->outputs)
            TG_PUSH(&delivery->outputs,
                    (struct upload_outputs){result->outputs, result->end, &result->arena});
    }
    outbox->delivery = delivery;
    errand_start(outbox->errands, &delivery->errand);
}

void outbox_advance(struct outbox *outbox)
{
    courier_send(&outbox->courier, outbox->attempt);
    if (outbox->delivery)
        return;
    for (; outbox->ready_count < outbox->results.count; outbox->ready_count++) {
        const struct result *result = outbox->results.items[outbox->ready_count];
        if (result->outputs || result->log_bytes > outbox->synced_bytes)
            break;
    }
    bool sync = outbox->ready_count < outbox->results.count ||
                (outbox->ended && outbox->log_bytes > outbox->synced_bytes);
    if (sync || outbox->log_bytes > outbox->shipped_bytes)
        start_delivery(outbox, sync);
}

static bool take_room(size_t *room_bytes, const void *message)
{
    size_t bytes = message_size(message) + FRAMING_BYTES;
    if (bytes > *room_bytes)
        return false;
    *room_bytes -= bytes;
    return true;
}

void outbox_fill(struct outbox *outbox, Triga__Report *report, size_t *room_bytes,
                 struct tg_arena *arena)
{
    if (outbox->checkpoint_is_due && take_room(room_bytes, &outbox->courier.stored)) {
        MESSAGE_ADD(arena, report, checkpoints, &outbox->courier.stored);
        outbox->checkpoint_is_due = false;
    }
    if (outbox->checkpoint_is_due || courier_is_busy(&outbox->courier))
        return;
    for (; outbox->sent_count < outbox->ready_count; outbox->sent_count++) {
        Triga__TaskEnd *end = outbox->results.items[outbox->sent_count]->end;
        if (!take_room(room_bytes, end))
            return;
        MESSAGE_ADD(arena, report, tasks, end);
    }
    bool is_last = outbox->sent_count == outbox->results.count && !outbox->delivery;
    if (outbox->ended && is_last && !outbox->end_sent && take_room(room_bytes, &outbox->end)) {
        MESSAGE_ADD(arena, report, attempts, &outbox->end);
        outbox->end_sent = true;
    }
}

bool outbox_acknowledge(struct outbox *outbox)
{
    size_t count = outbox->sent_count;
    if (count > 0) {
        struct result **results = outbox->results.items;
        for (size_t i = 0; i < count; i++)
            free_result(results[i]);
        outbox->results.count -= count;
        memmove(results, results + count, outbox->results.count * sizeof *results);
        outbox->ready_count -= count;
        outbox->sent_count = 0;
    }
    return outbox->end_sent;
}

void outbox_rewind(struct outbox *outbox)
{
    outbox->sent_count = 0;
    outbox->end_sent = false;
    outbox->checkpoint_is_due = outbox->courier.stored.attempt != 0;
}
