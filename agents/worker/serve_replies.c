#include "agents/worker/serve_replies.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/fs.h"
#include "common/macros.h"
#include "proto/frame.h"
#include "proto/worker.pb-c.h"

enum {
    PIECE_BYTES = 128 * 1024
};

static const double write_every_s = 0.1;

static void add(struct replies *replies, const Triga__WorkUpdate *update, bool is_due)
{
    frame_append(&replies->unsent, update);
    if (!is_due && replies->unsent.size < PIECE_BYTES)
        return;
    fflush(stdout);
    if (tg_write_all(replies->fd, replies->unsent.data, replies->unsent.size) < 0)
        _exit(EXIT_FAILURE);
    tg_buffer_fini(&replies->unsent);
    replies->next_write_s = tg_monotonic_s() + write_every_s;
}

void replies_add_progress(struct replies *replies, const struct worker_progress *given)
{
    struct tg_arena arena = {0};
    Triga__Progress progress = TRIGA__PROGRESS__INIT;
    progress.done = given->done;
    progress.total = given->budget;
    progress.may_end_early = true;
    for (size_t i = 0; i < given->value_count; i++) {
        Triga__NamedValue *value = message_new(&arena, &triga__named_value__descriptor);
        value->name = (char *)given->values[i].name;
        value->value = given->values[i].value;
        value->step = given->done;
        MESSAGE_ADD(&arena, &progress, values, value);
    }

    Triga__WorkUpdate update = TRIGA__WORK_UPDATE__INIT;
    update.body_case = TRIGA__WORK_UPDATE__BODY_PROGRESS;
    update.progress = &progress;
    add(replies, &update, tg_monotonic_s() >= replies->next_write_s);
    tg_arena_fini(&arena);
}

void replies_add_output(struct replies *replies, const char *name, const void *data, size_t size)
{
    Triga__WorkOutput output = TRIGA__WORK_OUTPUT__INIT;
    Triga__WorkUpdate update = TRIGA__WORK_UPDATE__INIT;
    update.body_case = TRIGA__WORK_UPDATE__BODY_OUTPUT;
    update.output = &output;
    size_t sent = 0;
    do {
        output.name = bytes_of(sent == 0 ? name : NULL);
        output.data.data = (uint8_t *)data + sent;
        output.data.len = TG_MIN(size - sent, (size_t)PIECE_BYTES);
        add(replies, &update, false);
        sent += output.data.len;
    } while (sent < size);
}

static void add_result(struct replies *replies, Triga__WorkResult *result)
{
    double cpu_s = tg_cpu_s();
    result->cpu_s = cpu_s - replies->counted_cpu_s;
    result->load_s = replies->load_s;
    replies->counted_cpu_s = cpu_s;
    replies->load_s = 0;

    Triga__WorkUpdate update = TRIGA__WORK_UPDATE__INIT;
    update.body_case = TRIGA__WORK_UPDATE__BODY_RESULT;
    update.result = result;
    add(replies, &update, !result->more || tg_monotonic_s() >= replies->next_write_s);
}

static void describe_failure(Triga__WorkResult *result, const struct tg_error *failure)
{
    result->message = bytes_of(failure->message);
    if (failure->code == ENODEV) {
        result->outcome = TRIGA__TASK_END__OUTCOME__DEVICE_FAULT;
        result->reason = "device_fault";
    } else if (failure->code == ECANCELED) {
        result->outcome = TRIGA__TASK_END__OUTCOME__EVICTED;
        result->reason = "evicted";
    } else {
        result->outcome = TRIGA__TASK_END__OUTCOME__FAILED;
        result->reason = failure->code == EINVAL ? "bad_input" : "error";
    }
}

void replies_add_result(struct replies *replies, const struct worker_end *end)
{
    Triga__WorkResult result = TRIGA__WORK_RESULT__INIT;
    result.runtime_s = end->runtime_s;
    result.more = end->more;
    char *text = json_dumps(end->summary, JSON_COMPACT | JSON_REAL_PRECISION(15));
    if (text)
        result.summary = text;
    if (!end->summary)
        describe_failure(&result, end->failure);
    add_result(replies, &result);
    free(text);
}

void replies_add_node_fault(struct replies *replies, const struct tg_error *why)
{
    Triga__WorkResult result = TRIGA__WORK_RESULT__INIT;
    result.outcome = TRIGA__TASK_END__OUTCOME__NODE_FAULT;
    result.reason = "cannot_start";
    result.message = bytes_of(why->message);
    add_result(replies, &result);
}
