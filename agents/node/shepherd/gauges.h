/* gauges.h - what the running task has said of its progress, and the curves of its named values.
 *
 * A curve that is full drops every other point and from then on takes half as many, so a task may
 * report as often as it likes. Zeroed gauges have heard nothing. */
#pragma once

#include "common/array.h"
#include "proto/progress.h"

struct gauges {
    double done;
    double total;
    bool may_end_early;
    bool has_news;
    uint32_t task;
    TG_ARRAY(struct gauge *) list;
};

void gauges_fini(struct gauges *gauges); /* Leaves them zeroed. */

void gauges_set_share(struct gauges *gauges, double done, double total);

/* A step of NAN counts the name's reports. The name must be valid and the value finite. Returns
 * false if there are too many names. */
bool gauges_set_value(struct gauges *gauges, const char *name, double value, double step);

/* Takes what a worker says. */
void gauges_absorb(struct gauges *gauges, const Triga__Progress *progress);

/* With the points that the last call did not give. NULL if nothing is new. */
Triga__Progress *gauges_take_news(struct gauges *gauges, struct tg_arena *arena);

/* With whole curves, each up to its latest value. NULL if the task has said nothing. */
Triga__Progress *gauges_sum_up(const struct gauges *gauges, struct tg_arena *arena);
