#include "proto/link.h"

#include <errno.h>
#include <nng/nng.h>
#include <string.h>
#include <utlist.h>

#include "common/macros.h"
#include "proto/credentials.h"
#include "proto/frame.h"
#include "proto/hello.h"
#include "proto/limits.h"
#include "proto/listener.h"
#include "proto/stream.h"

enum {
    MIN_READ_BYTES = 4096,
    LONG_READ_BYTES = 128 * 1024, /* Each read costs two switches of thread. */
    BACKLOG_BYTES = 1 << 20,      /* of unsent output, above which input waits */
    SWEEP_MS = 500,
};

struct link_hub {
    struct operation_queue queue;
    uv_timer_t sweep; /* runs while there are links over TLS */
    struct link *links;
    bool closing;
    bool sweep_is_closed;

    struct listener local;
    struct listener tls;
    struct address address; /* of `local` */
    void (*accepted)(void *context, struct link *link);
    void *context;
};

struct link {
    struct link_hub *hub;
    const struct link_handlers *handlers;
    void *context;
    nng_stream *stream; /* NULL while dialling */
    nng_stream_dialer *dialer;
    struct address address;
    struct framing framing;

    struct operation reading; /* It dials too. */
    struct operation writing;
    struct operation waking; /* does nothing but bring the link back to the loop */

    struct tg_buffer in;
    size_t received_bytes; /* of `in`; during a read, NNG owns the rest */
    struct tg_buffer out;  /* waits its turn */
    struct tg_buffer sending;
    size_t sent_bytes; /* of `sending` */

    unsigned pauses;
    bool greeted;
    bool deaf;       /* A write failed. What the peer sent before leaving is still delivered. */
    bool seems_dead; /* at the last sweep, and no read has finished since */
    bool closed;
    struct link *prev, *next;
};

static void free_if_idle(struct link *link)
{
    if (link->reading.pending || link->writing.pending || link->waking.pending)
        return;
    operation_fini(&link->reading);
    operation_fini(&link->writing);
    if (link->stream)
        nng_stream_free(link->stream);
    if (link->dialer)
        nng_stream_dialer_free(link->dialer);
    address_fini(&link->address);
    tg_buffer_fini(&link->in);
    tg_buffer_fini(&link->out);
    tg_buffer_fini(&link->sending);
    DL_DELETE(link->hub->links, link);
    free(link);
}

void link_close(struct link *link)
{
    if (!link || link->closed)
        return;
    link->closed = true;
    if (link->stream)
        nng_stream_close(link->stream);
    nng_aio_cancel(link->reading.aio);
    nng_aio_cancel(link->writing.aio);
    operation_post(&link->waking);
}

static void lose(struct link *link, const struct tg_error *why)
{
    link_close(link);
    link->handlers->lost(link->context, why);
}

static void lose_to_nng(struct link *link, int result)
{
    struct tg_error why;
    if (link->dialer && !link->greeted && (result == NNG_EPEERAUTH || result == NNG_ECRYPTO))
        tg_error_set(&why, EACCES, "TLS failed; most likely " TCP_WRONG_AUTHORITY);
    else
        tg_error_set(&why, ECONNRESET, "%s", nng_strerror(result));
    lose(link, &why);
}

size_t link_unsent_bytes(const struct link *link)
{
    return link->out.size + link->sending.size - link->sent_bytes;
}

static void write_more(struct link *link)
{
    if (link->deaf)
        tg_buffer_fini(&link->out);
    if (!link->stream || link->closed || link->writing.pending)
        return;
    if (link->deaf || link->sent_bytes == link->sending.size) {
        tg_buffer_fini(&link->sending);
        link->sending = link->out;
        link->sent_bytes = 0;
        link->out = (struct tg_buffer){0};
    }
    size_t left = link->sending.size - link->sent_bytes;
    if (left > 0)
        nng_stream_send(link->stream, operation_begin(&link->writing,
                                                      link->sending.data + link->sent_bytes, left));
}

static void read_more(struct link *link)
{
    /* Doubling, rather than trusting a header's length, makes a peer pay for the memory it holds.
     */
    size_t room = link->in.size < MIN_READ_BYTES ? MIN_READ_BYTES
                                                 : TG_MAX(link->in.size, (size_t)LONG_READ_BYTES);
    link->received_bytes = link->in.size;
    char *space = tg_buffer_extend(&link->in, room);
    nng_stream_recv(link->stream, operation_begin(&link->reading, space, room));
}

static int take_greeting(struct link *link, size_t *used, struct tg_error *err)
{
    if (link->in.size < sizeof frame_greeting)
        return 0;
    if (memcmp(link->in.data, frame_greeting, sizeof frame_greeting) != 0)
        return tg_fail(err, EPROTO, "the peer does not speak NNG's PAIR0 protocol");
    link->greeted = true;
    *used = sizeof frame_greeting;
    return 1;
}

static int take_message(struct link *link, size_t *used, struct tg_error *err)
{
    struct tg_arena arena = {0};
    void *message;
    int found = framing_next(link->framing, &link->in, used, &arena, link->handlers->incoming,
                             &message, err);
    if (found > 0)
        link->handlers->received(link->context, message, &arena);
    tg_arena_fini(&arena);
    return found;
}

/* The end that dialled always reads. If both waited for their output to drain, neither's would. */
static bool wants_input(const struct link *link)
{
    bool backed_up = !link->dialer && link_unsent_bytes(link) > BACKLOG_BYTES;
    return !link->closed && link->pauses == 0 && !backed_up;
}

static void deliver(struct link *link)
{
    struct tg_error err;
    size_t used = 0;
    int found = 1;
    while (found > 0 && wants_input(link))
        found = link->greeted ? take_message(link, &used, &err) : take_greeting(link, &used, &err);

    if (used == link->in.size)
        tg_buffer_fini(&link->in);
    else
        tg_buffer_consume(&link->in, used);
    if (found < 0)
        lose(link, &err);
    else if (found == 0)
        read_more(link);
}

/* Does whatever the link's state now allows. Every operation ends here. */
static void advance(struct link *link)
{
    if (link->closed) {
        free_if_idle(link);
        return;
    }
    write_more(link);
    if (link->stream && !link->reading.pending)
        deliver(link);
}

static void finish_reading(struct operation *operation)
{
    struct link *link = TG_CONTAINER(operation, struct link, reading);
    int result = nng_aio_result(operation->aio);
    link->seems_dead = false;
    if (result == 0 && !link->stream)
        link->stream = nng_aio_get_output(operation->aio, 0);
    else if (result == 0)
        tg_buffer_truncate(&link->in, link->received_bytes + nng_aio_count(operation->aio));
    else if (!link->closed)
        lose_to_nng(link, result);
    advance(link);
}

static void finish_writing(struct operation *operation)
{
    struct link *link = TG_CONTAINER(operation, struct link, writing);
    if (nng_aio_result(operation->aio) == 0)
        link->sent_bytes += nng_aio_count(operation->aio);
    else
        link->deaf = true;
    advance(link);
}

static void finish_waking(struct operation *operation)
{
    advance(TG_CONTAINER(operation, struct link, waking));
}

/* If a peer leaves between two reads, NNG's TLS closes the socket and tells nobody, and the next
 * read never finishes. Without this an agent could miss its daemon's restart until it was lost. */
static void sweep(uv_timer_t *timer)
{
    struct link_hub *hub = timer->data;
    bool any_remote = false;
    struct link *link;
    DL_FOREACH (hub->links, link) {
        any_remote |= link_is_remote(link);
        if (!link_is_remote(link) || link->closed || !link->stream || !link->reading.pending)
            continue;
        if (link->seems_dead)
            lose_to_nng(link, NNG_ECONNSHUT);
        else
            link->seems_dead = !stream_is_connected(link->stream);
    }
    if (!any_remote)
        uv_timer_stop(timer);
}

static struct link *link_create(struct link_hub *hub, bool over_tcp)
{
    struct link *link = TG_NEW(struct link);
    link->hub = hub;
    link->framing = (struct framing){over_tcp, MAX_FRAME_BYTES};
    link->address.folder_fd = -1;
    operation_init(&link->reading, &hub->queue, finish_reading);
    operation_init(&link->writing, &hub->queue, finish_writing);
    link->waking = (struct operation){.queue = &hub->queue, .finish = finish_waking};
    tg_buffer_append(&link->out, frame_greeting, sizeof frame_greeting);
    DL_APPEND(hub->links, link);
    if (over_tcp && !hub->closing && !uv_is_active((uv_handle_t *)&hub->sweep))
        uv_timer_start(&hub->sweep, sweep, SWEEP_MS, SWEEP_MS);
    return link;
}

void link_serve(struct link *link, const struct link_handlers *handlers, void *context)
{
    link->handlers = handlers;
    link->context = context;
}

uid_t link_peer_uid(const struct link *link)
{
    uint64_t uid;
    bool known = nng_stream_get_uint64(link->stream, NNG_OPT_IPC_PEER_UID, &uid) == 0;
    return known ? (uid_t)uid : (uid_t)-1;
}

bool link_is_remote(const struct link *link)
{
    return link->framing.over_tcp;
}

struct tcp_address link_peer_address(const struct link *link)
{
    return stream_peer(link->stream);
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
    link_frame(link, &link->out, message);
    write_more(link);
}

void link_send_frames(struct link *link, const struct tg_buffer *frames)
{
    tg_buffer_append(&link->out, frames->data, frames->size);
    write_more(link);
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

static nng_stream_dialer *prepare_dial(struct link *link, const char *address, struct tg_error *err)
{
    if (!link_is_remote(link))
        return address_init(&link->address, address, err) < 0
                   ? NULL
                   : stream_dial_local(&link->address, err);

    struct credentials credentials;
    if (credentials_load_chosen(&credentials, err) < 0)
        return NULL;
    hello_append(&link->out, credentials.token.hex);
    return stream_dial_tls(address, credentials.authority, err);
}

struct link *link_dial(struct link_hub *hub, const char *address,
                       const struct link_handlers *handlers, void *context, struct tg_error *err)
{
    struct link *link = link_create(hub, tcp_is_meant(address));
    link_serve(link, handlers, context);
    link->dialer = prepare_dial(link, address, err);
    if (!link->dialer) {
        link_close(link);
        return NULL;
    }
    nng_stream_dialer_dial(link->dialer, operation_begin(&link->reading, NULL, 0));
    return link;
}

static void adopt(struct link_hub *hub, nng_stream *stream, bool over_tcp)
{
    struct link *link = link_create(hub, over_tcp);
    link->stream = stream;
    if (hub->closing)
        link_close(link);
    else
        hub->accepted(hub->context, link);
    advance(link);
}

static void adopt_local(void *hub, nng_stream *stream)
{
    adopt(hub, stream, false);
}

static void adopt_remote(void *hub, nng_stream *stream)
{
    adopt(hub, stream, true);
}

int link_listen(struct link_hub *hub, const char *address,
                void (*accepted)(void *context, struct link *link), void *context,
                struct tg_error *err)
{
    if (address_init(&hub->address, address, err) < 0)
        return -1;
    nng_stream_listener *socket = stream_listen_local(&hub->address, err);
    if (!socket)
        return tg_fail_within(err, "cannot listen on %s", address);
    hub->accepted = accepted;
    hub->context = context;
    listener_start(&hub->local, socket);
    return 0;
}

int link_listen_tls(struct link_hub *hub, struct tcp_address *address, const char *chain,
                    const char *key, struct tg_error *err)
{
    nng_stream_listener *socket = stream_listen_tls(address, chain, key, err);
    if (!socket)
        return tg_fail_within(err, "cannot listen on %s", tcp_text(address).text);
    listener_start(&hub->tls, socket);
    return 0;
}

static void free_hub(uv_handle_t *wake)
{
    struct link_hub *hub = TG_CONTAINER(wake, struct link_hub, queue.wake);
    operation_queue_fini(&hub->queue);
    free(hub);
}

static void finish_closing_if_idle(struct operation_queue *queue)
{
    struct link_hub *hub = TG_CONTAINER(queue, struct link_hub, queue);
    if (!hub->sweep_is_closed || hub->links || hub->local.accepting.pending ||
        hub->tls.accepting.pending)
        return;
    listener_fini(&hub->local);
    listener_fini(&hub->tls);
    address_fini(&hub->address);
    uv_close((uv_handle_t *)&queue->wake, free_hub);
}

struct link_hub *link_hub_create(uv_loop_t *loop)
{
    struct link_hub *hub = TG_NEW(struct link_hub);
    operation_queue_init(&hub->queue, loop, finish_closing_if_idle);
    uv_timer_init(loop, &hub->sweep);
    hub->sweep.data = hub;
    hub->address.folder_fd = -1;
    listener_init(&hub->local, &hub->queue, adopt_local, hub);
    listener_init(&hub->tls, &hub->queue, adopt_remote, hub);
    return hub;
}

static void note_sweep_closed(uv_handle_t *timer)
{
    struct link_hub *hub = timer->data;
    hub->sweep_is_closed = true;
    finish_closing_if_idle(&hub->queue);
}

void link_hub_close(struct link_hub *hub)
{
    hub->closing = true;
    uv_close((uv_handle_t *)&hub->sweep, note_sweep_closed);
    listener_close(&hub->local);
    listener_close(&hub->tls);
    struct link *link;
    DL_FOREACH (hub->links, link)
        link_close(link);
}
