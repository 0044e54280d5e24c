#include "cli/input.h"

#include <errno.h>
#include <math.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "cli/remote.h"
#include "common/log.h"
#include "common/macros.h"

enum {
    BLOCK_BYTES = 256 * 1024,
    BACKGROUND_NAP_MS = 200,
};

struct forwarder {
    struct client *client;
    uint64_t job;
    uint64_t offset; /* of the block */
    uint8_t block[BLOCK_BYTES];
};

bool input_is_worth_forwarding(void)
{
    struct stat info;
    return fstat(STDIN_FILENO, &info) == 0 &&
           !(S_ISCHR(info.st_mode) && info.st_rdev == makedev(1, 3));
}

/* With SIGTTIN blocked, reading a terminal from the background fails instead of stopping the
 * process, and can be tried again once `fg` has brought it forward. */
static bool is_in_background(void)
{
    pid_t foreground = tcgetpgrp(STDIN_FILENO);
    return foreground > 0 && foreground != getpgrp();
}

/* 0 at the end. An input that cannot be read, as under nohup, has ended too. */
static size_t read_block(struct forwarder *forwarder)
{
    for (;;) {
        poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, -1);
        ssize_t got = read(STDIN_FILENO, forwarder->block, sizeof forwarder->block);
        if (got >= 0)
            return (size_t)got;
        if (errno == EIO && is_in_background())
            poll(NULL, 0, BACKGROUND_NAP_MS);
        else if (errno != EAGAIN && errno != EINTR)
            return 0;
    }
}

/* An empty block is the end. Returns 1 if the job wants more, else 0 or -1. */
static int send_block(struct forwarder *forwarder, size_t size, struct tg_error *err)
{
    Triga__WriteInput write = TRIGA__WRITE_INPUT__INIT;
    write.job = forwarder->job;
    write.end = size == 0;
    size_t taken = 0;
    int status = 1;
    while (status > 0 && (taken < size || write.end)) {
        write.offset = forwarder->offset + taken;
        write.data = (ProtobufCBinaryData){size - taken, forwarder->block + taken};
        struct tg_arena arena = {0};
        const Triga__Reply *reply = client_call(
            forwarder->client, REMOTE_REQUEST(WRITE_INPUT, .write_input = &write), &arena, err);
        status = reply ? !reply->input_taken->closed : -1;
        if (reply && reply->input_taken->offset > write.offset)
            taken = (size_t)TG_MIN(reply->input_taken->offset - forwarder->offset, size);
        tg_arena_fini(&arena);
    }
    forwarder->offset += size;
    return status;
}

/* Otherwise the job would wait for ever for the bytes that are gone. */
static void give_up(struct forwarder *forwarder, struct tg_error *err)
{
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
    while (status > 0)
        status = send_block(forwarder, read_block(forwarder), &err);
    if (status < 0)
        give_up(forwarder, &err);
    client_destroy(forwarder->client);
    free(forwarder);
    return NULL;
}

void input_forward(const char *address, uint64_t job)
{
    struct forwarder *forwarder = TG_NEW(struct forwarder);
    forwarder->client = client_create(address);
    forwarder->job = job;
    client_set_patience(forwarder->client, INFINITY);

    /* Signals are for the main thread, whose waits they end. */
    sigset_t all;
    sigfillset(&all);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setsigmask_np(&attributes, &all);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    pthread_t thread;
    if (pthread_create(&thread, &attributes, forward, forwarder) != 0)
        abort(); /* out of memory */
    pthread_attr_destroy(&attributes);
}
