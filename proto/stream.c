#include "proto/stream.h"

#include "common/macros.h"

enum {
    SHORT_READ_BYTES = 4096,
    LONG_READ_BYTES = 128 * 1024,
};

size_t stream_unsent_bytes(const struct stream *stream)
{
    return stream->out.size + stream->sending.size;
}

/* Doubling, rather than trusting a header's length, makes a peer pay for the memory it holds. */
char *stream_make_room(struct stream *stream, size_t *room_bytes)
{
    size_t held = stream->in.size;
    *room_bytes =
        held < SHORT_READ_BYTES ? SHORT_READ_BYTES : TG_MAX(held, (size_t)LONG_READ_BYTES);
    return tg_buffer_extend(&stream->in, *room_bytes);
}

void stream_start_sending(struct stream *stream)
{
    stream->sending = stream->out;
    stream->out = (struct tg_buffer){0};
}

void stream_fini(struct stream *stream)
{
    tg_buffer_fini(&stream->in);
    tg_buffer_fini(&stream->out);
    tg_buffer_fini(&stream->sending);
}
