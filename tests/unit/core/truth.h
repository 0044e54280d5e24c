/* truth.h - checks the reason that the core gives for each job that waits, by the ledger's own
 * records and a plain search of the nodes. */
#pragma once

#include "tests/unit/core/ledger.h"

/* The core must have come to rest. */
void truth_check(struct ledger *ledger, struct rig *rig);
