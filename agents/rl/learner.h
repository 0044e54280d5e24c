/* learner.h - the one interface of the learning algorithms.
 *
 * A learner owns its environments and its policy, and improves the policy a little at a time. The
 * caller decides when to stop and what to report. The same plan gives the same policy, bit for
 * bit; a smaller budget stops the same run sooner. Neither holds for distributed/leader.h. */
#pragma once

#include "agents/rl/hyper.h"
#include "agents/rl/policy.h"
#include "agents/rl/score.h"

struct learner_plan {
    const struct env_type *env;
    uint64_t seed;
    uint64_t max_steps; /* at least 1 */
    struct hypers hypers;

    const char *device;  /* its type; NULL for the CPU */
    double device_share; /* 0 if it is not known */

    struct team *team; /* only for a synchronous learner: it and its fellows */
};

/* An implementation embeds this. The pointers last as long as the learner. */
struct learner {
    const struct learner_ops *ops;
    const struct policy *policy;
    const struct score *score;
    uint64_t steps_per_advance; /* at most the plan's max_steps */
    double cycles_per_update;   /* counted by an FPGA's core; 0 without one */

    bool has_goal; /* The caller may set a mean return to stand for the task's own; NAN for none. */
    double goal;
};

/* A type of device that a learner can use instead of the CPU. A run may move between them at a
 * checkpoint, so they must read each other's. */
struct learner_device {
    const char *type;  /* such as "gpu" */
    const char *shape; /* what a job asks for to get one */

    /* Refuses a complete plan that it cannot run, without touching a device. */
    int (*check)(const struct learner_plan *plan, struct tg_error *err);
    /* Here and in an advance, the code ENODEV says that the device is at fault. */
    struct learner *(*create)(const struct learner_plan *plan, struct tg_error *err);
};

/* How a learner goes on, once it has been made. */
struct learner_ops {
    /* Takes at most steps_per_advance steps in the environments, and learns whatever is due. */
    int (*advance)(struct learner *learner, struct tg_error *err);
    /* Saves all that later advances depend on, or loads it into a new learner of the same plan.
     * It is called between advances. */
    void (*checkpoint)(struct learner *learner, struct checkpoint *checkpoint);
    void (*destroy)(struct learner *learner);
};

/* An algorithm. */
struct learner_type {
    const char *name;

    /* Sets every hyper-parameter that the learner takes, and no other. */
    void (*set_defaults)(const struct env_spec *spec, struct hypers *hypers);

    /* Refuses a completed plan that the learner cannot follow. */
    int (*check)(const struct learner_plan *plan, struct tg_error *err);

    struct learner *(*create)(const struct learner_plan *plan, struct tg_error *err);

    /* Makes one of the plan's team; see distributed/lockstep.h. Rank 0's score and
     * steps_per_advance count the steps of them all. NULL if it only learns alone. */
    struct learner *(*create_synchronous)(const struct learner_plan *plan, struct tg_error *err);

    const struct learner_device *device; /* NULL if it runs only on the CPU */
};

/* Ignores letter case. The error lists the known names. */
const struct learner_type *learner_find(const char *name, struct tg_error *err);

/* Fills in the budget, if it is zero, and the hyper-parameters that are not set. Refuses one that
 * the learner does not take, and sizes past the limits. A plan goes through this before create().
 */
int learner_complete_plan(const struct learner_type *type, struct learner_plan *plan,
                          struct tg_error *err);

/* Refuses a complete plan that its device cannot run. */
int learner_check_device(const struct learner_type *type, const struct learner_plan *plan,
                         struct tg_error *err);

/* On the plan's device. */
struct learner *learner_create(const struct learner_type *type, const struct learner_plan *plan,
                               struct tg_error *err);

double learner_goal(const struct learner *learner);
bool learner_has_solved(const struct learner *learner);

/* True once the task is solved, or another advance would exceed the budget. */
bool learner_is_finished(const struct learner *learner, uint64_t max_steps);
