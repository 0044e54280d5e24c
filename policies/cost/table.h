/* table.h - uthash, for tables whose key is a uint64_t member and whose handle is `hh`. */
#pragma once

#include <stdint.h>

#undef uthash_fatal /* in case uthash came first */
#define uthash_fatal(message) abort()
#include <uthash.h>

#include "common/rng.h"

#define TABLE_HASH(key) ((unsigned)tg_mix64(key))

/* `key` must be an lvalue. */
#define TABLE_FIND(table, key, found) \
    HASH_FIND_BYHASHVALUE(hh, table, &(key), sizeof(uint64_t), TABLE_HASH(key), found)

#define TABLE_ADD(table, member, item) \
    HASH_ADD_BYHASHVALUE(hh, table, member, sizeof(uint64_t), TABLE_HASH((item)->member), item)

/* Empties the table, and then calls `release` on each item. */
#define TABLE_DESTROY(table, release)        \
    do {                                     \
        void *next_ = (table);               \
        HASH_CLEAR(hh, table);               \
        while (next_) {                      \
            __typeof__(table) item_ = next_; \
            next_ = item_->hh.next;          \
            release(item_);                  \
        }                                    \
    } while (0)
