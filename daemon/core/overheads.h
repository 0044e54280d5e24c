/* overheads.h - what work costs besides its running: a move, and setting up on a cold node. Both
 * are learned from the records of attempts, for each kind of work. Zeroed, it knows nothing. */
#pragma once

#include "policies/cost.h"

/* Moving averages, in seconds; 0 until there is a sample. */
struct move_cost {
    double stop_s;   /* writing the checkpoint, and sending it to the daemon */
    double lost_s;   /* the running that it did not hold */
    double resume_s; /* fetching it and the inputs, and loading */
};

struct overheads {
    struct overhead *table;
    struct move_cost usual; /* of everybody's moves */
};

void overheads_fini(struct overheads *overheads);
void overheads_learn(struct overheads *overheads, const struct cost_record *record);

/* The whole of a move. A part that no move has shown is taken as half of `assumed_s`. */
double overheads_move_s(const struct overheads *overheads, const struct signature *signature,
                        double assumed_s);

/* Staging and loading on a node that has nothing of the work; 0 if that has not been seen. */
double overheads_cold_s(const struct overheads *overheads, const struct signature *signature,
                        uint64_t device_key);
