/* listener.h - accepts one of NNG's streams after another, for tls_stream.c. */
#pragma once

#include "proto/operation.h"

/* It takes over the stream. It may still be called after listener_close(). */
typedef void listener_handler(void *context, nng_stream *stream);

struct listener {
    nng_stream_listener *socket; /* NULL until it is started */
    struct operation accepting;
    listener_handler *accepted;
    void *context;
    bool closed;
};

void listener_init(struct listener *listener, struct operation_queue *queue,
                   listener_handler *accepted, void *context);
void listener_start(struct listener *listener, nng_stream_listener *socket); /* Takes it over. */
void listener_close(struct listener *listener);
void listener_fini(struct listener *listener); /* once it is closed, and nothing is pending */
