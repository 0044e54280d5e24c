#include "agents/node/records.h"

#include <fcntl.h>
#include <unistd.h>

#include "proto/frame.h"

enum {
    READ_BYTES = 16 * 1024
};

int records_open(struct records *records, const char *path, int flags, struct tg_error *err)
{
    *records = (struct records){.fd = open(path, flags | O_CLOEXEC, 0600)};
    return records->fd < 0 ? tg_fail_errno(err, "cannot open %s", path) : 0;
}

void records_close(struct records *records)
{
    if (records->fd >= 0)
        close(records->fd);
    tg_buffer_fini(&records->ahead);
    *records = (struct records){.fd = -1};
}

void records_seek(struct records *records, uint64_t offset)
{
    records->offset = offset;
    records->used_bytes = 0;
    tg_buffer_fini(&records->ahead);
}

static int write_at(int fd, const struct tg_buffer *bytes, uint64_t offset)
{
    for (size_t done = 0; done < bytes->size;) {
        ssize_t wrote = pwrite(fd, bytes->data + done, bytes->size - done, (off_t)(offset + done));
        if (wrote < 0)
            return -1;
        done += (size_t)wrote;
    }
    return 0;
}

int records_append(struct records *records, const void *message, struct tg_error *err)
{
    struct tg_buffer frame = {0};
    frame_append(&frame, message);
    int status = write_at(records->fd, &frame, records->offset);
    if (status == 0) {
        records->offset += frame.size;
    } else {
        tg_error_set_errno(err, "cannot write to the node's disk");
        if (ftruncate(records->fd, (off_t)records->offset) < 0)
            tg_error_set_errno(err, "cannot take back part of a record");
    }
    tg_buffer_fini(&frame);
    return status;
}

/* Starts again at the record's first byte, because the writer may have taken back a part. */
static int read_ahead(struct records *records, size_t size, struct tg_error *err)
{
    records_seek(records, records->offset);
    void *space = tg_buffer_extend(&records->ahead, size);
    ssize_t got = pread(records->fd, space, size, (off_t)records->offset);
    tg_buffer_truncate(&records->ahead, got > 0 ? (size_t)got : 0);
    return got < 0 ? tg_fail_errno(err, "cannot read from the node's disk") : 0;
}

static int read_next_record(struct records *records, struct tg_error *err)
{
    if (read_ahead(records, READ_BYTES, err) < 0)
        return -1;
    ssize_t length = frame_length(records->ahead.data, records->ahead.size, err);
    if (length > READ_BYTES)
        return read_ahead(records, (size_t)length, err);
    return length < 0 ? -1 : 0;
}

static int decode(struct records *records, struct tg_arena *arena,
                  const ProtobufCMessageDescriptor *type, void **message, struct tg_error *err)
{
    size_t before = records->used_bytes;
    int found = frame_next(&records->ahead, &records->used_bytes, arena, type, message, err);
    records->offset += records->used_bytes - before;
    return found;
}

int records_next(struct records *records, struct tg_arena *arena,
                 const ProtobufCMessageDescriptor *type, void **message, struct tg_error *err)
{
    int found = decode(records, arena, type, message, err);
    if (found != 0)
        return found;
    return read_next_record(records, err) < 0 ? -1 : decode(records, arena, type, message, err);
}
