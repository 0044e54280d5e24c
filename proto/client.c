#include "proto/client.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/macros.h"
#include "common/units.h"
#include "proto/address.h"
#include "proto/frame.h"
#include "proto/limits.h"
#include "proto/status.h"

enum {
    SILENCE_MS = 3 * MAX_WAIT_S * 1000,
    PATIENCE_ONCE_SENT_S = 30,
    FIRST_PAUSE_MS = 2,
    LONGEST_PAUSE_MS = 250,
    READ_BYTES = 16 * 1024,
};

struct client {
    char *address;
    double patience_s;
    int interrupt_fd;
    uint64_t last_id;
    uint64_t key[2];

    int fd; /* -1 while not connected */
    bool greeted;
    struct tg_buffer in;
};

struct client *client_create(const char *address)
{
    struct client *client = TG_NEW(struct client);
    client->address = tg_strdup(address);
    client->interrupt_fd = -1;
    client->fd = -1;
    return client;
}

static void hang_up(struct client *client)
{
    if (client->fd >= 0)
        close(client->fd);
    client->fd = -1;
    client->greeted = false;
    tg_buffer_fini(&client->in);
}

void client_destroy(struct client *client)
{
    if (!client)
        return;
    hang_up(client);
    free(client->address);
    free(client);
}

void client_set_patience(struct client *client, double patience_s)
{
    client->patience_s = patience_s;
}

void client_set_interrupt(struct client *client, int fd)
{
    client->interrupt_fd = fd;
}

/* Returns 1 when the socket is ready, 0 after the time-out, or -1 when interrupted. */
static int await(struct client *client, short events, int timeout_ms, struct tg_error *err)
{
    struct pollfd fds[] = {{client->fd, events, 0}, {client->interrupt_fd, POLLIN, 0}};
    int ready = (int)TEMP_FAILURE_RETRY(poll(fds, TG_COUNT(fds), timeout_ms));
    if (fds[1].revents)
        return tg_fail(err, EINTR, "interrupted");
    return ready > 0;
}

static int await_daemon(struct client *client, short events, struct tg_error *err)
{
    int ready = await(client, events, SILENCE_MS, err);
    if (ready == 0)
        return tg_fail(err, ETIMEDOUT, "it does not answer");
    return ready < 0 ? -1 : 0;
}

static int send_all(struct client *client, const void *data, size_t size, struct tg_error *err)
{
    for (size_t done = 0; done < size;) {
        ssize_t sent = send(client->fd, (const char *)data + done, size - done, MSG_NOSIGNAL);
        if (sent >= 0)
            done += (size_t)sent;
        else if (errno != EAGAIN)
            return tg_fail_errno(err, "cannot send");
        else if (await_daemon(client, POLLOUT, err) < 0)
            return -1;
    }
    return 0;
}

static int dial(struct client *client, struct tg_error *err)
{
    struct address address;
    if (address_init(&address, client->address, err) < 0)
        return -1;
    int status = 0;
    client->fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (client->fd < 0 ||
        connect(client->fd, (struct sockaddr *)&address.local, sizeof address.local) < 0)
        status = tg_fail_errno(err, "cannot connect");
    address_fini(&address);
    return status;
}

static int receive_more(struct client *client, struct tg_error *err)
{
    if (await_daemon(client, POLLIN, err) < 0)
        return -1;
    size_t before = client->in.size;
    size_t room = TG_MAX(before, (size_t)READ_BYTES);
    ssize_t got = recv(client->fd, tg_buffer_extend(&client->in, room), room, 0);
    tg_buffer_truncate(&client->in, before + (got > 0 ? (size_t)got : 0));
    if (got == 0 || (got < 0 && errno != EAGAIN))
        return tg_fail(err, ECONNRESET, "it closed the connection");
    return 0;
}

static int receive_greeting(struct client *client, struct tg_error *err)
{
    while (client->in.size < sizeof frame_greeting)
        if (receive_more(client, err) < 0)
            return -1;
    if (memcmp(client->in.data, frame_greeting, sizeof frame_greeting) != 0)
        return tg_fail(err, EPROTO, "something other than trigad answers there");
    tg_buffer_consume(&client->in, sizeof frame_greeting);
    client->greeted = true;
    return 0;
}

static Triga__Reply *receive_reply(struct client *client, struct tg_arena *arena,
                                   struct tg_error *err)
{
    if (!client->greeted && receive_greeting(client, err) < 0)
        return NULL;
    for (;;) {
        size_t used = 0;
        void *reply = NULL;
        int found = frame_next(&client->in, &used, arena, &triga__reply__descriptor, &reply, err);
        tg_buffer_consume(&client->in, used);
        if (found != 0)
            return reply;
        if (receive_more(client, err) < 0)
            return NULL;
    }
}

/* Sets `*sent` once a connection was made, so that the daemon may have the request. */
static Triga__Reply *exchange(struct client *client, const struct tg_buffer *frame, bool *sent,
                              struct tg_arena *arena, struct tg_error *err)
{
    bool is_new = client->fd < 0;
    if (is_new && dial(client, err) < 0)
        return NULL;
    *sent = true;
    if (is_new && send_all(client, frame_greeting, sizeof frame_greeting, err) < 0)
        return NULL;
    if (send_all(client, frame->data, frame->size, err) < 0)
        return NULL;
    return receive_reply(client, arena, err);
}

static bool is_worth_repeating(const struct tg_error *err)
{
    return err->code != EINTR && err->code != EINVAL && err->code != EPROTO &&
           err->code != EMSGSIZE && err->code != EACCES;
}

static Triga__Reply *exchange_patiently(struct client *client, const struct tg_buffer *frame,
                                        struct tg_arena *arena, struct tg_error *err)
{
    bool sent = false;
    double first_failure_s = 0;
    for (int pause_ms = FIRST_PAUSE_MS;; pause_ms = TG_MIN(2 * pause_ms, LONGEST_PAUSE_MS)) {
        Triga__Reply *reply = exchange(client, frame, &sent, arena, err);
        if (reply)
            return reply;
        hang_up(client);
        if (!is_worth_repeating(err))
            return NULL;

        if (pause_ms == FIRST_PAUSE_MS)
            first_failure_s = tg_monotonic_s();
        bool daemon_is_there = sent || err->code == EAGAIN; /* EAGAIN: its backlog is full */
        double patience_s = TG_MAX(client->patience_s, daemon_is_there ? PATIENCE_ONCE_SENT_S : 0);
        if (tg_monotonic_s() - first_failure_s >= patience_s) {
            err->code = sent ? ETIMEDOUT : ENOTCONN;
            return NULL;
        }
        if (await(client, 0, pause_ms, err) < 0)
            return NULL;
    }
}

static void fill_envelope(struct client *client, Triga__Request *request)
{
    request->id = ++client->last_id;
    request->oldest_protocol = PROTOCOL_OLDEST;
    request->newest_protocol = PROTOCOL_NEWEST;
    if (getrandom(client->key, sizeof client->key, 0) != sizeof client->key)
        abort();
    request->key = (ProtobufCBinaryData){sizeof client->key, (uint8_t *)client->key};
}

/* triga.proto numbers a reply's field like its request's, with these exceptions. */
static bool answers(const Triga__Reply *reply, const Triga__Request *request)
{
    int expected = (int)request->body_case;
    if (request->body_case == TRIGA__REQUEST__BODY_GET_FILES)
        expected = TRIGA__REPLY__BODY_CHUNKS;
    if (request->body_case == TRIGA__REQUEST__BODY_REPORT)
        expected = TRIGA__REPLY__BODY_NOTHING;
    return reply->id == request->id && (int)reply->body_case == expected;
}

Triga__Reply *client_call(struct client *client, Triga__Request *request, struct tg_arena *arena,
                          struct tg_error *err)
{
    fill_envelope(client, request);
    if (message_size(request) > MAX_FRAME_BYTES) {
        tg_error_set(err, EINVAL, "the request is larger than the limit of %s",
                     tg_size_text(MAX_FRAME_BYTES).text);
        return NULL;
    }

    struct tg_buffer frame = {0};
    frame_append(&frame, request);
    Triga__Reply *reply = exchange_patiently(client, &frame, arena, err);
    tg_buffer_fini(&frame);

    if (!reply) {
        if (err->code != EINTR && err->code != EINVAL)
            tg_error_prefix(err, "cannot reach the daemon at %s", client->address);
    } else if (reply->body_case == TRIGA__REPLY__BODY_ERROR) {
        status_to_error(reply->error, err);
    } else if (!answers(reply, request)) {
        tg_error_set(err, EPROTO, "the daemon's reply does not answer the request");
    } else {
        return reply;
    }
    return NULL;
}
