/* cache.h - the input files that a node has fetched, by user and digest. Any thread may use it.
 *
 * Attempts hold hard links to the files that they need, so removing a file from the cache never
 * harms one, and the link count says what is in use, even to the next agent. Cached files are
 * read-only. One that must be executable is cached apart, because links share their mode.
 *
 * Invariant: after cache_trim(), the cache is within its limit or holds only files in use. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "proto/job.pb-c.h"

struct cache;

struct cache *cache_create(const char *folder, uint64_t limit_bytes);
void cache_destroy(struct cache *cache); /* Accepts NULL. */

/* Makes `path` a link to the cached file, if there is one. The digest must be valid. */
bool cache_lend(struct cache *cache, uint32_t uid, const Triga__File *file, const char *path);

/* Gives the file at `path` its mode, and keeps a link to it. */
void cache_keep(struct cache *cache, uint32_t uid, const Triga__File *file, const char *path);

/* Removes the files that were used longest ago. Cheap unless the limit has been passed. */
void cache_trim(struct cache *cache);
