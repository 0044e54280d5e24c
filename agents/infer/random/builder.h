/* builder.h - what the files that make random graphs share.
 *
 * C leaves the order of arguments and initialisers open, so no expression draws twice. */
#pragma once

#include "agents/infer/random/graph.h"
#include "common/macros.h"
#include "common/rng.h"

struct builder {
    struct infer_graph *graph;
    struct random_limits limits;
    struct tg_rng rng;
};

/* From low to high, both included. */
static inline int draw(struct builder *builder, int low, int high)
{
    return low + (int)tg_rng_below(&builder->rng, (uint32_t)(high - low + 1));
}

static inline bool one_in(struct builder *builder, int chances)
{
    return draw(builder, 1, chances) == 1;
}

/* Mostly noise; at times only the type's two extremes, or only one of them. */
void random_fill(struct tg_rng *rng, enum infer_type type, uint8_t *elements, size_t count);

int32_t random_element(struct builder *builder, enum infer_type type);
int random_channels(struct builder *builder);
struct infer_tensor *random_tensor(struct builder *builder, enum infer_type type,
                                   struct infer_shape shape);

/* Fills in a node that has its `op` and its first input, which has four dimensions, and room for
 * three more. Returns its output, which has four dimensions too. */
struct infer_tensor *random_node(struct builder *builder, struct infer_node *node);

/* The operations that random_node() knows, as in struct random_limits. */
uint64_t random_ops(void);
