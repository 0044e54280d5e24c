/* model.h - a model file and the user's options, made ready to run: the graph, how files become its
 * input, and the names of its classes. */
#pragma once

#include "agents/infer/graph.h"
#include "agents/infer/input.h"
#include "agents/infer/labels.h"

struct infer_model_options {
    const char *path;
    const char *labels_path; /* NULL for those in the model, if it has any */
    bool logits;             /* stop before a final softmax */
    enum image_fit fit;
    bool bgr;
    bool has_mean; /* What is not given comes from the model, or else is mean 0 and std 1. */
    bool has_std;
    struct infer_normalisation normalisation;
};

struct infer_model {
    struct infer_graph graph;
    struct infer_input input;
    struct infer_labels labels;

    /* The first output is a row of this many scores for each item of the batch; 0 if it is
     * something else, such as a map. */
    size_t class_count;

    char *note; /* one line that tells the user what will be applied */
};

/* Every failure is EINVAL, and names the file. */
struct infer_model *infer_model_load(const struct infer_model_options *options,
                                     struct tg_error *err);
void infer_model_destroy(struct infer_model *model); /* Accepts NULL. */

struct infer_score {
    size_t class_index;
    double score; /* dequantised */
};

/* Ranks the first row of the first output's elements; of equals, the lower class comes first.
 * Fills up to `wanted` scores, and returns how many. */
size_t infer_model_top(const struct infer_model *model, const void *elements,
                       struct infer_score *top, size_t wanted);
