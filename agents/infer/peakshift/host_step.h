/* host_step.h - runs one of a split's steps on the CPU. */
#pragma once

#include "agents/infer/peakshift/split.h"

/* The elements of a frame's tensors, by id. Each is allocated when it is first asked for. */
struct tensor_table {
    void **elements;
    struct tg_arena arena;
};

void tensor_table_init(struct tensor_table *table, const struct infer_graph *graph);
void *tensor_table_at(struct tensor_table *table, const struct infer_tensor *tensor);

struct host_step;

/* Borrows the graph and the nodes. */
struct host_step *host_step_create(const struct infer_graph *graph, const struct split_step *nodes,
                                   const struct infer_grant *grant, struct tg_error *err);
void host_step_destroy(struct host_step *step); /* Accepts NULL. */

int host_step_run(struct host_step *step, struct tensor_table *table, struct tg_error *err);
