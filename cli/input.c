#include "cli/input.h"

#include <errno.h>
#include <math.h>
#include <poll.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "cli/console.h"
#include "cli/interrupt.h"
#include "cli/remote.h"
#include "common/log.h"
#include "common/macros.h"

enum {
    BLOCK_BYTES = 256 * 1024,
    REPLAY_BYTES = 16 * 1024 * 1024,
    BACKGROUND_NAP_MS = 200,
    IDLE_MS = 1000,
};

/* The input so far is held, up to REPLAY_BYTES, so that a job that runs again gets it again. */
struct forwarder {
    struct client *client;
    uint64_t job;
    bool has_terminal;
    struct tg_buffer held;
    uint64_t dropped_bytes; /* before those that are held */
    size_t taken_bytes;     /* of those that are held */
    bool ended;
};

bool input_is_worth_forwarding(void)
{
    struct stat info;
    return fstat(STDIN_FILENO, &info) == 0 &&
           !(S_ISCHR(info.st_mode) && info.st_rdev == makedev(1, 3));
}

bool input_is_in_background(void)
{
    pid_t foreground = tcgetpgrp(STDIN_FILENO);
    return foreground > 0 && foreground != getpgrp();
}

static void drop_if_too_much(struct forwarder *forwarder)
{
    struct tg_buffer *held = &forwarder->held;
    if (forwarder->dropped_bytes + held->size > REPLAY_BYTES) {
        forwarder->dropped_bytes += held->size;
        forwarder->taken_bytes = 0;
        tg_buffer_truncate(held, 0);
    }
}

/* All that was held has been taken, so the job has started. */
static void read_keys(struct forwarder *forwarder)
{
    console_make_raw();
    drop_if_too_much(forwarder);
    console_read(&forwarder->held, IDLE_MS);
}

/* Returns with nothing after a while, so that a job that has started again is noticed. An input
 * that cannot be read, as under nohup, has ended. */
static void read_more(struct forwarder *forwarder)
{
    struct tg_buffer *held = &forwarder->held;
    bool is_untouched = forwarder->dropped_bytes + held->size == 0;
    if (poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, is_untouched ? -1 : IDLE_MS) <= 0)
        return;
    drop_if_too_much(forwarder);

    size_t before = held->size;
    ssize_t got = read(STDIN_FILENO, tg_buffer_extend(held, BLOCK_BYTES), BLOCK_BYTES);
    int cause = got < 0 ? errno : 0;
    tg_buffer_truncate(held, before + (got > 0 ? (size_t)got : 0));
    if (cause == EIO && input_is_in_background())
        poll(NULL, 0, BACKGROUND_NAP_MS);
    else
        forwarder->ended = got <= 0 && cause != EAGAIN;
}

/* Returns 1 while the job may want more, else 0 or -1. */
static int offer(struct forwarder *forwarder, struct tg_error *err)
{
    size_t left = forwarder->held.size - forwarder->taken_bytes;
    Triga__WriteInput write = TRIGA__WRITE_INPUT__INIT;
    write.job = forwarder->job;
    write.offset = forwarder->dropped_bytes + forwarder->taken_bytes;
    write.data.data = (uint8_t *)tg_buffer_text(&forwarder->held) + forwarder->taken_bytes;
    write.data.len = TG_MIN(left, (size_t)BLOCK_BYTES);
    write.end = forwarder->ended && write.data.len == left;

    struct tg_arena arena = {0};
    const Triga__Reply *reply = client_call(
        forwarder->client, REMOTE_REQUEST(WRITE_INPUT, .write_input = &write), &arena, err);
    int status = reply ? !reply->input_taken->closed : -1;
    if (reply && reply->input_taken->offset > write.offset)
        forwarder->taken_bytes += TG_MIN(reply->input_taken->offset - write.offset, left);
    if (!reply && err->code == EEXIST && forwarder->dropped_bytes == 0) {
        forwarder->taken_bytes = 0;
        status = 1;
    }
    tg_arena_fini(&arena);
    return status;
}

/* Otherwise the job would wait for ever for the bytes that are gone. */
static void give_up(struct forwarder *forwarder, struct tg_error *err)
{
    console_restore();
    tg_complain("cancelling the job, which cannot be given its input: %s", err->message);
    Triga__Target target = target_of_job(forwarder->job);
    struct tg_arena arena = {0};
    client_call(forwarder->client, REMOTE_REQUEST(CANCEL, .cancel = &target), &arena, err);
    tg_arena_fini(&arena);
}

static void *forward(void *context)
{
    struct forwarder *forwarder = context;
    struct tg_error err;
    int status = 1;
    while (status > 0) {
        bool needs_more = forwarder->taken_bytes == forwarder->held.size && !forwarder->ended;
        if (needs_more && forwarder->has_terminal)
            read_keys(forwarder);
        else if (needs_more)
            read_more(forwarder);
        status = offer(forwarder, &err);
    }
    if (status < 0)
        give_up(forwarder, &err);
    client_destroy(forwarder->client);
    tg_buffer_fini(&forwarder->held);
    free(forwarder);
    return NULL;
}

void input_forward(const char *address, uint64_t job, bool has_terminal)
{
    struct forwarder *forwarder = TG_NEW(struct forwarder);
    forwarder->client = client_create(address);
    forwarder->job = job;
    forwarder->has_terminal = has_terminal;
    client_set_patience(forwarder->client, INFINITY);
    if (has_terminal)
        console_tell_size(&forwarder->held);
    pthread_detach(interrupt_start_thread(forward, forwarder));
}
