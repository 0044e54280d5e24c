/* view.h - rearrangements, described as a walk along each dimension of the input. Private to this
 * folder. */
#pragma once

#include "agents/infer/tflite/lower.h"

/* What lies beyond the ends of "a b c". */
enum view_edge {
    VIEW_FILL,      /* the output's zero point, or the view's `fill` */
    VIEW_WRAP,      /* b c | a b c | a b */
    VIEW_REFLECT,   /* c b | a b c | b a */
    VIEW_SYMMETRIC, /* b a | a b c | c b */
};

struct view_walk {
    int axis; /* of the source */
    int count;
    int first;
    int step;
    const int *positions; /* instead of `first` and `step`, unless NULL */
};

struct view {
    struct infer_shape source; /* any shape with as many elements as the node's input */
    struct view_walk walks[INFER_RANK_LIMIT]; /* each axis once, in the output's order */
    enum view_edge edge;
    const uint8_t *fill; /* or NULL */
};

struct view view_of(const struct infer_shape *source); /* changes nothing */
struct view view_transposed(const struct infer_shape *source, const int *order);
struct infer_shape view_shape(const struct view *view);

/* Completes the node, so that the operator's output is the view, in another shape unless NULL. */
int view_lower(struct lowering *op, const struct view *view, const struct infer_shape *shape);

/* Emits the view as a step on the way, unless it changes nothing. */
int view_emit(struct lowering *op, const struct view *view);
