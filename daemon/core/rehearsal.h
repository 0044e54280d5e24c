/* rehearsal.h - what is expected to become of jobs, without submitting them.
 *
 * A second core is given the nodes, the work that is running and the new jobs, and is played
 * forward by the predicted times. Jobs that are queued already are left out, and count as done if
 * a new job comes after them. */
#pragma once

#include "daemon/core/core.h"

enum {
    CORE_PROSPECT_PLACES = 8
};

/* A time is NAN if it comes after the end of work whose length nothing predicts. */
struct core_prospect {
    double start_at;
    double end_at;
    double predicted_s; /* per task */
    const char *reason; /* why it was not seen to start, as in inspect.h; otherwise NULL */
    struct core_place {
        uint32_t node;
        uint32_t option;
        uint32_t tasks;
    } places[CORE_PROSPECT_PLACES]; /* the first that it uses */
    size_t place_count;
};

/* The jobs must be one user's, with new and consecutive ids. It does bounded work, and changes
 * nothing in `core`. Returns how many queued jobs it left out. */
size_t core_rehearse(struct core *core, double now, const struct core_job *jobs, size_t count,
                     struct core_prospect *prospects);
