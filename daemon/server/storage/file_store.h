/* file_store.h - users' files, as FOLDER/UID/SHA-256. Any thread may call; every call blocks.
 *
 * Invariant: a file under its digest is whole, checked and synced. One that is still arriving is
 * DIGEST.part, and its size is where the sender resumes, unless the machine has rebooted. Keeping
 * users apart means that nobody can read another's file by knowing its hash, or learn that it
 * exists.
 *
 * A file's time of modification says when a sender last counted on it, and a sweep spares those
 * that are recent. That protects a file from its upload until its job or result is committed. */
#pragma once

#include <stdbool.h>

#include "common/arena.h"
#include "common/buffer.h"
#include "proto/triga.pb-c.h"

struct file_store;

struct file_store *file_store_open(const char *folder, struct tg_error *err);
void file_store_close(struct file_store *store); /* Accepts NULL. */

/* Each takes a request's chunks, whose digests must be valid, and rewrites them as the reply's.
 * `handed_over` is believed, so clear it unless the sender could write to the store anyway. */
int file_store_put(const struct file_store *store, uint32_t uid, Triga__Chunks *chunks,
                   struct tg_error *err);
int file_store_get(const struct file_store *store, uint32_t uid, Triga__Chunks *chunks,
                   struct tg_arena *arena, struct tg_error *err);

bool file_store_has(const struct file_store *store, uint32_t uid, const Triga__File *file);

/* Appends a whole file, whose digest must be valid. Fails with ENOENT if it is not stored. */
int file_store_read(const struct file_store *store, uint32_t uid, const char *digest,
                    uint64_t limit_bytes, struct tg_buffer *bytes, struct tg_error *err);

/* The absolute path of the user's files, or NULL if there are none. */
char *file_store_folder(const struct file_store *store, uint32_t uid, struct tg_arena *arena);

/* Removes the partial uploads, and the files that `keeps` does not claim, of those that nobody has
 * counted on since `unused_since`. A user's files all stay while a large one is still arriving. */
void file_store_sweep(const struct file_store *store,
                      bool (*keeps)(void *context, const char *digest), void *context,
                      double unused_since);
