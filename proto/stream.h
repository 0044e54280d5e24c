/* stream.h - one connection's bytes on a libuv loop, for link.c. local_stream.h and tls_stream.h
 * make the two kinds. The handlers are never called from inside a call to the stream. */
#pragma once

#include <stdbool.h>

#include "common/buffer.h"

struct stream;

struct stream_kind {
    /* Appends some bytes to `in`, when they come. Not while `is_reading`. */
    void (*read)(struct stream *stream);

    /* Sends what has been appended to `out`. */
    void (*write)(struct stream *stream);

    /* Drops what is unsent. No handler is called again, and the stream is freed in a later turn. */
    void (*close)(struct stream *stream);
};

struct stream {
    const struct stream_kind *kind;

    /* The owner sets these before the loop runs on. */
    void (*advanced)(void *owner); /* A read or a write has finished. */
    void (*failed)(void *owner, const struct tg_error *why);
    void *owner;

    struct tg_buffer in; /* not the owner's while `is_reading` */
    bool is_reading;
    struct tg_buffer out; /* waits its turn */
    struct tg_buffer sending;
};

/* It takes over a stream that a listener has accepted. */
typedef void stream_acceptor(void *context, struct stream *stream);

size_t stream_unsent_bytes(const struct stream *stream);

/* For the two kinds. The first extends `in` for one read, and sets by how much. */
char *stream_make_room(struct stream *stream, size_t *room_bytes);
void stream_start_sending(struct stream *stream); /* Moves `out` to `sending`, which is empty. */
void stream_fini(struct stream *stream);
