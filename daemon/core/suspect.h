/* suspect.h - what a node, or one of its devices, has failed since its last success. quarantine.c
 * judges it. A zeroed suspect has a clean record. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    SUSPECT_JOBS = 8
};

/* One job's failures there, each in an attempt of its own. */
struct complaint {
    uint64_t job;
    uint64_t attempt; /* the last */
    uint32_t failures;
    uint32_t upheld; /* of those */
};

struct suspect {
    struct complaint complaints[SUSPECT_JOBS];
    uint32_t complaint_count;
    uint32_t quarantines;
    double until; /* 0 unless it is in quarantine */
};
