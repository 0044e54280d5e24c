#include "policies/cost/forest.h"

#include <math.h>

float forest_evaluate(const struct forest *forest, const float *features)
{
    /* A level of every tree at a time: the steps of one tree wait for each other, and those of
     * different trees do not. */
    uint32_t nodes[FOREST_TREES];
    for (uint32_t t = 0; t < forest->tree_count; t++)
        nodes[t] = 1;
    for (int level = 0; level < FOREST_DEPTH; level++) {
        for (uint32_t t = 0; t < forest->tree_count; t++) {
            const struct forest_tree *tree = &forest->trees[t];
            uint32_t node = nodes[t];
            nodes[t] = 2 * node + (features[tree->features[node]] >= tree->thresholds[node]);
        }
    }
    float sum = forest->base;
    for (uint32_t t = 0; t < forest->tree_count; t++)
        sum += forest->trees[t].leaves[nodes[t] - FOREST_LEAVES];
    return sum;
}

static bool is_modest(float value)
{
    return fabsf(value) < 100;
}

bool forest_is_sound(const struct forest *forest, size_t feature_count)
{
    if (forest->tree_count > FOREST_TREES || !is_modest(forest->base))
        return false;
    for (uint32_t t = 0; t < forest->tree_count; t++)
        for (size_t i = 0; i < FOREST_LEAVES; i++)
            if (forest->trees[t].features[i] >= feature_count ||
                !is_modest(forest->trees[t].leaves[i]))
                return false;
    return true;
}
