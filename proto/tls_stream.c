#include "proto/tls_stream.h"

#include <errno.h>
#include <utlist.h>

#include "common/alloc.h"
#include "common/macros.h"
#include "proto/listener.h"
#include "proto/tls_endpoint.h"

enum {
    SWEEP_MS = 500
};

struct tls_hub {
    struct operation_queue queue;
    uv_timer_t sweep; /* runs while there are streams */
    struct tls_stream *streams;
    struct listener listener;
    stream_acceptor *accepted;
    void *context;
    bool closing;
};

struct tls_stream {
    struct stream base;
    struct tls_hub *hub;
    nng_stream *connection; /* NULL while dialling */
    nng_stream_dialer *dialer;

    struct operation reading; /* It dials too. */
    struct operation writing;
    struct operation leaving; /* brings a closed stream back to the loop */
    size_t room_bytes;        /* at the end of `in`, which NNG owns during a read */
    size_t sent_bytes;        /* of `sending` */

    bool has_heard;
    bool deaf;       /* A write failed. What the peer sent before leaving is still delivered. */
    bool seems_dead; /* at the last sweep, and no read has finished since */
    bool closed;
    struct tls_stream *prev, *next;
};

static struct tls_stream *whole(const struct stream *base)
{
    return TG_CONTAINER(base, struct tls_stream, base);
}

static void free_if_idle(struct tls_stream *stream)
{
    if (stream->reading.pending || stream->writing.pending || stream->leaving.pending)
        return;
    operation_fini(&stream->reading);
    operation_fini(&stream->writing);
    if (stream->connection)
        nng_stream_free(stream->connection);
    if (stream->dialer)
        nng_stream_dialer_free(stream->dialer);
    stream_fini(&stream->base);
    DL_DELETE(stream->hub->streams, stream);
    free(stream);
}

static void close_stream(struct stream *base)
{
    struct tls_stream *stream = whole(base);
    stream->closed = true;
    if (stream->connection)
        nng_stream_close(stream->connection);
    nng_aio_cancel(stream->reading.aio);
    nng_aio_cancel(stream->writing.aio);
    operation_post(&stream->leaving);
}

static void fail(struct tls_stream *stream, int result)
{
    struct tg_error why;
    if (stream->dialer && !stream->has_heard && (result == NNG_EPEERAUTH || result == NNG_ECRYPTO))
        tg_error_set(&why, EACCES, "TLS failed; most likely " TCP_WRONG_AUTHORITY);
    else
        tg_error_set(&why, ECONNRESET, "%s", nng_strerror(result));
    stream->base.failed(stream->base.owner, &why);
}

static void read_more(struct stream *base)
{
    struct tls_stream *stream = whole(base);
    char *room = stream_make_room(base, &stream->room_bytes);
    base->is_reading = true;
    nng_stream_recv(stream->connection,
                    operation_begin(&stream->reading, room, stream->room_bytes));
}

static void write_more(struct stream *base)
{
    struct tls_stream *stream = whole(base);
    if (stream->deaf)
        tg_buffer_fini(&base->out);
    if (!stream->connection || stream->writing.pending)
        return;
    if (stream->deaf || stream->sent_bytes == base->sending.size) {
        tg_buffer_fini(&base->sending);
        stream_start_sending(base);
        stream->sent_bytes = 0;
    }
    size_t left = base->sending.size - stream->sent_bytes;
    if (left > 0)
        nng_stream_send(
            stream->connection,
            operation_begin(&stream->writing, base->sending.data + stream->sent_bytes, left));
}

/* Every operation ends here. */
static void advance(struct tls_stream *stream)
{
    if (stream->closed) {
        free_if_idle(stream);
        return;
    }
    write_more(&stream->base);
    stream->base.advanced(stream->base.owner);
}

static void finish_reading(struct operation *operation)
{
    struct tls_stream *stream = TG_CONTAINER(operation, struct tls_stream, reading);
    struct tg_buffer *in = &stream->base.in;
    int result = nng_aio_result(operation->aio);
    stream->seems_dead = false;
    stream->base.is_reading = false;
    if (result == 0 && !stream->connection) {
        stream->connection = nng_aio_get_output(operation->aio, 0);
    } else if (result == 0) {
        tg_buffer_truncate(in, in->size - stream->room_bytes + nng_aio_count(operation->aio));
        stream->has_heard = true;
    } else if (!stream->closed) {
        fail(stream, result);
    }
    advance(stream);
}

static void finish_writing(struct operation *operation)
{
    struct tls_stream *stream = TG_CONTAINER(operation, struct tls_stream, writing);
    if (nng_aio_result(operation->aio) == 0)
        stream->sent_bytes += nng_aio_count(operation->aio);
    else
        stream->deaf = true;
    advance(stream);
}

static void finish_leaving(struct operation *operation)
{
    advance(TG_CONTAINER(operation, struct tls_stream, leaving));
}

/* If a peer leaves between two reads, NNG's TLS closes the socket and tells nobody, and the next
 * read never finishes. Without this an agent could miss its daemon's restart until it was lost. */
static void sweep(uv_timer_t *timer)
{
    struct tls_hub *hub = timer->data;
    struct tls_stream *stream;
    DL_FOREACH (hub->streams, stream) {
        if (stream->closed || !stream->connection || !stream->reading.pending)
            continue;
        if (stream->seems_dead)
            fail(stream, NNG_ECONNSHUT);
        else
            stream->seems_dead = !tls_endpoint_is_connected(stream->connection);
    }
    if (!hub->streams)
        uv_timer_stop(timer);
}

static struct tls_stream *create_stream(struct tls_hub *hub)
{
    static const struct stream_kind kind = {read_more, write_more, close_stream};
    struct tls_stream *stream = TG_NEW(struct tls_stream);
    stream->base.kind = &kind;
    stream->hub = hub;
    operation_init(&stream->reading, &hub->queue, finish_reading);
    operation_init(&stream->writing, &hub->queue, finish_writing);
    stream->leaving = (struct operation){.queue = &hub->queue, .finish = finish_leaving};
    DL_APPEND(hub->streams, stream);
    if (!uv_is_active((uv_handle_t *)&hub->sweep))
        uv_timer_start(&hub->sweep, sweep, SWEEP_MS, SWEEP_MS);
    return stream;
}

struct stream *tls_stream_dial(struct tls_hub *hub, const char *address, const char *authority,
                               struct tg_error *err)
{
    nng_stream_dialer *dialer = tls_endpoint_dialer(address, authority, err);
    if (!dialer)
        return NULL;
    struct tls_stream *stream = create_stream(hub);
    stream->dialer = dialer;
    stream->base.is_reading = true;
    nng_stream_dialer_dial(dialer, operation_begin(&stream->reading, NULL, 0));
    return &stream->base;
}

struct tcp_address tls_stream_peer(const struct stream *stream)
{
    return tls_endpoint_peer(whole(stream)->connection);
}

static void adopt(void *context, nng_stream *connection)
{
    struct tls_hub *hub = context;
    struct tls_stream *stream = create_stream(hub);
    stream->connection = connection;
    if (hub->closing)
        close_stream(&stream->base);
    else
        hub->accepted(hub->context, &stream->base);
}

int tls_hub_listen(struct tls_hub *hub, struct tcp_address *address, const char *chain,
                   const char *key, stream_acceptor *accepted, void *context, struct tg_error *err)
{
    nng_stream_listener *socket = tls_endpoint_listen(address, chain, key, err);
    if (!socket)
        return -1;
    hub->accepted = accepted;
    hub->context = context;
    listener_start(&hub->listener, socket);
    return 0;
}

static void free_hub(uv_handle_t *wake)
{
    struct tls_hub *hub = TG_CONTAINER(wake, struct tls_hub, queue.wake);
    operation_queue_fini(&hub->queue);
    free(hub);
}

static void close_queue(uv_handle_t *timer)
{
    struct tls_hub *hub = timer->data;
    uv_close((uv_handle_t *)&hub->queue.wake, free_hub);
}

static void finish_closing_if_idle(struct operation_queue *queue)
{
    struct tls_hub *hub = TG_CONTAINER(queue, struct tls_hub, queue);
    uv_handle_t *timer = (uv_handle_t *)&hub->sweep;
    if (!hub->closing || hub->streams || hub->listener.accepting.pending || uv_is_closing(timer))
        return;
    listener_fini(&hub->listener);
    uv_close(timer, close_queue);
}

struct tls_hub *tls_hub_create(uv_loop_t *loop)
{
    struct tls_hub *hub = TG_NEW(struct tls_hub);
    operation_queue_init(&hub->queue, loop, finish_closing_if_idle);
    uv_timer_init(loop, &hub->sweep);
    hub->sweep.data = hub;
    listener_init(&hub->listener, &hub->queue, adopt, hub);
    return hub;
}

void tls_hub_close(struct tls_hub *hub)
{
    if (!hub)
        return;
    hub->closing = true;
    listener_close(&hub->listener);
    finish_closing_if_idle(&hub->queue);
}
