/* place.h - finding nodes for a demand, and choosing what to take on them.
 * Nodes fill in the order in which they joined, which leaves the later ones whole for big jobs,
 * unless the cluster packs its devices (pack.h). */
#pragma once

#include "daemon/core/demand.h"

/* Room kept for a job that has waited too long. Others get only what is free beyond it. */
struct hold {
    uint64_t job;
    size_t choice; /* of the job's request */
    struct shape shape;
    struct demand demand; /* its shape is the one above */
    struct node *node;    /* NULL if the job spans nodes: then the whole pool is held */
    double until;         /* work that is sure to have ended by then may use the room */
    uint64_t spare_milli; /* of a held pool, that others may still take */
    bool is_for_share;    /* the job is not overdue, but its user is behind their share */
    bool can_evict; /* Work that takes checkpoints is let in, and evicted when the job could start.
                     */
    uint64_t first_attempt; /* the id of the first that could be let in */
};

/* Oldest first, but those for fair share after the others. Whoever changes them raises the
 * cluster's version. */
struct holds {
    struct hold **items;
    size_t count;
    size_t capacity;
    bool trust_estimates;
};

struct search {
    const struct demand *demand;
    enum horizon horizon;
    const struct node *avoid; /* may be NULL */
    double expected_end;      /* nodes that end before this are passed over */
    bool length_is_unknown;   /* so `expected_end` is only the start of its last task */
    double latest_end;        /* holds that last until then or longer do not bind */
    struct hold *const *holds;
    size_t hold_count;

    /* A gang's members are seated within these limits, if this is not NULL. */
    const struct account *payer;
    uint64_t job;
    bool ignores_reservations;
    bool is_hasty;         /* a forecast looks at fewer nodes of a large pool */
    bool counts_on_others; /* a forecast takes the payer's own work never to end */
};

/* What one attempt takes. A zeroed placement is empty. */
struct placement {
    TG_ARRAY(struct core_share) shares;
};

/* How many of the demand's parts the node can take. */
uint32_t place_parts_on(const struct search *search, const struct node *node);

/* What the search may use of a node; nothing if it is not in the demand's pool. */
struct room place_room_on(const struct search *search, const struct node *node);

/* Adds to a share of devices the CPUs and memory that come with them, as far as `room` goes. */
void place_grant_unstated(struct core_share *share, const struct demand *demand,
                          const struct node *node, const struct room *room);

/* For a gang's demand it answers for all the members, which only seating.h can place. */
bool place_exists(const struct cluster *cluster, const struct search *search);

/* True if there is one on nodes that hold the key. */
bool place_is_warm(const struct cluster *cluster, const struct search *search, uint64_t warm);

/* A place must exist. Nodes that hold the warm key, if it is not 0, come first. Books nothing. */
void place(const struct cluster *cluster, const struct search *search, uint64_t warm,
           struct placement *placement);

/* Copies the share, with its device names replaced by the node's own. */
void placement_add(struct placement *placement, struct node *node, const struct core_share *share);
void placement_fini(struct placement *placement);
