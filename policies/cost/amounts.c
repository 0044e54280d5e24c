#include "policies/cost/amounts.h"

#include <math.h>

#include "common/macros.h"

enum {
    ENOUGH_VOTES = 2,
    MOST_VOTES = 8, /* either way, so that a word can change its meaning */
};

/* As logarithms: a smaller change in a number is lost in the noise of the times. */
static const double least_change = 0.3;

/* The time may miss the number's change by this share of it. */
static const double tolerance = 0.35;

void amounts_learn(struct amounts *amounts, const struct signature *signature, const float *earlier,
                   double log_ratio)
{
    for (size_t i = 0; i < signature->number_count; i++) {
        double change = log((double)signature->numbers[i] / earlier[i]);
        if (!signature->words[i] || !isfinite(change) || fabs(change) < least_change)
            continue;
        int8_t *votes = &amounts->votes[signature->words[i]];
        int vote = fabs(log_ratio / change - 1) < tolerance ? 1 : -1;
        *votes = (int8_t)TG_CLAMP(*votes + vote, -MOST_VOTES, MOST_VOTES);
    }
}

int amounts_find(const struct amounts *amounts, const struct signature *signature)
{
    int found = -1;
    int8_t most = ENOUGH_VOTES - 1;
    for (int i = 0; i < signature->number_count; i++) {
        int8_t votes = amounts->votes[signature->words[i]];
        if (votes > most && signature->numbers[i] > 0) {
            found = i;
            most = votes;
        }
    }
    return found;
}
