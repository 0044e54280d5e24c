/* sharing.h - the terms on which users share a core, and what each has used.
 *
 * A resource is "running" (attempts), "cpu", "mem" or a device type. Amounts are thousandths, and
 * bytes of memory. A job counts for what it asks: not for the CPUs and memory that come with a GPU.
 * A user that the core has not been told of has a weight of 1, no group and no limit.
 * docs/sharing.md gives the rules. */
#pragma once

#include "daemon/core/core.h"

#define CORE_RUNNING_RESOURCE "running"
#define CORE_CPU_RESOURCE "cpu"
#define CORE_MEMORY_RESOURCE "mem"

enum {
    CORE_MAX_RESOURCES = 16 /* that are reported for one user */
};

#define CORE_NO_LIMIT UINT64_MAX

/* The most that may be held at once. What already runs beyond it goes on. */
struct core_limit {
    const char *resource;
    uint64_t most;
};

struct core_terms {
    double weight; /* above 0 */
    const struct core_limit *limits;
    size_t limit_count;
    const char *const *groups;
    size_t group_count;
};

/* Both replace what was said before. A group's limits bind the sum over its members. */
void core_put_user(struct core *core, uint32_t user, const struct core_terms *terms);
void core_put_group(struct core *core, const char *group, const struct core_limit *limits,
                    size_t limit_count);

/* False if the shape alone passes a limit of the user or their groups; `why_not` says which. */
bool core_within_limits(const struct core *core, uint32_t user, const struct shape *shape,
                        struct tg_error *why_not);

/* Jobs that have not ended. */
size_t core_user_jobs(const struct core *core, uint32_t user);
size_t core_group_jobs(const struct core *core, const char *group);

/* Usage */

struct core_meter {
    const char *resource;
    uint64_t held;
    uint64_t limit; /* the user's own */
    double total;   /* amount times seconds */
    double recent;  /* the same, decayed */
};

struct core_usage {
    double weight;
    double share; /* recent use of the resource that they used most, as a part of the cluster's */
    struct core_meter meters[CORE_MAX_RESOURCES];
    size_t meter_count;
};

/* In the order in which the core came to know them. */
size_t core_user_count(const struct core *core);
uint32_t core_user_id(const struct core *core, size_t index);

/* False for a user that the core does not know. */
bool core_usage(const struct core *core, double now, uint32_t user, struct core_usage *usage);

/* Takes a user who has given resources back since they were last taken. To keep usage over a
 * restart, store each one's meters, and restore them before any attempt: an open attempt counts on
 * from `at`. */
bool core_next_used(struct core *core, uint32_t *user);
void core_restore_meter(struct core *core, uint32_t user, const struct core_meter *meter,
                        double at);

/* Reserved nodes */

struct core_reservation {
    const char *group; /* or NULL, for `user` */
    uint32_t user;
    double until;
};

/* Nobody else's work starts on the node until then; what runs there goes on. NULL ends it. */
void core_reserve_node(struct core *core, uint32_t node,
                       const struct core_reservation *reservation);

/* Quarantine */

/* When the device's quarantine ends, or the node's own for a NULL device; 0 if it has none. */
double core_quarantined_until(const struct core *core, uint32_t node, const char *device);

/* Ends those of the node and its devices, and forgets their failures. */
void core_pardon_node(struct core *core, uint32_t node);
