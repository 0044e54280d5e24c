/* seating.h - finding room for all the members of a gang at once, on paper. It books nothing.
 *
 * The search's demand is that of rank 0, which it ties to one option and one pool. The members of
 * a role share an option, but may lie in several pools. Packing is greedy, tried with each role
 * going first, so it may miss an arrangement that only an exhaustive search would find. */
#pragma once

#include "daemon/core/cast.h"
#include "daemon/core/forecast.h"

/* Where one member goes. */
struct berth {
    uint32_t role;
    struct demand demand; /* one member's */
    struct node *node;
    struct core_share share;
};

struct berths {
    struct berth *items;
    size_t count;
    size_t capacity;
};

struct seating {
    const struct cluster *cluster;
    const struct cast *cast;
    struct search search;
    double at;            /* for a forecast: work that ends later than this stays. Otherwise NAN. */
    bool is_generous;     /* a device takes its unstated share of the node ahead of later members */
    struct berths berths; /* the first of role 0 is rank 0's */
    struct usage **usages; /* by the nodes' indices */
};

/* What feeds a gang's GPUs: its members without a device are taken to be actors. */
struct balance {
    double threads;
    double multiprocessors; /* 0 if there is no GPU, or if that is unknown */
};

void seating_init(struct seating *seating, const struct cluster *cluster,
                  const struct search *search);
void seating_fini(struct seating *seating);
void berths_fini(struct berths *berths);

/* Seats each role's least number, and as many more actors as the cast's `cpus_per_sm` asks for. */
bool seating_find(struct seating *seating);

/* Seats the members just as an earlier seating did. */
bool seating_repeat(struct seating *seating, const struct berths *berths);

/* For a gang that runs: tells of a member that is booked already, and seats one more. */
void seating_note(struct seating *seating, uint32_t role, const struct node *node);
bool seating_add(struct seating *seating, uint32_t role, uint32_t option);

/* Gives devices what is left of their unstated shares. Call it last. */
void seating_finish(struct seating *seating);

bool seating_exists(const struct cluster *cluster, const struct search *search);

/* The node is the one that is ready last. `berths` may be NULL, and must otherwise be empty. */
struct forecast seating_forecast(const struct cluster *cluster, const struct search *search,
                                 double now, struct berths *berths);

void balance_add(struct balance *balance, const struct core_share *share);
struct balance seating_balance(const struct seating *seating);

/* Of a shape without a device. */
static inline double shape_threads(const struct shape *shape)
{
    return shape->cpu_milli ? (double)shape->cpu_milli / SHAPE_WHOLE : 1;
}

static inline bool balance_reaches(struct balance balance, double cpus_per_sm)
{
    return balance.threads >= cpus_per_sm * balance.multiprocessors;
}

/* usage.c: what a seating has taken of one node. */

void usage_clear(struct seating *seating);
void usage_add(struct seating *seating, const struct berth *berth);
bool usage_has_member(const struct seating *seating, const struct node *node);

/* Adds a berth, if the node has room for it. */
bool usage_seat(struct seating *seating, uint32_t role, const struct demand *demand,
                struct node *node);
