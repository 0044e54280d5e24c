/* policy.h - the dispatch policy: which job starts next, and on which class of device.
 *
 * The scheduler shows a policy the head of the queue and the state of each class. The policy
 * returns one legal move, or waits; after a move it is asked again, with a new view. It cannot do
 * harm: capacity, priority and the bound on waiting decide what is legal, and waiting is overruled
 * when nothing runs. A view, and all that it points to, lasts for one call. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/error.h"
#include "policies/cost.h"

/* Capacity that running work is expected to give back. */
struct policy_release {
    double at;
    uint32_t milli;
    uint32_t tag; /* the scheduler's own */
};

/* All the devices of one type and model, or all the CPUs of one model, that can take work.
 * A class keeps its index from view to view; they are in the order in which nodes brought them. */
struct policy_class {
    const char *type; /* "cpu", or a device type */
    const char *model;
    double speed; /* nominal */
    uint64_t total_milli;
    uint64_t free_milli;
    const struct policy_release *releases; /* earliest first */
    size_t release_count;
};

/* One way to run a job. */
struct policy_move {
    const struct cost_estimate *estimate; /* finite */
    uint32_t class_index;
    uint32_t milli;     /* of that class, for one task */
    bool legal;         /* it may start now; the others are there to plan with */
    bool fits_anywhere; /* any `milli` of the class would do, wherever they lie */
};

struct policy_job {
    uint64_t id;
    uint32_t user;
    uint32_t tasks; /* ready to run */
    const struct signature *signature;
    double submitted_at;
    double waiting_since;
    double deadline_at;              /* INFINITY for none */
    double time_limit_s;             /* INFINITY for none */
    double best_s;                   /* the least order_s of its moves */
    const struct policy_move *moves; /* a stretch of the view's, in the order of the classes */
    size_t move_count;               /* at least one */
};

struct policy_view {
    double now;
    double wait_bound_s;
    const struct policy_class *classes;
    size_t class_count;

    /* In the policy's order: the first `window` jobs, whether they can start or not, and then those
     * that can, up to `window` of these. At least one has a legal move. */
    const struct policy_job *jobs;
    size_t job_count;
    const struct policy_move *moves;
    size_t move_count;

    size_t queued_jobs;    /* of the whole queue */
    uint64_t queued_milli; /* its tasks times the devices, or else CPUs, of their first option */
};

enum policy_order {
    POLICY_BY_ARRIVAL,
    POLICY_BY_TIME, /* best_s times tasks */
    POLICY_BY_AREA, /* that, times the devices or CPUs of the best move */
};

/* An implementation embeds this. */
struct policy {
    const char *name;
    enum policy_order order;
    uint32_t window;
    bool starves_nobody; /* it keeps the oldest job's place by itself, so the guard stands aside */

    /* Returns a legal move of the view, or NULL to wait. */
    const struct policy_move *(*choose)(struct policy *policy, const struct policy_view *view);

    /* Tells of a job that joins the queue for the first time; no move is legal. May be NULL. */
    void (*arrived)(struct policy *policy, const struct policy_job *job, double now);

    void (*destroy)(struct policy *policy);
};

/* Takes a name from the table in policy.c, or the path of a policy file (rl/file.h), whose policy
 * is named "rl". The error for another name lists the table's, and the one for a damaged file gives
 * the cause. */
struct policy *policy_create(const char *name_or_path, struct tg_error *err);

/* True for the table's names, in any case; they come before files. */
bool policy_is_built_in(const char *name);

void policy_destroy(struct policy *policy); /* Accepts NULL. */
