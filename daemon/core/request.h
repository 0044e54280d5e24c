/* request.h - a user and a list of options, shared by all the jobs that have the same.
 * It remembers where they fit, so that the question is asked once for all of them. */
#pragma once

#include "daemon/core/cast.h"
#include "daemon/core/place.h"

/* One option on one pool. */
struct choice {
    struct demand demand;
    uint32_t option;
    bool possible; /* a node that takes work could run it when empty */

    /* What was last found, and the cluster's version then. */
    bool has_room;
    bool has_open_room;
    uint64_t room_version;
    uint64_t open_room_version;

    uint32_t roomy_leaf; /* where it last had room, and so likely has again */
    bool was_blocked;
    uint64_t blocked_gains; /* the pool's, when that was last so */
};

struct request_key {
    uint32_t user;
    uint16_t option_count;
    uint16_t is_hopeless; /* sets apart the rough requests of those that no known node could run */
    uint64_t cast;        /* cast_hash() */
    struct shape options[];
};

struct request {
    struct request_key *key;
    size_t references;
    struct account *account; /* its user's, once a job has it */
    struct cast *cast; /* for gangs, whose choices are rank 0's. They have no rough request. */

    /* The same with its sizes rounded down, or itself. Jobs queue by this, so that a sweep over
     * mem= makes a few lanes and not one for each job. What fits exactly also fits roughly. */
    struct request *rough;
    /* Of a rough request: the same for CORE_ANY_USER, or itself for gangs. */
    struct request *common;
    struct lane *lane; /* of a rough request that has queued jobs */
    struct road *road; /* likewise, of a common one */

    /* In the order of the pools. Both only grow, so indices last. */
    TG_ARRAY(struct choice) choices;
    TG_ARRAY(struct cost_target) targets;
    size_t pools_seen;
    uint64_t layout_version;
    UT_hash_handle hh;
};

/* A zeroed table is empty, and it is empty again once every reference has been dropped. */
struct requests {
    struct request *table;
};

struct request *request_get(struct requests *requests, const struct cluster *cluster,
                            const struct core_job *job);
void request_drop(struct requests *requests, struct request *request);

/* Brings the choices up to date. Call it before reading them. */
void request_update(struct request *request, const struct cluster *cluster);

/* True if the choice fits what is free, setting aside holds and the ends of nodes. */
bool choice_has_room(struct choice *choice, const struct cluster *cluster);

/* Likewise beside all the holds. The choice must have room. */
bool choice_has_open_room(struct choice *choice, const struct cluster *cluster,
                          const struct holds *holds);

/* True if any of its choices has room. */
bool request_has_room(struct request *request, const struct cluster *cluster);
bool request_has_open_room(struct request *request, const struct cluster *cluster,
                           const struct holds *holds);

bool demand_is_known_to_fit(const struct demand *demand, const struct cluster *cluster);
