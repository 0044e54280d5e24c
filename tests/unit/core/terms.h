/* terms.h - the ledger's own account of limits, reserved nodes and usage. Users are 0 to 2, and
 * those above 0 may be in the one group. Zeroed, nothing is limited. */
#pragma once

#include "common/rng.h"
#include "tests/unit/core/rig.h"

enum {
    TERMS_USERS = 3,
    TERMS_GROUP = TERMS_USERS, /* its index among the accounts */
    TERMS_NODES = 8,
};

enum resource {
    RUNNING,
    CPU,
    MEMORY,
    GPU,
    RESOURCES,
};

struct amounts {
    uint64_t of[RESOURCES];
};

struct terms {
    struct amounts limits[TERMS_USERS + 1]; /* 0 for none */
    double extra_weights[TERMS_USERS];
    bool in_group[TERMS_USERS];
    struct core_reservation reservations[TERMS_NODES];
    struct core_usage stored[TERMS_USERS];
    char stored_names[TERMS_USERS][CORE_MAX_RESOURCES][SHAPE_TYPE_BYTES];
    double stored_at[TERMS_USERS];
};

struct ledger;

/* Changes one thing at random, and tells the core. */
void terms_disturb(struct terms *terms, struct rig *rig, struct tg_rng *rng);
void terms_lift_limits(struct terms *terms, struct core *core);

bool terms_admit(const struct terms *terms, uint32_t node, uint32_t user, double now);
bool terms_limit(const struct terms *terms, uint32_t user);

/* Whether one more attempt of the shape would pass a limit, beside the ledger's open ones. */
bool terms_forbid(struct ledger *ledger, uint32_t user, const struct shape *shape);

/* As a server does before each commit, and at its start. */
void terms_store_usage(struct terms *terms, struct rig *rig);
void terms_restore(const struct terms *terms, struct core *core, double now);
void terms_compare_usage(const struct rig *rig, const struct core *old);

/* Does to nodes what a restart does: only the reservations that have not ended stay. */
void terms_reopen_nodes(const struct terms *terms, struct core *core, double now);
