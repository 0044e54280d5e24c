/* shortcuts.h - checks of what the core and the cost model remember in order to save work. A fault
 * there breaks no rule that the ledger knows: it only leaves room idle, or a device untried. */
#pragma once

#include "tests/unit/core/rig.h"

/* A pass skips whole roads and lanes. None of them may have a job that could be placed. */
void shortcuts_check_lanes(struct rig *rig);

/* For a rig that learns, once every attempt has ended. */
void shortcuts_check_nothing_is_under_way(const struct rig *rig);
