#include "proto/frame.h"

#include <endian.h>
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "common/fs.h"
#include "common/units.h"
#include "proto/limits.h"

enum {
    FRAME_MARK = 0x01
};

const uint8_t frame_greeting[FRAME_GREETING_BYTES] = {0, 'S', 'P', 0, 0, 0x10, 0, 0};

static const struct framing usual = {.limit_bytes = MAX_FRAME_BYTES};

static size_t header_bytes(struct framing framing)
{
    return framing.over_tcp ? sizeof(uint64_t) : FRAME_HEADER_BYTES;
}

void framing_append(struct framing framing, struct tg_buffer *out, const void *message)
{
    if (!framing.over_tcp)
        tg_buffer_append(out, &(uint8_t){FRAME_MARK}, 1);
    uint64_t length;
    tg_buffer_extend(out, sizeof length);
    size_t start = out->size;
    message_pack(out, message);
    length = htobe64(out->size - start);
    memcpy(out->data + start - sizeof length, &length, sizeof length);
}

static ssize_t framing_length(struct framing framing, const uint8_t *header, size_t size,
                              struct tg_error *err)
{
    if (size < header_bytes(framing))
        return 0;
    if (!framing.over_tcp && header[0] != FRAME_MARK)
        return tg_fail(err, EPROTO, "the bytes are not a frame");

    uint64_t length;
    memcpy(&length, header + header_bytes(framing) - sizeof length, sizeof length);
    length = be64toh(length);
    if (length > framing.limit_bytes)
        return tg_fail(err, EMSGSIZE, "a message of %s passes the limit of %s",
                       tg_size_text(length).text, tg_size_text(framing.limit_bytes).text);
    return (ssize_t)(header_bytes(framing) + length);
}

int framing_next(struct framing framing, const struct tg_buffer *in, size_t *offset,
                 struct tg_arena *arena, const ProtobufCMessageDescriptor *type, void **message,
                 struct tg_error *err)
{
    const uint8_t *start = (const uint8_t *)tg_buffer_text(in) + *offset;
    size_t available = in->size - *offset;
    ssize_t length = framing_length(framing, start, available, err);
    if (length < 0)
        return -1;
    if (length == 0 || (size_t)length > available)
        return 0;

    *message = message_unpack(arena, type, start + header_bytes(framing),
                              (size_t)length - header_bytes(framing), err);
    if (!*message)
        return -1;
    *offset += (size_t)length;
    return 1;
}

void frame_append(struct tg_buffer *out, const void *message)
{
    framing_append(usual, out, message);
}

ssize_t frame_length(const void *data, size_t size, struct tg_error *err)
{
    return framing_length(usual, data, size, err);
}

int frame_next(const struct tg_buffer *in, size_t *offset, struct tg_arena *arena,
               const ProtobufCMessageDescriptor *type, void **message, struct tg_error *err)
{
    return framing_next(usual, in, offset, arena, type, message, err);
}

int frame_write(int fd, const void *message, struct tg_error *err)
{
    struct tg_buffer frame = {0};
    frame_append(&frame, message);
    int status = 0;
    if (tg_write_all(fd, frame.data, frame.size) < 0)
        status = tg_fail_errno(err, "cannot write a message");
    tg_buffer_fini(&frame);
    return status;
}

static int read_exactly(int fd, char *data, size_t size, struct tg_error *err)
{
    for (size_t done = 0; done < size;) {
        ssize_t got = TEMP_FAILURE_RETRY(read(fd, data + done, size - done));
        if (got < 0)
            return tg_fail_errno(err, "cannot read a message");
        if (got == 0)
            return tg_fail(err, EPIPE, "the stream of messages ended");
        done += (size_t)got;
    }
    return 0;
}

void *frame_read(int fd, struct tg_arena *arena, const ProtobufCMessageDescriptor *type,
                 struct tg_error *err)
{
    char header[FRAME_HEADER_BYTES];
    if (read_exactly(fd, header, sizeof header, err) < 0)
        return NULL;
    ssize_t length = frame_length(header, sizeof header, err);
    if (length < 0)
        return NULL;

    size_t size = (size_t)length - FRAME_HEADER_BYTES;
    char *body = tg_calloc(size, 1);
    void *message = NULL;
    if (read_exactly(fd, body, size, err) == 0)
        message = message_unpack(arena, type, body, size, err);
    free(body);
    return message;
}
