/* reference.h - the plain kernels that define what each node of a graph computes.
 *
 * infer_reference_backend runs whole graphs with them. They are offered one node at a time for
 * tests that compare layers, and for back ends that lack an operator. */
#pragma once

#include "agents/infer/graph.h"

/* inputs[i] holds the elements of node->inputs[i]. The output may not overlap an input. */
void reference_run_node(const struct infer_node *node, const void *const *inputs, void *output);

/* One result of an ADD, MULTIPLY or LOOKUP_PAIR, from a byte of each input. */
uint8_t reference_combine(const struct infer_node *node, uint8_t a, uint8_t b);

/* The elements that any tensor of the graph had in the reference engine's last run; borrowed. */
const void *reference_elements(const void *engine, const struct infer_tensor *tensor);
