/* log_store.h - what jobs wrote. Any thread may call; every call but log_store_size() blocks.
 *
 * A job's log is one file of framed LogRecords, from all of its attempts, in order of arrival. So
 * a reader needs only one offset, however many tasks run at once. Each record carries its node's
 * bookmark, so the file itself says where each attempt's sender should resume. A record torn by a
 * crash is invisible to readers, and is cut off before the next append. */
#pragma once

#include <stdbool.h>

#include "common/arena.h"
#include "proto/client.pb-c.h"

struct log_store;

/* Each cluster has a folder of its own below `root`, because a new database counts its jobs from 1
 * again. */
struct log_store *log_store_open(const char *root, const char *cluster, struct tg_error *err);
void log_store_close(struct log_store *store); /* Accepts NULL. */

uint64_t log_store_size(const struct log_store *store, uint64_t job);

/* As node.proto describes AppendLog. With `discard`, the records count as stored, but a single
 * notice of the loss stands in for them. */
int log_store_append(struct log_store *store, uint64_t job, const Triga__AppendLog *append,
                     bool discard, uint64_t *position, struct tg_error *err);

/* Looks at a bounded stretch from `offset`. `task` may be NULL, for all. Fills all but `settled`.
 */
int log_store_read(const struct log_store *store, uint64_t job, const uint32_t *task,
                   uint64_t offset, Triga__LogPage *page, struct tg_arena *arena,
                   struct tg_error *err);

/* Removes the logs that `keeps` does not claim, and other clusters' from before `others_before`. */
void log_store_sweep(const struct log_store *store, bool (*keeps)(void *context, uint64_t job),
                     void *context, double others_before);
