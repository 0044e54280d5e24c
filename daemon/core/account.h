/* account.h - what each user and group holds, may hold and has used. sharing.h gives the units.
 * Accounts last as long as their table. A zeroed table is empty. */
#pragma once

#include "common/array.h"
#include "daemon/core/sharing.h"
#include "policies/cost/table.h"

/* What one attempt asks for, or several together. */
struct claim {
    uint64_t attempts;
    uint64_t cpu_milli;
    uint64_t memory_bytes;
    uint64_t device_milli;
    const char *device_type; /* borrowed; NULL without a device */
};

struct meter {
    char resource[SHAPE_TYPE_BYTES];
    uint64_t held;
    uint64_t limit;
    uint64_t kept; /* of the limit, for the account's `kept_for` */
    double total;  /* these two are as of the account's `metered_at` */
    double recent;
    double capacity; /* the cluster's, as fair.c last saw it */
};

struct account {
    uint64_t user;
    char *group; /* its name; NULL in a user's account */
    struct accounts *table;
    TG_ARRAY(struct account *) groups;  /* a user's */
    TG_ARRAY(struct account *) members; /* a group's */
    TG_ARRAY(struct meter) meters;
    double metered_at;
    double weight;
    size_t jobs;       /* a user's, that have not ended */
    uint64_t kept_for; /* the job that is next in line under its limits, or 0 */
    bool has_limits;
    bool is_listed_as_used;

    /* For fair.c. */
    double usage; /* over its weight */
    uint64_t count_stamp;
    uint64_t capacity_version;
    double favoured_at; /* when the guard last served it ahead of its share */

    UT_hash_handle hh;
};

struct accounts {
    struct account *by_user;
    struct account *by_group;
    TG_ARRAY(struct account *) users;
    TG_ARRAY(struct account *) used;    /* for core_next_used() */
    TG_ARRAY(struct account *) keeping; /* those that may have a `kept_for` */
    double half_life_s;                 /* 0 forgets at once */
};

void accounts_fini(struct accounts *accounts);

struct account *accounts_find_user(const struct accounts *accounts, uint64_t user);
struct account *accounts_find_group(const struct accounts *accounts, const char *name);

/* These add one that is missing. A meter lasts until the next is added. */
struct account *accounts_user(struct accounts *accounts, uint32_t user);
struct account *accounts_group(struct accounts *accounts, const char *name);
struct meter *account_meter(struct account *account, const char *resource);

/* What a user holds moves with them. */
void account_leave_groups(struct account *user);
void account_join_group(struct account *user, struct account *group);
bool account_includes(const struct account *account, uint32_t user);

/* Usage */

void account_charge(struct account *user, const struct claim *claim, double now);
void account_discharge(struct account *user, const struct claim *claim, double now);

/* How the time since `metered_at` bears on each meter. */
struct lapse {
    double seconds;
    double decay;
    double decayed_s;
};

struct lapse account_lapse(const struct account *account, double now);

static inline double meter_total(const struct meter *meter, const struct lapse *lapse)
{
    return meter->total + (double)meter->held * lapse->seconds;
}

static inline double meter_recent(const struct meter *meter, const struct lapse *lapse)
{
    return meter->recent * lapse->decay + (double)meter->held * lapse->decayed_s;
}

/* Limits */

/* The limit that is in the way; both are NULL if none is. */
struct blocker {
    const struct account *account;
    const struct meter *meter;
    bool is_for_good; /* the claims pass it by themselves */
};

/* Whether the job may take all of these, beside what is held and what is kept for another. */
struct blocker account_blocker(const struct account *user, const struct claim *claims, size_t count,
                               uint64_t job);

/* As a sentence. */
void blocker_describe(const struct blocker *blocker, char *text, size_t size);

static inline bool account_is_limited(const struct account *user)
{
    return user->has_limits || user->groups.count > 0;
}

/* Keeps other jobs out of the part of each limit that this job needs, where none is kept yet. */
void account_keep(struct account *user, const struct claim *claims, size_t count, uint64_t job);
void account_stop_keeping(struct account *user, uint64_t job);
void accounts_stop_keeping(struct accounts *accounts);
