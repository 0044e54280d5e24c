#include "daemon/core/order.h"

static const struct heap_order by_key = {job_sorts_before, offsetof(struct job, seat.order_slot)};

void order_fini(struct order *order)
{
    TG_ARRAY_FREE(&order->front);
    TG_ARRAY_FREE(&order->rest);
}

/* ORDER_FRONT for a job that belongs with the rest. */
static size_t locate(const struct order *order, const struct job *job)
{
    size_t low = 0;
    size_t high = order->front.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (job_sorts_before(order->front.items[middle], job))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void order_add(struct order *order, struct job *job)
{
    size_t index = locate(order, job);
    TG_INSERT(&order->front, index, job);
    if (order->front.count > ORDER_FRONT)
        heap_push(&order->rest, order->front.items[--order->front.count], by_key);
}

void order_remove(struct order *order, struct job *job)
{
    size_t index = locate(order, job);
    if (index == ORDER_FRONT) {
        heap_remove(&order->rest, job, by_key);
        return;
    }
    TG_REMOVE(&order->front, index);
    struct job *next = heap_first(&order->rest);
    if (next) {
        heap_remove(&order->rest, next, by_key);
        TG_PUSH(&order->front, next);
    }
}
