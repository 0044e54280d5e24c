/* records.h - a file of framed messages that one process appends to while another reads it.
 *
 * Nothing is synced: the records survive the death of any process, but not a reboot.
 * Invariant: the file is whole records, followed at most by part of one, which a reader takes
 * for the end. */
#pragma once

#include <stdint.h>

#include "proto/message.h"

struct records {
    int fd;          /* -1 while closed */
    uint64_t offset; /* just after the last record read or written */
    struct tg_buffer ahead;
    size_t used_bytes; /* of `ahead` */
};

/* `flags` are those of open(). On failure the records are closed. */
int records_open(struct records *records, const char *path, int flags, struct tg_error *err);
void records_close(struct records *records);
void records_seek(struct records *records, uint64_t offset);

/* Writes the whole record, or on a full disk none of it. */
int records_append(struct records *records, const void *message, struct tg_error *err);

/* Returns 1 and the next record, in the arena; 0 if there is none yet; or -1. */
int records_next(struct records *records, struct tg_arena *arena,
                 const ProtobufCMessageDescriptor *type, void **message, struct tg_error *err);
