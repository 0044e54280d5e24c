/* The last step of a single-shot detector: from offsets and scores to the best distinct boxes. */
#include "agents/infer/reference/kernels.h"

#include <math.h>
#include <string.h>

struct box {
    float top;
    float left;
    float bottom;
    float right;
};

struct candidate {
    float score;
    int class_index;
    int box;
    int rank; /* among equal scores */
};

struct detector {
    const struct infer_detect *rules;
    struct box *boxes;
    int box_count;
    const float *scores; /* of the first box's first class */
    int scores_per_box;
    int limit; /* of detections */
};

/* Offsets and anchors are a centre and a size, y first. */
static struct box decode(const float *offsets, const float *anchor, const float *divisors)
{
    float centres[2];
    float halves[2];
    for (int i = 0; i < 2; i++) {
        centres[i] = (float)((double)offsets[i] / divisors[i] * anchor[i + 2] + anchor[i]);
        halves[i] = (float)(0.5 * exp((double)offsets[i + 2] / divisors[i + 2]) * anchor[i + 2]);
    }
    return (struct box){centres[0] - halves[0], centres[1] - halves[1], centres[0] + halves[0],
                        centres[1] + halves[1]};
}

static float area(struct box box)
{
    return (box.bottom - box.top) * (box.right - box.left);
}

static float overlap(struct box a, struct box b)
{
    if (area(a) <= 0 || area(b) <= 0)
        return 0;
    float height = fminf(a.bottom, b.bottom) - fmaxf(a.top, b.top);
    float width = fminf(a.right, b.right) - fmaxf(a.left, b.left);
    float common = fmaxf(height, 0) * fmaxf(width, 0);
    return common / (area(a) + area(b) - common);
}

static int best_first(const void *left, const void *right)
{
    const struct candidate *a = left;
    const struct candidate *b = right;
    if (a->score != b->score)
        return a->score > b->score ? -1 : 1;
    return a->rank - b->rank;
}

/* Each box that scores well enough in a range of classes, with the best of them. */
static int nominate(const struct detector *detector, int first_class, int end_class,
                    struct candidate *candidates)
{
    int count = 0;
    for (int box = 0; box < detector->box_count; box++) {
        const float *scores = detector->scores + box * detector->scores_per_box;
        int best = first_class;
        for (int i = first_class; i < end_class; i++)
            if (scores[i] > scores[best])
                best = i;
        if (scores[best] >= detector->rules->least_score)
            candidates[count++] = (struct candidate){scores[best], best, box, box};
    }
    return count;
}

/* Moves to the front, best first, those that overlap no better one. Returns how many. */
static int suppress(const struct detector *detector, struct candidate *candidates, int count,
                    int limit)
{
    qsort(candidates, (size_t)count, sizeof *candidates, best_first);
    int kept = 0;
    for (int i = 0; i < count && kept < limit; i++) {
        struct box box = detector->boxes[candidates[i].box];
        bool hidden = false;
        for (int k = 0; k < kept && !hidden; k++)
            hidden =
                overlap(detector->boxes[candidates[k].box], box) > detector->rules->most_overlap;
        if (!hidden)
            candidates[kept++] = candidates[i];
    }
    return kept;
}

/* `found` has room for the limit and every box besides. */
static int choose(const struct detector *detector, struct candidate *found)
{
    const struct infer_detect *rules = detector->rules;
    if (rules->per_class == 0)
        return suppress(detector, found, nominate(detector, 0, rules->classes, found),
                        detector->limit);

    int count = 0;
    for (int i = 0; i < rules->classes; i++) {
        int nominated = nominate(detector, i, i + 1, found + count);
        count += suppress(detector, found + count, nominated, rules->per_class);
        for (int k = 0; k < count; k++)
            found[k].rank = k;
        qsort(found, (size_t)count, sizeof *found, best_first);
        count = TG_MIN(count, detector->limit);
    }
    return count;
}

void reference_detect(const struct infer_node *node, const void *const *inputs, float *output)
{
    const int *offset_dims = node->inputs[0]->shape.dims;
    int scores_per_box = node->inputs[1]->shape.dims[2];
    int limit = node->output->shape.dims[0] / 6;
    struct detector detector = {
        .rules = &node->detect,
        .boxes = tg_calloc((size_t)offset_dims[1], sizeof *detector.boxes),
        .box_count = offset_dims[1],
        .scores = (const float *)inputs[1] + scores_per_box - node->detect.classes,
        .scores_per_box = scores_per_box,
        .limit = limit,
    };
    for (int i = 0; i < detector.box_count; i++)
        detector.boxes[i] = decode((const float *)inputs[0] + i * offset_dims[2],
                                   (const float *)inputs[2] + i * 4, node->detect.divisors);

    struct candidate *found = tg_calloc((size_t)limit + (size_t)detector.box_count, sizeof *found);
    int count = choose(&detector, found);
    memset(output, 0, infer_tensor_bytes(node->output));
    for (int i = 0; i < count; i++) {
        memcpy(&output[4 * i], &detector.boxes[found[i].box], sizeof(struct box));
        output[4 * limit + i] = (float)found[i].class_index;
        output[5 * limit + i] = found[i].score;
    }
    output[6 * limit] = (float)count;
    free(found);
    free(detector.boxes);
}
