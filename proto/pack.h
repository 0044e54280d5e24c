/* pack.h - small files stored many to one, so that they share a round trip and a sync.
 * job.proto's File says how one is found again. Calls that take a client block. */
#pragma once

#include "common/array.h"
#include "common/digest.h"
#include "proto/client.h"

/* Of what the file's digest names: its pack, or itself. */
uint64_t pack_stored_bytes(const Triga__File *file);

/* False if the file's place is not inside its pack. */
bool pack_holds(const Triga__File *file);

/* True if the file lies in the same pack as the other, which may be NULL. */
bool pack_is_shared(const Triga__File *file, const Triga__File *other);

/* Set the first two fields and zero the rest. A call that fails may be repeated. */
struct packer {
    struct client *client;
    struct tg_arena *arena; /* for digests */
    struct tg_buffer bytes;
    TG_ARRAY(Triga__File *) members;
};

/* Takes the file's `size_bytes` from `data`. The file is borrowed until a later call has stored
 * it, which gives it its digest and its place. */
int packer_add(struct packer *packer, Triga__File *file, const void *data, struct tg_error *err);

/* On success every file that was added is durable. */
int packer_flush(struct packer *packer, struct tg_error *err);

/* Flushes, and stores a manifest of the files in the same exchange, unless it is NULL. */
int packer_flush_with(struct packer *packer, const Triga__Manifest *manifest,
                      struct tg_digest *digest, struct tg_error *err);

void packer_fini(struct packer *packer);

/* Keeps the latest pack, as neighbouring tasks share one. Zeroed, it has none. */
struct unpacker {
    struct tg_digest digest;
    struct tg_buffer bytes;
};

/* The bytes of a file that is in a pack. They last until the next call. */
const void *unpacker_read(struct unpacker *unpacker, struct client *client, const Triga__File *file,
                          struct tg_error *err);

void unpacker_fini(struct unpacker *unpacker);
