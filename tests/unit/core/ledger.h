/* ledger.h - what a server would store: written only from verdicts and decisions, each of which it
 * first checks against what it already has. A new core can be restored from it. */
#pragma once

#include "common/arena.h"
#include "common/array.h"
#include "tests/unit/core/terms.h"

enum {
    LEDGER_TASKS = 12,
};

struct ledger_task {
    enum core_state state;
    uint64_t attempt; /* while it runs */
    bool has_retry;
    struct core_retry retry;
};

struct ledger_job {
    struct core_job spec;
    struct ledger_task tasks[LEDGER_TASKS];
    enum core_state state; /* CORE_QUEUED until it ends */
};

struct ledger {
    TG_ARRAY(struct ledger_job) jobs; /* by id, from 1 */
    TG_ARRAY(struct core_attempt) open;
    TG_ARRAY(struct cost_record) records;
    struct terms terms;
    uint64_t last_attempt;
    struct tg_arena arena;
};

void ledger_fini(struct ledger *ledger);
struct ledger_job *ledger_job(struct ledger *ledger, uint64_t id);

/* The core's status of the node, but with what is booked summed from the ledger's attempts. */
void ledger_node_status(const struct ledger *ledger, struct rig *rig, uint32_t node,
                        struct core_node_status *status);

/* Both pass the event on to the core. */
void ledger_submit(struct ledger *ledger, struct rig *rig, const char *options,
                   struct core_job spec);
void ledger_report(struct ledger *ledger, struct rig *rig, const struct core_attempt *attempt,
                   uint32_t task, enum core_outcome outcome);

/* Queues the job's failed tasks again, as a server would. */
void ledger_retry(struct ledger *ledger, struct rig *rig, struct ledger_job *job);

/* Takes the core's decisions, and checks that both agree on every task. */
void ledger_take_decisions(struct ledger *ledger, struct rig *rig);

/* Replaces the rig's core and cost model with ones that are rebuilt from the ledger. */
void ledger_restore(struct ledger *ledger, struct rig *rig);
