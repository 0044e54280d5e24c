#include "proto/client.h"

#include <errno.h>
#include <string.h>

#include "common/clock.h"
#include "common/macros.h"
#include "common/units.h"
#include "proto/channel.h"
#include "proto/credentials.h"
#include "proto/frame.h"
#include "proto/hello.h"
#include "proto/limits.h"
#include "proto/secret.h"
#include "proto/status.h"

enum {
    PATIENCE_ONCE_SENT_S = 30,
    FIRST_PAUSE_MS = 2,
    LONGEST_PAUSE_MS = 250,
    READ_BYTES = 16 * 1024,
};

struct client {
    char *address;
    const char *invited_by; /* an authority's fingerprint, or NULL */
    double patience_s;
    uint64_t attempt;
    char *store_folder; /* or NULL */
    uint64_t last_id;
    uint8_t key[16];

    struct framing framing;
    struct channel channel;
    bool greeted;
    struct tg_buffer in;
};

struct client *client_create(const char *address)
{
    struct client *client = TG_NEW(struct client);
    client->address = tg_strdup(address);
    client->framing = (struct framing){tcp_is_meant(address), MAX_FRAME_BYTES};
    client->channel = (struct channel){.fd = -1, .interrupt_fd = -1};
    return client;
}

bool client_is_local(const struct client *client)
{
    return !client->framing.over_tcp;
}

static void hang_up(struct client *client)
{
    channel_close(&client->channel);
    client->greeted = false;
    tg_buffer_fini(&client->in);
}

void client_destroy(struct client *client)
{
    if (!client)
        return;
    hang_up(client);
    free(client->address);
    free(client->store_folder);
    free(client);
}

void client_set_patience(struct client *client, double patience_s)
{
    client->patience_s = patience_s;
}

void client_set_interrupt(struct client *client, int fd)
{
    client->channel.interrupt_fd = fd;
}

void client_set_attempt(struct client *client, uint64_t attempt)
{
    client->attempt = attempt;
    client_set_store_folder(client, "");
}

void client_set_store_folder(struct client *client, const char *folder)
{
    free(client->store_folder);
    client->store_folder = *folder ? tg_strdup(folder) : NULL;
}

const char *client_store_folder(const struct client *client)
{
    return client->store_folder;
}

void client_set_invited(struct client *client, const char *fingerprint)
{
    client->invited_by = fingerprint;
}

static int receive_more(struct client *client, struct tg_error *err)
{
    size_t before = client->in.size;
    size_t room = TG_MAX(before, (size_t)READ_BYTES);
    ssize_t got = channel_receive(&client->channel, tg_buffer_extend(&client->in, room), room, err);
    tg_buffer_truncate(&client->in, before + (got > 0 ? (size_t)got : 0));
    return got < 0 ? -1 : 0;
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
        int found = framing_next(client->framing, &client->in, &used, arena,
                                 &triga__reply__descriptor, &reply, err);
        tg_buffer_consume(&client->in, used);
        if (found != 0)
            return reply;
        if (receive_more(client, err) < 0)
            return NULL;
    }
}

/* `bytes` are the greeting and then a frame, so that a new connection needs only one send. */
static Triga__Reply *converse(struct client *client, const struct tg_buffer *bytes,
                              struct tg_arena *arena, struct tg_error *err)
{
    size_t skipped = client->greeted ? sizeof frame_greeting : 0;
    if (channel_send(&client->channel, bytes->data + skipped, bytes->size - skipped, err) < 0)
        return NULL;
    return receive_reply(client, arena, err);
}

/* In a request of its own, since the daemon takes only a small one from a stranger. */
static int show_token(struct client *client, const char *token, struct tg_error *err)
{
    struct tg_buffer bytes = {0};
    tg_buffer_append(&bytes, frame_greeting, sizeof frame_greeting);
    hello_append(&bytes, token);
    struct tg_arena arena = {0};
    const Triga__Reply *reply = converse(client, &bytes, &arena, err);
    bool accepted = reply && reply->body_case != TRIGA__REPLY__BODY_ERROR;
    if (reply && !accepted)
        status_to_error(reply->error, err);
    tg_arena_fini(&arena);
    tg_buffer_fini(&bytes);
    return accepted ? 0 : -1;
}

static int dial_with_token(struct client *client, struct tg_error *err)
{
    struct credentials credentials;
    if (credentials_load_chosen(&credentials, err) < 0 ||
        channel_open_tls(&client->channel, client->address, credentials.fingerprint.hex, err) < 0)
        return -1;
    return show_token(client, credentials.token.hex, err);
}

static int dial(struct client *client, struct tg_error *err)
{
    if (client->framing.over_tcp && !client->invited_by)
        return dial_with_token(client, err);
    return client->framing.over_tcp
               ? channel_open_tls(&client->channel, client->address, client->invited_by, err)
               : channel_open_local(&client->channel, client->address, err);
}

static bool is_worth_repeating(const struct tg_error *err)
{
    return err->code != EINTR && err->code != EINVAL && err->code != EPROTO &&
           err->code != EMSGSIZE && err->code != EACCES;
}

static Triga__Reply *converse_patiently(struct client *client, const struct tg_buffer *bytes,
                                        struct tg_arena *arena, struct tg_error *err)
{
    bool sent = false; /* A connection was made, so the daemon may have the request. */
    double first_failure_s = 0;
    for (int pause_ms = FIRST_PAUSE_MS;; pause_ms = TG_MIN(2 * pause_ms, LONGEST_PAUSE_MS)) {
        bool is_connected = client->channel.fd >= 0 || dial(client, err) == 0;
        sent |= is_connected;
        Triga__Reply *reply = is_connected ? converse(client, bytes, arena, err) : NULL;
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
        if (channel_pause(&client->channel, pause_ms, err) < 0)
            return NULL;
    }
}

static void fill_envelope(struct client *client, Triga__Request *request)
{
    request->id = ++client->last_id;
    request->oldest_protocol = PROTOCOL_OLDEST;
    request->newest_protocol = PROTOCOL_NEWEST;
    request->attempt = client->attempt;
    secret_fill(NULL, client->key, sizeof client->key);
    request->key = (ProtobufCBinaryData){sizeof client->key, client->key};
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

    struct tg_buffer bytes = {0};
    tg_buffer_append(&bytes, frame_greeting, sizeof frame_greeting);
    framing_append(client->framing, &bytes, request);
    Triga__Reply *reply = converse_patiently(client, &bytes, arena, err);
    tg_buffer_fini(&bytes);

    if (!reply) {
        if (err->code != EINTR && err->code != EINVAL)
            tg_error_prefix(err, "cannot %s the daemon at %s",
                            err->code == EACCES ? "use" : "reach", client->address);
    } else if (reply->body_case == TRIGA__REPLY__BODY_ERROR) {
        status_to_error(reply->error, err);
    } else if (!answers(reply, request)) {
        tg_error_set(err, EPROTO, "the daemon's reply does not answer the request");
    } else {
        return reply;
    }
    return NULL;
}
