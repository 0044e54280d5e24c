/* inspect.h - questions to the core. None changes what it will decide.
 * Pointers in the answers are borrowed, and last until the next event or pass. Unknown is NAN. */
#pragma once

#include "common/array.h"
#include "daemon/core/core.h"

/* Nodes */

struct core_node_status {
    const struct core_node *node; /* as last put, with today's health, without the warm keys */
    bool connected;
    bool lost;
    double heard_at;
    uint32_t booked_cpu_milli;
    uint64_t booked_memory_bytes;
    uint32_t booked_device_milli[CORE_MAX_DEVICES]; /* in the order of node->devices */
    size_t attempt_count;
};

/* Nodes are listed in the order in which they were added, except that a removed one leaves a gap,
 * with the id CORE_NO_NODE, which a later one fills. */
size_t core_node_count(const struct core *core);
uint32_t core_node_id(const struct core *core, size_t index);
bool core_node_status(const struct core *core, uint32_t node, struct core_node_status *status);

/* True if some known node, with or without a link, could run the shape for this user when empty.
 * Otherwise `why_not` says what is missing, for the user. */
bool core_could_fit(struct core *core, uint32_t user, const struct shape *shape,
                    struct tg_error *why_not);

/* Attempts */

struct core_open_attempt {
    const struct core_attempt *attempt;
    const struct core_range *remaining; /* its tasks that have no result and are still wanted */
    size_t remaining_count;
};

bool core_find_attempt(const struct core *core, uint64_t attempt, struct core_open_attempt *found);

/* Until it should end. NAN if that would rest on neither history nor progress. */
double core_time_left(const struct core *core, double now, uint64_t attempt);

/* Oldest first. The caller frees the array, and may report events while it walks it: an element
 * lasts until an event about that attempt or its job. */
struct core_open_attempt *core_node_attempts(const struct core *core, uint32_t node, size_t *count);
struct core_open_attempt *core_job_attempts(const struct core *core, uint64_t job, size_t *count);

/* Jobs. These return false for a job that has ended or never was.
 *
 * The reasons for waiting:
 *   held           it has not been released
 *   dependency     a job that it comes after has not ended
 *   array_limit    as many of its tasks run as it allows
 *   retry_backoff  it failed a moment ago
 *   gang_restart   the members of a gang's last run are still stopping
 *   elastic        the gang runs, and these members would be above their role's least number
 *   never_fits     no known node could run it
 *   unavailable    those that could are disconnected, draining, unhealthy or about to end
 *   quarantine     one that could is in quarantine, or its devices are
 *   node_reserved  one that could is reserved for somebody else
 *   limit          it would pass a limit of its user or their groups
 *   resources      they are busy
 *   preempting     the work in its way is being evicted
 *   deadline       there is room, but it would be late there
 *   headroom       there is room, but it is kept for jobs whose deadlines are near
 *   energy         there is room, but it is worth waiting for a device that takes less energy
 *   setup          there is room, but it should end sooner where its files or model are already
 *   promised       there is room, but it is kept for a job that is moving in
 *   reserved       there is room, but it is held for a job that has waited too long
 *   fair_share     there is room, but it is held for a user who is behind their share
 *   priority       a job of higher priority wants the same devices
 *   policy         there is room, but it is expected to end sooner elsewhere, or it is not its turn
 */

size_t core_job_count(const struct core *core); /* those that have not ended */

typedef TG_ARRAY(uint64_t) core_job_ids;

/* Those that run a task, in rising order. The caller frees the array. */
core_job_ids core_running_jobs(const struct core *core);

/* Tasks by state; all those of an open attempt count as running. */
bool core_job_tasks(const struct core *core, uint64_t job, uint32_t counts[CORE_STATES]);

/* Of a gang's running members. False for any other job. */
struct core_gang {
    uint32_t running[CORE_MAX_OPTIONS]; /* by role */
    double threads;                     /* the CPUs of those that have no device */
    double multiprocessors;             /* of their GPUs; 0 if that is unknown */
};
bool core_find_gang(const struct core *core, uint64_t job, struct core_gang *gang);

/* True if one of its attempts is on a node where room is held for another job. */
bool core_runs_in_held_room(const struct core *core, uint64_t job);

struct core_glance {
    const char *reason; /* NULL if no task waits */
    double predicted_s; /* per task, where it is fastest; NAN if that rests on no history */
};

/* Cheap enough for every row of a listing. */
bool core_glance(struct core *core, double now, uint64_t job, struct core_glance *glance);

enum {
    CORE_WHY_OPTIONS = 32,
    CORE_WHY_JOBS = 8,
};

/* One option on one class of device, or an option that matches no class. */
struct core_why_option {
    uint32_t option;
    const char *type;  /* "cpu", or a device type */
    const char *model; /* NULL if it matches no class */
    bool simulated;
    const char *reason; /* NULL if no task waits */
    char detail[256];   /* the same as a sentence; it may quote users' text */
    double predicted_s; /* NAN if it rests on no history */
    struct cost_estimate estimate;
    double expected_start;
    uint64_t in_the_way[CORE_WHY_JOBS]; /* some of the jobs */
    size_t in_the_way_count;
};

struct core_why {
    const char *reason; /* NULL if no task waits */
    double predicted_s;
    double expected_start;
    bool overdue;                    /* it has waited past the bound */
    size_t users_ahead;              /* who wait too, and go first by fair share */
    uint32_t reserved_node;          /* held for it, or CORE_NO_NODE */
    uint64_t parents[CORE_WHY_JOBS]; /* some of those that it waits for */
    size_t parent_count;
    struct core_why_option options[CORE_WHY_OPTIONS];
    size_t option_count;
};

bool core_why(struct core *core, double now, uint64_t job, struct core_why *why);

enum {
    CORE_LINEUP_JOBS = 1024
};

struct core_in_line {
    uint64_t job;
    double expected_start;
};

/* The first jobs that wait only for room or their turn, in the order in which they are expected to
 * get it. The caller frees the array. */
struct core_in_line *core_lineup(struct core *core, double now, size_t *count);

/* When a new job would end if nothing else were queued, going by the work that runs; and the same
 * by the 90th percentile. NAN without history. */
double core_earliest_end(struct core *core, double now, uint64_t job, double *p90_end);

/* How the job's options stood when an attempt was started. Their reason is "policy" if they had
 * room, and their expected start counts running work only. */
struct core_grounds {
    bool overdue;
    size_t option_count;
    struct core_why_option options[]; /* the one that was taken first */
};

/* NULL unless the attempt is open, and was started by this core with `explains_starts`. */
const struct core_grounds *core_why_started(const struct core *core, uint64_t attempt);

/* Recounts everything and checks the invariants. Slow: for tests. */
int core_check(const struct core *core, struct tg_error *err);
