/* waiting.h - calls that wait for something to happen to a job. A zeroed room is empty. */
#pragma once

#include "daemon/server/call.h"

struct waiting_room {
    struct bench *benches; /* by job */
    struct bench *touched;
};

/* The call's handler runs again whenever the job is touched, and with `impatient` set after the
 * time-out or MAX_WAIT_S, whichever is less; 0 is no time-out. Parking a parked call keeps its
 * place and its time-out. Returns CALL_TAKEN. */
int waiting_park(struct waiting_room *room, struct call *call, uint64_t job, double timeout_s);

void waiting_touch(struct waiting_room *room, uint64_t job);

/* Runs the handlers of the calls whose jobs were touched. */
void waiting_wake(struct waiting_room *room);

/* The newest request of that kind that waits for the job, or NULL. */
const Triga__Request *waiting_find(const struct waiting_room *room, uint64_t job,
                                   Triga__Request__BodyCase kind);
