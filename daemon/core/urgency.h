/* urgency.h - how near a job's deadline is. A job is urgent once its time to spare, by the 90th
 * percentile of its run time, is less than it may have to wait for room. One that can no longer be
 * in time is like any other. */
#pragma once

#include "daemon/core/attempt.h"
#include "daemon/core/outlook.h"

/* How many of its tasks must run one after another on the choice. */
double urgency_waves(const struct job *job, size_t choice);

/* If it started there now. Work whose like has never run is given the benefit of the doubt. */
bool urgency_could_be_in_time(const struct outlook *outlook, size_t choice);

double urgency_latest_start(const struct outlook *outlook, size_t choice);

/* When the job becomes urgent; INFINITY if it has no deadline, or cannot be in time there. */
double urgency_begins_at(const struct outlook *outlook, size_t choice);

/* False if the attempt, which has been assessed, would be urgent after such a delay. */
bool urgency_allows_delay(const struct attempt *attempt, double delay_s, double now);
