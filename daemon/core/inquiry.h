/* inquiry.h - which reason a job has for waiting, on each of its choices. */
#pragma once

#include "daemon/core/inspect.h"
#include "daemon/core/outlook.h"

/* A job's reason is the first that one of its choices has. */
enum reason {
    REASON_PREEMPTING,
    REASON_POLICY,
    REASON_DEADLINE,
    REASON_HEADROOM,
    REASON_ENERGY,
    REASON_SETUP,
    REASON_PRIORITY,
    REASON_FAIR_SHARE,
    REASON_RESERVED,
    REASON_PROMISED,
    REASON_RESOURCES,
    REASON_LIMIT,
    REASON_QUARANTINE,
    REASON_NODE_RESERVED,
    REASON_UNAVAILABLE,
    REASON_NEVER_FITS,
    REASON_HELD,
    REASON_DEPENDENCY,
    REASON_ARRAY_LIMIT,
    REASON_RETRY_BACKOFF,
    REASON_GANG_RESTART,
    REASON_ELASTIC,
    REASON_NONE,
};

struct inquiry {
    struct core *core;
    struct job *job;
    struct estimates *estimates;
    struct outlook outlook;
    bool is_hasty; /* as for a search */
};

/* When the first quarantine or reservation ends that keeps the choice from a node. */
struct closure {
    enum reason reason;
    double until;
};

/* NULL for REASON_NONE. */
const char *reason_word(enum reason reason);
const char *reason_sentence(enum reason reason);

/* False if there is no such job, or it has ended. Otherwise, free its estimates afterwards. */
bool inquiry_open(struct inquiry *inquiry, struct core *core, uint64_t id, double now);

static inline const struct demand *inquiry_demand(const struct inquiry *inquiry, size_t choice)
{
    return &inquiry->job->request->choices.items[choice].demand;
}

enum reason inquiry_reason(const struct inquiry *inquiry, size_t choice);
struct closure inquiry_closure(const struct inquiry *inquiry, size_t choice);

/* Over all its choices. */
struct core_glance inquiry_glance(const struct inquiry *inquiry);
