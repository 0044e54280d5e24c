#include "proto/link.h"

#include <errno.h>
#include <string.h>
#include <utlist.h>

#include "common/macros.h"
#include "proto/credentials.h"
#include "proto/frame.h"
#include "proto/hello.h"
#include "proto/limits.h"
#include "proto/local_stream.h"
#include "proto/operation.h"
#include "proto/tls_stream.h"

enum {
    BACKLOG_BYTES = 1 << 20 /* of unsent output, above which input waits */
};

struct link_hub {
    uv_loop_t *loop;
    struct operation_queue queue;
    struct link *links;
    bool closing;

    struct local_listener *listener;
    struct tls_hub *tls; /* NULL until it is needed */
    void (*accepted)(void *context, struct link *link);
    void *context;
};

struct link {
    struct link_hub *hub;
    const struct link_handlers *handlers;
    void *context;
    struct stream *stream; /* NULL once the link is closed */
    struct framing framing;
    struct operation waking; /* does nothing but bring the link back to the loop */

    unsigned pauses;
    bool dialled;
    bool greeted;
    struct link *prev, *next;
};

void link_close(struct link *link)
{
    if (!link || !link->stream)
        return;
    link->stream->kind->close(link->stream);
    link->stream = NULL;
    operation_post(&link->waking);
}

static void lose(void *owner, const struct tg_error *why)
{
    struct link *link = owner;
    link_close(link);
    link->handlers->lost(link->context, why);
}

static int take_greeting(struct link *link, size_t *used, struct tg_error *err)
{
    const struct tg_buffer *in = &link->stream->in;
    if (in->size < sizeof frame_greeting)
        return 0;
    if (memcmp(in->data, frame_greeting, sizeof frame_greeting) != 0)
        return tg_fail(err, EPROTO, "the peer does not speak NNG's PAIR0 protocol");
    link->greeted = true;
    *used = sizeof frame_greeting;
    return 1;
}

static int take_message(struct link *link, size_t *used, struct tg_error *err)
{
    struct tg_arena arena = {0};
    void *message;
    int found = framing_next(link->framing, &link->stream->in, used, &arena,
                             link->handlers->incoming, &message, err);
    if (found > 0)
        link->handlers->received(link->context, message, &arena);
    tg_arena_fini(&arena);
    return found;
}

/* The end that dialled always reads. If both waited for their output to drain, neither's would. */
static bool wants_input(const struct link *link)
{
    return link->stream && link->pauses == 0 &&
           (link->dialled || stream_unsent_bytes(link->stream) <= BACKLOG_BYTES);
}

/* Delivers what has come, as far as the link's state allows, and then asks for more. */
static void deliver(void *owner)
{
    struct link *link = owner;
    struct stream *stream = link->stream;
    if (!stream || stream->is_reading)
        return;
    struct tg_error err;
    size_t used = 0;
    int found = 1;
    while (found > 0 && wants_input(link))
        found = link->greeted ? take_message(link, &used, &err) : take_greeting(link, &used, &err);

    if (used == stream->in.size)
        tg_buffer_fini(&stream->in);
    else
        tg_buffer_consume(&stream->in, used);
    if (found < 0)
        lose(link, &err);
    else if (found == 0)
        stream->kind->read(stream);
}

static void wake(struct operation *operation)
{
    struct link *link = TG_CONTAINER(operation, struct link, waking);
    if (link->stream) {
        deliver(link);
        return;
    }
    DL_DELETE(link->hub->links, link);
    free(link);
}

static struct link *link_create(struct link_hub *hub, struct stream *stream, bool over_tcp)
{
    struct link *link = TG_NEW(struct link);
    link->hub = hub;
    link->stream = stream;
    link->framing = (struct framing){over_tcp, MAX_FRAME_BYTES};
    link->waking = (struct operation){.queue = &hub->queue, .finish = wake};
    DL_APPEND(hub->links, link);
    stream->advanced = deliver;
    stream->failed = lose;
    stream->owner = link;
    tg_buffer_append(&stream->out, frame_greeting, sizeof frame_greeting);
    return link;
}

static void start(struct link *link)
{
    if (link->stream)
        link->stream->kind->write(link->stream);
    deliver(link);
}

void link_serve(struct link *link, const struct link_handlers *handlers, void *context)
{
    link->handlers = handlers;
    link->context = context;
}

bool link_is_remote(const struct link *link)
{
    return link->framing.over_tcp;
}

uid_t link_peer_uid(const struct link *link)
{
    return local_stream_peer(link->stream);
}

struct tcp_address link_peer_address(const struct link *link)
{
    return tls_stream_peer(link->stream);
}

void link_limit_input(struct link *link, size_t limit_bytes)
{
    link->framing.limit_bytes = limit_bytes;
}

void link_frame(const struct link *link, struct tg_buffer *frames, const void *message)
{
    framing_append(link->framing, frames, message);
}

void link_send(struct link *link, const void *message)
{
    link_frame(link, &link->stream->out, message);
    link->stream->kind->write(link->stream);
}

void link_send_frames(struct link *link, const struct tg_buffer *frames)
{
    tg_buffer_append(&link->stream->out, frames->data, frames->size);
    link->stream->kind->write(link->stream);
}

void link_pause(struct link *link)
{
    link->pauses++;
}

void link_resume(struct link *link)
{
    if (--link->pauses == 0)
        operation_post(&link->waking);
}

static struct tls_hub *tls_of(struct link_hub *hub)
{
    if (!hub->tls)
        hub->tls = tls_hub_create(hub->loop);
    return hub->tls;
}

static struct link *dial_remote(struct link_hub *hub, const char *address, struct tg_error *err)
{
    struct credentials credentials;
    if (credentials_load_chosen(&credentials, err) < 0)
        return NULL;
    struct stream *stream = tls_stream_dial(tls_of(hub), address, credentials.authority, err);
    if (!stream)
        return NULL;
    struct link *link = link_create(hub, stream, true);
    hello_append(&stream->out, credentials.token.hex);
    return link;
}

static struct link *dial_local(struct link_hub *hub, const char *address, struct tg_error *err)
{
    struct stream *stream = local_stream_dial(hub->loop, address, err);
    return stream ? link_create(hub, stream, false) : NULL;
}

struct link *link_dial(struct link_hub *hub, const char *address,
                       const struct link_handlers *handlers, void *context, struct tg_error *err)
{
    struct link *link =
        tcp_is_meant(address) ? dial_remote(hub, address, err) : dial_local(hub, address, err);
    if (!link)
        return NULL;
    link->dialled = true;
    link_serve(link, handlers, context);
    start(link);
    return link;
}

static void adopt(struct link_hub *hub, struct stream *stream, bool over_tcp)
{
    struct link *link = link_create(hub, stream, over_tcp);
    hub->accepted(hub->context, link);
    start(link);
}

static void adopt_local(void *hub, struct stream *stream)
{
    adopt(hub, stream, false);
}

static void adopt_remote(void *hub, struct stream *stream)
{
    adopt(hub, stream, true);
}

int link_listen(struct link_hub *hub, const char *address,
                void (*accepted)(void *context, struct link *link), void *context,
                struct tg_error *err)
{
    hub->accepted = accepted;
    hub->context = context;
    hub->listener = local_listen(hub->loop, address, adopt_local, hub, err);
    return hub->listener ? 0 : tg_fail_within(err, "cannot listen on %s", address);
}

int link_listen_tls(struct link_hub *hub, struct tcp_address *address, const char *chain,
                    const char *key, struct tg_error *err)
{
    if (tls_hub_listen(tls_of(hub), address, chain, key, adopt_remote, hub, err) < 0)
        return tg_fail_within(err, "cannot listen on %s", tcp_text(address).text);
    return 0;
}

static void free_hub(uv_handle_t *wake_handle)
{
    struct link_hub *hub = TG_CONTAINER(wake_handle, struct link_hub, queue.wake);
    operation_queue_fini(&hub->queue);
    free(hub);
}

static void finish_closing_if_idle(struct operation_queue *queue)
{
    struct link_hub *hub = TG_CONTAINER(queue, struct link_hub, queue);
    if (hub->closing && !hub->links)
        uv_close((uv_handle_t *)&queue->wake, free_hub);
}

struct link_hub *link_hub_create(uv_loop_t *loop)
{
    struct link_hub *hub = TG_NEW(struct link_hub);
    hub->loop = loop;
    operation_queue_init(&hub->queue, loop, finish_closing_if_idle);
    return hub;
}

void link_hub_close(struct link_hub *hub)
{
    hub->closing = true;
    struct link *link;
    DL_FOREACH (hub->links, link)
        link_close(link);
    local_listener_close(hub->listener);
    tls_hub_close(hub->tls);
    finish_closing_if_idle(&hub->queue);
}
