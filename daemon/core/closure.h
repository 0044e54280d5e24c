/* closure.h - for a job that no node in service could run: whether a reservation or a quarantine is
 * all that is in its way. */
#pragma once

#include "daemon/core/place.h"

/* Each returns when the first such ends, or INFINITY if ending them would not let the demand fit.
 */
double closure_by_reservation(const struct cluster *cluster, struct search search);
double closure_by_quarantine(const struct cluster *cluster, struct search search);
