/* sharing.h - puts the configured terms into force, and keeps usage and reservations on disk. */
#pragma once

#include "common/array.h"
#include "daemon/server/sharing/settings.h"
#include "daemon/server/storage/quota.h"
#include "db/jobs.h"
#include "db/sharing.h"
#include "policies/cost/table.h"

struct scheduler;

struct member {
    uint64_t uid;
    struct terms terms;
    TG_ARRAY(const struct terms *) groups;
    UT_hash_handle hh;
};

/* Zeroed, it is empty. */
struct sharing {
    struct member *members;
    TG_ARRAY(struct terms) groups;
    uint32_t day; /* in which usage was last stored */
};

void sharing_fini(struct sharing *sharing);

/* Tells the core of every group, and of every user that it knows: after a restore or a reload. */
void sharing_apply(struct scheduler *scheduler);

/* Looks up a user's terms the first time, and tells the core. It lasts until the next reload. */
const struct member *sharing_member(struct scheduler *scheduler, uint32_t uid);
const struct terms *sharing_find_group(const struct sharing *sharing, const char *name);

/* Refuses a job that passes a limit. Gives it the default time limit if it has none. */
int sharing_admit(struct scheduler *scheduler, struct store_job *row, struct core_job *job,
                  struct tg_error *err);

int sharing_check_queue(struct scheduler *scheduler, uint32_t uid, size_t added,
                        struct tg_error *err);

/* A limit of 0 is none. */
int sharing_check_time(struct scheduler *scheduler, uint32_t uid, double limit_s,
                       struct tg_error *err);

/* The limits on stored bytes that bind one user, or anybody if that is NULL. In the arena. */
struct quotas sharing_quotas(struct scheduler *scheduler, const uint32_t *uid,
                             struct tg_arena *arena);

/* records.c */

/* The first comes before the attempts are restored, and the second after the nodes. */
void sharing_restore_usage(struct scheduler *scheduler);
void sharing_restore_reservations(struct scheduler *scheduler);

/* Call this before each commit. */
void sharing_store_usage(struct scheduler *scheduler);

void sharing_reserve(struct scheduler *scheduler, const struct store_reservation *reservation);
void sharing_end_reservation(struct scheduler *scheduler, uint32_t node);

static inline uint32_t sharing_day(double at)
{
    return (uint32_t)(at / 86400);
}
