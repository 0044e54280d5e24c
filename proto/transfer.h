/* transfer.h - files to and from the daemon's store. These calls block, hold a bounded amount in
 * memory, send small files many to a message, and resume by offset after a dropped connection. */
#pragma once

#include "common/digest.h"
#include "proto/client.h"

struct transfer_item {
    const char *path; /* on this machine */
    const char *digest;
    uint64_t size_bytes;
    const void *data; /* for sending: the bytes, if they are in memory; or NULL */
};

/* Called as bytes move; may be NULL. */
struct transfer_progress {
    void (*report)(void *context, uint64_t done_bytes);
    void *context;
};

/* Sends what the store lacks. On success all of the files are durable there. A file that no longer
 * has its digest fails with EINVAL. */
int transfer_put(struct client *client, const struct transfer_item *items, size_t count,
                 const struct transfer_progress *progress, struct tg_error *err);

/* The same, with a manifest that shares their exchanges and syncs. Sets its digest. */
int transfer_put_listed(struct client *client, const struct transfer_item *items, size_t count,
                        const Triga__Manifest *manifest, struct tg_digest *digest,
                        const struct transfer_progress *progress, struct tg_error *err);

/* Each file appears at its path whole and checked, or not at all; its folder must exist. */
int transfer_get(struct client *client, const struct transfer_item *items, size_t count,
                 const struct transfer_progress *progress, struct tg_error *err);

/* Fills an empty buffer with a stored file of at most `limit_bytes`, checked. */
int transfer_get_bytes(struct client *client, const char *digest, uint64_t limit_bytes,
                       struct tg_buffer *bytes, struct tg_error *err);

/* Stores a manifest and returns its digest, in the arena. Send its files first. */
char *transfer_put_manifest(struct client *client, const Triga__Manifest *manifest,
                            struct tg_arena *arena, struct tg_error *err);
Triga__Manifest *transfer_get_manifest(struct client *client, const char *digest,
                                       struct tg_arena *arena, struct tg_error *err);
