/* frame.h - messages in a stream of bytes, framed as NNG's PAIR0 protocol does over ipc: the byte
 * 01, the length as 8 big-endian bytes, then the protobuf. Sockets, pipes and log files all use
 * this form. A connection to the daemon also opens with a greeting from each side. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "proto/message.h"

enum {
    FRAME_HEADER_BYTES = 9,
    FRAME_GREETING_BYTES = 8,
};

extern const uint8_t frame_greeting[FRAME_GREETING_BYTES];

/* How one connection differs from the above. */
struct framing {
    bool over_tcp;      /* where PAIR0 leaves out the byte 01 */
    size_t limit_bytes; /* of an incoming message */
};

void framing_append(struct framing framing, struct tg_buffer *out, const void *message);
int framing_next(struct framing framing, const struct tg_buffer *in, size_t *offset,
                 struct tg_arena *arena, const ProtobufCMessageDescriptor *type, void **message,
                 struct tg_error *err);

void frame_append(struct tg_buffer *out, const void *message);

/* The length of the frame that starts at `data`, header included, whether or not all of it is
 * there; 0 if the header is incomplete; -1 if it is no frame or passes MAX_FRAME_BYTES. */
ssize_t frame_length(const void *data, size_t size, struct tg_error *err);

/* Decodes the frame at `*offset` and moves past it. Returns 1, or 0 if it is incomplete, or -1. */
int frame_next(const struct tg_buffer *in, size_t *offset, struct tg_arena *arena,
               const ProtobufCMessageDescriptor *type, void **message, struct tg_error *err);

/* For blocking descriptors. frame_read() takes no more than one frame; if the stream ends before
 * it, the error's code is EPIPE. */
int frame_write(int fd, const void *message, struct tg_error *err);
void *frame_read(int fd, struct tg_arena *arena, const ProtobufCMessageDescriptor *type,
                 struct tg_error *err);
