/* gang_rig.h - gangs for the rig and the ledger. Roles are written "1:gpu; 2..8:cpu|npu", with a
 * star after the count for one that is spread. */
#pragma once

#include "tests/unit/core/ledger.h"

#define GANG(rig, roles, ...) rig_gang(rig, NULL, roles, (struct core_job){__VA_ARGS__})

/* The ledger may be NULL. */
uint64_t rig_gang(struct rig *rig, struct ledger *ledger, const char *roles, struct core_job spec);

/* By the ledger's own records: a gang that has a member that runs, and is not being evicted, has
 * rank 0 and the least number of each role, running or done, each with its role's options and
 * spread. */
void ledger_check_gang(const struct ledger *ledger, const struct ledger_job *job);
