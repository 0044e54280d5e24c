#include "proto/listener.h"

#include "common/log.h"
#include "common/macros.h"

enum {
    RETRY_MS = 100
};

static void accept_next(struct listener *listener)
{
    nng_stream_listener_accept(listener->socket, operation_begin(&listener->accepting, NULL, 0));
}

static void finish_accepting(struct operation *operation)
{
    struct listener *listener = TG_CONTAINER(operation, struct listener, accepting);
    int result = nng_aio_result(operation->aio);
    nng_stream *stream = result == 0 ? nng_aio_get_output(operation->aio, 0) : NULL;
    nng_aio_set_output(operation->aio, 0, NULL);
    if (stream)
        listener->accepted(listener->context, stream);
    if (listener->closed)
        return;

    if (result == 0) {
        accept_next(listener);
    } else {
        /* Most likely there are no descriptors left, and trying again at once would spin. */
        tg_log_warning("cannot accept a connection: %s", nng_strerror(result));
        nng_sleep_aio(RETRY_MS, operation_begin(operation, NULL, 0));
    }
}

void listener_init(struct listener *listener, struct operation_queue *queue,
                   listener_handler *accepted, void *context)
{
    *listener = (struct listener){.accepted = accepted, .context = context};
    operation_init(&listener->accepting, queue, finish_accepting);
}

void listener_start(struct listener *listener, nng_stream_listener *socket)
{
    listener->socket = socket;
    accept_next(listener);
}

void listener_close(struct listener *listener)
{
    listener->closed = true;
    if (listener->socket)
        nng_stream_listener_close(listener->socket);
    nng_aio_cancel(listener->accepting.aio);
}

void listener_fini(struct listener *listener)
{
    operation_fini(&listener->accepting);
    if (listener->socket)
        nng_stream_listener_free(listener->socket);
}
