/* orders.h - what the daemon tells nodes. An order for a node without a connection is dropped:
 * when it joins again, it is told whatever it has missed. */
#pragma once

#include "daemon/server/scheduler.h"

/* The attempt's tasks outside `wanted`, which is in order, are to be skipped. */
void orders_start(struct scheduler *scheduler, const struct core_attempt *attempt,
                  const struct core_range *wanted, size_t wanted_count);

void orders_stop(const struct node *node, uint64_t attempt);
void orders_evict(const struct node *node, uint64_t attempt);
void orders_stop_task(const struct node *node, uint64_t attempt, uint32_t task);

void orders_visit(const struct node *node, Triga__Visit *visit);

/* Replaces the time limit of the attempt's tasks, the running one too. 0 is none. */
void orders_limit_time(const struct node *node, uint64_t attempt, double limit_s);
