/* order.h - every queued job by its key. The first thousand or so are sorted, ready to be read at
 * each pass; the rest lie in a heap until their turn. A zeroed order is empty. */
#pragma once

#include "daemon/core/job.h"

enum {
    ORDER_FRONT = 1024
};

/* Invariant: all of the front comes before all of the rest, and it is full unless that is empty. */
struct order {
    TG_ARRAY(struct job *) front;
    struct heap rest;
};

void order_fini(struct order *order);

/* A job's key must not change between these two. */
void order_add(struct order *order, struct job *job);
void order_remove(struct order *order, struct job *job);

static inline bool job_sorts_before(const void *a, const void *b)
{
    const struct job *first = a;
    const struct job *second = b;
    return first->seat.key != second->seat.key ? first->seat.key < second->seat.key
                                               : first->id < second->id;
}
