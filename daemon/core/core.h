/* core.h - the scheduler: events in, decisions out. It has no I/O, clock or threads.
 *
 *     report what happened          core_submit(), core_task_ended(), core_node_link()...
 *     core_schedule()               nothing starts, and no timer fires, outside this call
 *     core_next_decision()          until it returns false; store them, then act on them
 *     sleep until an event or core_next_wake()
 *
 * `now` is in seconds and never runs backwards. The core copies what it keeps. Events about a job,
 * attempt or node that it does not know are ignored, so repeats are harmless. It forgets a job
 * once the job has ended and its attempts have closed.
 *
 * Invariants:
 * 1. A task is waiting, or belongs to one current attempt, or has ended. It ends once.
 * 2. An attempt's resources are booked from its start until core_attempt_ended().
 * 3. Nothing is placed beyond a node's capacity, on a node without a link or on a sick device.
 *
 * inspect.h reads the state, and restore.h rebuilds it. docs/scheduling.md gives the rules. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/error.h"
#include "policies/cost.h"
#include "policies/policy.h"
#include "policies/shape.h"
#include "policies/signature.h"

enum {
    CORE_MAX_TASKS = 10 * 1000 * 1000,
    CORE_MAX_OPTIONS = 16,
    CORE_MAX_DEVICES = 256, /* on one node */
    CORE_REASON_BYTES = 32,
};

#define CORE_NO_NODE UINT32_MAX
#define CORE_ANY_USER UINT32_MAX /* the core's own; no job may have it */

/* A warm key that starts with this names input files. Nodes do not report those: the core takes a
 * node to have the last few that it was sent. */
#define CORE_FILES_KEY "files:"

/* One that starts with this names the design in a node's FPGA, of which it holds one at a time. A
 * job needs it if it has the same key, or asks for a label that is the rest of it. */
#define CORE_DESIGN_KEY "design:"

struct core;

/* How a node is chosen for a job that wants devices. */
enum core_placement {
    CORE_PLACE_IN_ORDER, /* the first with room, in the order in which they joined */
    CORE_PLACE_BEST_FIT, /* the one that is left with least; a baseline, which visits every node */
    CORE_PLACE_PACKED,   /* the one where it strands least of what recent jobs could have used */
};

struct core_config {
    struct cost_model *cost; /* both borrowed; the core shows `cost` each record that it makes */
    struct policy *policy;
    uint64_t first_attempt_id;
    double node_timeout_s; /* of silence; may be INFINITY */
    double wait_bound_s;   /* a job that has waited this long gets a reservation; may be INFINITY */
    double backoff_s;      /* before the first retry; it doubles with each failure */
    double max_backoff_s;
    double move_cost_s;       /* of checkpointing and resuming, until that has been measured */
    double share_half_life_s; /* of the usage that fair share goes by; 0 switches that off */
    double share_tolerance;   /* users whose usage is within this part of the least are level */
    double quarantine_s;      /* the first; each that follows is twice as long. 0 for none */
    bool guards_every_policy; /* even those that would keep the oldest job's place themselves */
    double energy_weight;     /* from 0, for time alone, to 1, for energy alone */
    double deadline_headroom; /* the share of the fastest classes that is kept free for deadlines */
    enum core_placement placement;
    uint32_t refresh_jobs;      /* queued jobs estimated afresh each time the cost model learns */
    bool backfill_on_estimates; /* a reservation trusts estimates, not only time limits */
    bool is_live; /* passes are short, and the policy sees fewer jobs while they fall behind */
    bool explains_starts; /* each attempt keeps its grounds, for core_why_started() */
};

/* Everything but `cost` and `policy`. */
struct core_config core_default_config(void);

struct core *core_create(const struct core_config *config);
void core_destroy(struct core *core); /* Accepts NULL. */

/* Sorts the whole queue again. The old policy may be destroyed afterwards. */
void core_set_policy(struct core *core, double now, struct policy *policy);

/* Nodes */

struct core_device {
    const char *name; /* unique on its node */
    const char *type;
    const char *model;        /* may be NULL */
    uint32_t capacity_milli;  /* 0 means 1000 */
    uint32_t foreign_milli;   /* of that, what others are using outside the queue */
    uint64_t memory_bytes;    /* 0 if unknown */
    double speed;             /* nominal, relative to other models; 0 means 1 */
    double watts;             /* 0 if unknown */
    uint32_t multiprocessors; /* of a GPU; 0 if unknown */
    bool unhealthy;
    bool simulated;
};

struct core_node {
    uint32_t id;
    const char *name;
    const char *cpu_model; /* may be NULL */
    double cpu_speed;      /* as for a device */
    double cpu_watts;      /* of one CPU at work; 0 if unknown */
    uint32_t cpu_milli;
    uint64_t memory_bytes;
    const char *const *labels;
    size_t label_count;
    const struct core_device *devices;
    size_t device_count;
    const char *const *warm_keys;
    size_t warm_key_count;
    double ends_at;            /* 0 for never */
    double unknown_work_until; /* starts work with neither history nor limit; 0 for ever */
    bool draining;             /* takes no new work */
    bool keeps_work;           /* though draining, it does not give up the work that could move */
    bool has_only_user;
    uint32_t only_user; /* runs this user's jobs and no others */
};

/* Adds a node, without a link, or updates one. Devices are matched by name; what is booked stays
 * booked, even on a device that has gone. On failure nothing has changed. */
int core_put_node(struct core *core, double now, const struct core_node *node,
                  struct tg_error *err);

/* Forgets the node. Returns false, changing nothing, if it has an open attempt. */
bool core_remove_node(struct core *core, uint32_t node);

/* A link that comes up counts as being heard, and ends being lost. Being lost takes the link down,
 * and only this call brings it back. */
void core_node_link(struct core *core, double now, uint32_t node, bool up);
void core_node_heard(struct core *core, double now, uint32_t node);
void core_node_warm(struct core *core, uint32_t node, const char *const *keys, size_t count);
void core_device_health(struct core *core, uint32_t node, const char *device, bool healthy);

/* A reading of a device's power. Those taken while it has work replace what was declared. */
void core_device_power(struct core *core, uint32_t node, const char *device, double watts);

/* Says that the caller was not listening until now, so that no silence before now counts. */
void core_resume(struct core *core, double now);

/* Jobs */

enum core_state {
    CORE_QUEUED,
    CORE_RUNNING,
    CORE_DONE,
    CORE_FAILED,
    CORE_CANCELLED,
    CORE_STATES,
};

const char *core_state_name(enum core_state state);

/* Tasks, by their ordinals. */
struct core_range {
    uint32_t first;
    uint32_t count;
};

/* Members of a gang that are alike. Roles take the job's tasks, and its options, in order. */
struct core_role {
    uint32_t least;
    uint32_t most;
    uint32_t option_count;
    bool spread; /* no two of them share a node */
};

struct core_job {
    uint64_t id;
    uint32_t user;
    int32_t priority;        /* higher first, among this user's jobs */
    bool priority_is_global; /* among everybody's: for administrators */
    const struct shape *options;
    size_t option_count;
    uint32_t task_count;
    uint32_t most_running; /* attempts at once; 0 for any number */
    uint32_t retries;
    bool no_rerun;
    bool repeatable;  /* a task may be run twice on purpose, so that a slow slot delays nothing */
    bool checkpoints; /* it can be evicted, and resumes from what it saved */
    bool held;        /* as after core_hold_job() */
    double time_limit_s;   /* of one task; 0 for none. Agents enforce it. */
    double deadline_at;    /* 0 for none */
    const uint64_t *after; /* ids that the core does not know count as done */
    size_t after_count;
    struct signature signature;
    double size;          /* work per task; 0 if unknown */
    const char *warm_key; /* may be NULL; see also CORE_FILES_KEY */
    double range_s;       /* the wanted length of an attempt; 0 for one task at a time */
    double submitted_at;

    const struct core_role *roles; /* with any, it is a gang; see gang.h */
    size_t role_count;
    double cpus_per_sm; /* the least that its actors must have, or 0 */
};

/* Fails, changing nothing, for an id in use or a count out of range. A job that no node can run
 * is accepted, and waits for one. */
int core_submit(struct core *core, double now, const struct core_job *job, struct tg_error *err);

/* Both return false if there was nothing left to cancel. */
bool core_cancel_job(struct core *core, double now, uint64_t job);
bool core_cancel_task(struct core *core, double now, uint64_t job, uint32_t task);

/* A held job starts no attempt; those that are open go on. Its wait counts from its release.
 * Returns false if nothing changed. */
bool core_hold_job(struct core *core, double now, uint64_t job, bool held);

struct core_update {
    int32_t priority;
    bool priority_is_global;
    double time_limit_s;
};

/* Replaces all three. Returns false if the job has ended. */
bool core_update_job(struct core *core, double now, uint64_t job, const struct core_update *update);

/* Not for a gang. Queues tasks that have failed, with their retries unspent. Each must have failed,
 * and be in the range of no open attempt unless that is superseded. Returns false if the core has
 * forgotten the job: restore it and its ended tasks (restore.h), and call this again. */
bool core_retry_tasks(struct core *core, double now, uint64_t job, const struct core_range *ranges,
                      size_t count);

/* Attempts */

/* What an attempt holds on one node. */
struct core_share {
    uint32_t node;
    uint32_t cpu_milli;    /* if unstated, a device job gets what is free of its share: maybe 0 */
    uint64_t memory_bytes; /* likewise; a hard limit only if the option states it */
    uint32_t device_milli; /* of each device */
    uint32_t device_count;
    const char *const *devices; /* their names */
};

/* Why an attempt was asked to give way. docs/preemption.md lists the reasons. */
struct core_eviction {
    char reason[CORE_REASON_BYTES]; /* empty if it was not */
    uint64_t for_job;               /* its own job, unless it makes room for another */
    double at;
};

struct core_attempt {
    uint64_t id;
    uint64_t job;
    struct core_range range;
    uint32_t option;                 /* an index into the job's */
    const struct core_share *shares; /* one, unless the option may span nodes */
    size_t share_count;
    const char *type; /* "cpu", or the devices' type */
    const char *model;
    bool simulated;
    double started_at;
    double predicted_s; /* per task; NAN if it rests on no history */
    struct cost_estimate estimate;
    double hand_back_s; /* after this long, start no further task of the range; 0 for one task */
    bool stopping;      /* it has been asked to stop */
    bool outrun;        /* another run of its tasks ended first; implies stopping */
    bool superseded;    /* its node was lost, and its tasks went elsewhere; implies stopping */

    struct core_eviction eviction; /* Its tasks stay its own until they are reported. */
    double resumes_after_s; /* how long its task had run by the checkpoint that it starts from */
    double saved_s;         /* of its own running, what its latest checkpoint holds */
};

enum core_outcome {
    CORE_TASK_SUCCEEDED,
    CORE_TASK_FAILED,       /* spends a retry */
    CORE_TASK_TIMED_OUT,    /* fails for good */
    CORE_TASK_DEVICE_FAULT, /* these two spend no retry, but a task survives only one of them */
    CORE_TASK_LOST,
    CORE_TASK_EVICTED, /* spends nothing; from an attempt that was not evicted, it is a loss */
};

struct core_result {
    uint64_t attempt;
    uint32_t task;
    enum core_outcome outcome;
    const char *reason; /* a word of the caller's; may be NULL */
    double run_s;
    bool spares_node; /* it says nothing about the health of the node or its devices */
};

enum core_verdict {
    CORE_IGNORED, /* a repeat, or too late */
    CORE_FINAL,   /* the task is done if it succeeded, and has failed otherwise */
    CORE_RETRIED, /* a CORE_RETRY_TASK decision says more */
};

enum core_verdict core_task_ended(struct core *core, double now, const struct core_result *result);

/* A checkpoint of the task is safe, and holds the attempt's first `run_s` seconds. False if it does
 * not count, since the task is not the attempt's any more or its job takes no checkpoints. */
bool core_task_saved(struct core *core, uint64_t attempt, uint32_t task, double run_s);

/* The attempt's task says that this share of its work is done, which revises its expected end. */
void core_task_progressed(struct core *core, double now, uint64_t attempt, double share,
                          bool may_end_early);

struct core_attempt_end {
    uint64_t attempt;
    double staging_s;
    double load_s;
    double energy_j; /* measured; with 0 or NAN it is worked out from declared power, if any */
    bool lost;       /* it vanished, so its unreported tasks may have run */
};

/* Frees the resources and puts unreported tasks back. False if the attempt was not open. */
bool core_attempt_ended(struct core *core, double now, const struct core_attempt_end *end);

/* Learns from a record. The core does this with its own; restoring does it with stored ones. */
void core_learn(struct core *core, const struct cost_record *record);

/* Decisions */

/* The running that a task's latest checkpoint holds. */
struct core_saved {
    double ran_s;     /* on whatever devices; this counts against its time limit */
    double work_s;    /* what that would have taken on one of them */
    uint64_t work_on; /* which one */
};

struct core_retry {
    uint32_t task;
    uint32_t failures;
    uint32_t losses;
    uint32_t avoid_node;
    uint64_t avoid_pool; /* the key of the device that failed under it, or 0; need not be stored */
    uint64_t attempt;    /* the one that it last went wrong in; restoring needs it */
    double not_before;
    uint32_t evictions;
    struct core_saved saved;
};

enum core_decision_kind {
    CORE_START_ATTEMPT,      /* attempt */
    CORE_STOP_ATTEMPT,       /* attempt */
    CORE_STOP_TASK,          /* attempt, tasks: kill or skip this one and go on with the rest */
    CORE_EVICT_ATTEMPT,      /* attempt: have its task save its work and stop, and start no other */
    CORE_TASKS_ENDED,        /* tasks, state, reason: they ended without a result of their own */
    CORE_RETRY_TASK,         /* retry, reason */
    CORE_ATTEMPT_SUPERSEDED, /* attempt; stop it when its node is back */
    CORE_ATTEMPT_CLOSED,     /* attempt, record */
    CORE_JOB_ENDED,          /* state, reason: that of the first task to end in that state */
    CORE_NODE_LOST,          /* node */
    CORE_QUARANTINED,        /* node, device */
};

/* The core's own reasons are "cancelled", "dependency_failed" and "node_lost"; and for the members
 * of gangs "gang_broken", "gave_way" and "not_needed". */
struct core_decision {
    enum core_decision_kind kind;
    uint32_t node;      /* the one that was lost, or the attempt's first */
    uint64_t job;       /* for all but those about a node */
    const char *device; /* its name; NULL for the whole node */
    const struct core_attempt *attempt;
    const struct cost_record *record;
    struct core_range tasks;
    struct core_retry retry;
    enum core_state state;
    char reason[CORE_REASON_BYTES];
};

/* Fires the timers that are due and starts what should start. A pass does bounded work; if more is
 * left, core_next_wake() is `now`. */
void core_schedule(struct core *core, double now);

/* Takes the oldest decision. What it points to lasts until a call of this returns false. */
bool core_next_decision(struct core *core, struct core_decision *decision);

/* When core_schedule() should next run if no event comes first; INFINITY for never. */
double core_next_wake(const struct core *core);
