/* quota.h - sharing the file store's space among users. */
#pragma once

#include "common/array.h"
#include "daemon/server/storage/file_store.h"
#include "policies/cost/table.h"

struct quota {
    const char *owner; /* "user ada" */
    uint64_t most_bytes;
    const uint32_t *uids;
    size_t uid_count;
};

struct quotas {
    struct quota *items;
    size_t count;
};

/* Refuses chunks whose files would take the store's folders past one of the user's quotas. Any
 * thread may call, and it blocks. */
int quota_check_upload(const struct file_store *store, struct quotas quotas, uint32_t uid,
                       const Triga__Chunks *chunks, struct tg_error *err);

/* Which jobs must lose their files. Meet the jobs from the newest, those that are needed first.
 * Set `quotas` and zero the rest. */
struct allotment {
    struct quotas quotas;
    uint64_t *quota_bytes;
    struct holder *holders;
};

/* What the newer jobs of a job's user hold, with its own. */
struct holding {
    uint64_t bytes;
    bool is_past_quota; /* past the half of one that jobs may keep, so that uploads have room */
};

struct holding allotment_add(struct allotment *allotment, uint32_t uid, uint64_t bytes);

/* The most that each user may keep, for all of them together to stay within `most_bytes`. Those
 * who hold less than that lose nothing. */
uint64_t allotment_level(const struct allotment *allotment, uint64_t most_bytes);

void allotment_fini(struct allotment *allotment);
