/* reloads.h - keeping the design that a device holds while queued jobs can use it.
 *
 * A node reports its design as a warm key; see CORE_DESIGN_KEY. A move uses that design if it is
 * the job's own, or one that its shape asks for as a label. Any other move on such a device is
 * taken to replace it. */
#pragma once

#include "daemon/core/view.h"

/* The warm key of the design that the choice would find loaded where it has room, or 0. */
uint64_t reloads_design_in_place(const struct outlook *outlook, size_t choice);

/* The policy has chosen `move` of the view. If that would replace a design which other jobs could
 * use now, the policy chooses again, without the moves that are not worth the reload. The first
 * choice stands if it would then rather wait, so no device idles for this. */
const struct policy_move *reloads_reconsider(struct view *view, const struct view_source *source,
                                             struct policy *policy, const struct policy_move *move);
