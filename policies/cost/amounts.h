/* amounts.h - which words, such as "steps" or "epochs", come before an amount of work.
 *
 * Nobody lists them. A word earns the name when commands take longer in proportion to the number
 * after it, and from then on that is presumed of commands that have not shown it themselves.
 * A zeroed table knows no word. */
#pragma once

#include "policies/signature.h"

struct amounts {
    int8_t votes[UINT16_MAX + 1]; /* by a signature's hash of the word */
};

/* A run took `log_ratio` longer than one of the same command, in the same place, whose numbers were
 * `earlier`. */
void amounts_learn(struct amounts *amounts, const struct signature *signature, const float *earlier,
                   double log_ratio);

/* The index of the number that is surest to be an amount, or -1. */
int amounts_find(const struct amounts *amounts, const struct signature *signature);
