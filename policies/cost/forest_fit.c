/* Trains with XGBoost, and copies its trees out of its JSON model. The calls and keys used are
 * those that versions 1.7 to 3.0 share. */
#include "policies/cost/forest.h"

#include <errno.h>
#include <jansson.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <xgboost/c_api.h>

#include "common/macros.h"

static const char *const fixed_parameters[][2] = {
    {"nthread", "1"}, {"verbosity", "0"},          {"objective", "reg:squarederror"},
    {"seed", "1"},    {"tree_method", "hist"},     {"max_bin", "48"},
    {"lambda", "20"}, {"colsample_bytree", "0.4"}, {"subsample", "1"},
};

static int set_number(BoosterHandle booster, const char *name, double value)
{
    char text[32];
    snprintf(text, sizeof text, "%.9g", value);
    return XGBoosterSetParam(booster, name, text);
}

static int train(BoosterHandle booster, DMatrixHandle matrix, const struct forest_recipe *recipe,
                 float base)
{
    for (size_t i = 0; i < TG_COUNT(fixed_parameters); i++)
        if (XGBoosterSetParam(booster, fixed_parameters[i][0], fixed_parameters[i][1]) != 0)
            return -1;
    if (set_number(booster, "max_depth", FOREST_DEPTH) != 0 ||
        set_number(booster, "base_score", base) != 0 ||
        set_number(booster, "eta", recipe->rate) != 0 ||
        set_number(booster, "min_child_weight", recipe->least_rows) != 0)
        return -1;
    for (int round = 0; round < (int)TG_MIN(recipe->trees, (uint32_t)FOREST_TREES); round++)
        if (XGBoosterUpdateOneIter(booster, round, matrix) != 0)
            return -1;
    return 0;
}

static double field(const json_t *tree, const char *name, size_t node)
{
    const json_t *value = json_array_get(json_object_get(tree, name), node);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

/* A leaf above the lowest level is copied to all the places below it. */
static bool copy_tree(struct forest_tree *tree, const json_t *json, size_t feature_count,
                      float *gains)
{
    size_t sources[2 * FOREST_LEAVES] = {0};
    for (size_t node = 1; node < FOREST_LEAVES; node++) {
        size_t source = sources[node];
        double left = field(json, "left_children", source);
        double right = field(json, "right_children", source);
        double feature = field(json, "split_indices", source);
        sources[2 * node] = source;
        sources[2 * node + 1] = source;
        if (left < 0)
            continue;
        if (isnan(left + right) || !(feature < (double)feature_count))
            return false;
        sources[2 * node] = (size_t)left;
        sources[2 * node + 1] = (size_t)right;
        tree->features[node] = (uint8_t)feature;
        tree->thresholds[node] = (float)field(json, "split_conditions", source);
        if (gains)
            gains[tree->features[node]] += (float)field(json, "loss_changes", source);
    }
    for (size_t leaf = 0; leaf < FOREST_LEAVES; leaf++)
        tree->leaves[leaf] = (float)field(json, "split_conditions", sources[FOREST_LEAVES + leaf]);
    return true;
}

static int copy_trees(struct forest *forest, const char *text, size_t size, size_t feature_count,
                      float *gains, struct tg_error *err)
{
    json_t *model = json_loadb(text, size, 0, NULL);
    json_t *trees = NULL;
    json_unpack(model, "{s:{s:{s:{s:o}}}}", "learner", "gradient_booster", "model", "trees",
                &trees);
    forest->tree_count = (uint32_t)TG_MIN(json_array_size(trees), (size_t)FOREST_TREES);
    bool is_whole = forest->tree_count > 0;
    for (size_t t = 0; t < forest->tree_count; t++)
        is_whole &= copy_tree(&forest->trees[t], json_array_get(trees, t), feature_count, gains);
    json_decref(model);
    if (!is_whole || !forest_is_sound(forest, feature_count))
        return tg_fail(err, EPROTO, "this version of XGBoost writes its trees in an unknown form");
    return 0;
}

static int report_fitted(BoosterHandle booster, DMatrixHandle matrix, float *fitted, size_t count)
{
    static const char config[] = "{\"type\": 0, \"training\": false, \"iteration_begin\": 0,"
                                 " \"iteration_end\": 0, \"strict_shape\": false}";
    const bst_ulong *shape;
    bst_ulong dimensions;
    const float *values;
    if (XGBoosterPredictFromDMatrix(booster, matrix, config, &shape, &dimensions, &values) != 0)
        return -1;
    memcpy(fitted, values, count * sizeof *fitted);
    return 0;
}

static float mean_label(const struct forest_data *data)
{
    double sum = 0;
    for (size_t i = 0; i < data->row_count; i++)
        sum += data->labels[i];
    return (float)(sum / (double)data->row_count);
}

int forest_fit(struct forest *forest, const struct forest_data *data,
               const struct forest_recipe *recipe, const struct forest_report *report,
               struct tg_error *err)
{
    memset(forest, 0, sizeof *forest);
    forest->base = mean_label(data);

    /* Or else a small history could not be split at all. */
    struct forest_recipe scaled = *recipe;
    scaled.least_rows = (uint32_t)TG_MIN(recipe->least_rows, data->row_count / 12);

    DMatrixHandle matrix = NULL;
    BoosterHandle booster = NULL;
    const char *text = NULL;
    bst_ulong size = 0;
    int status;
    if (XGDMatrixCreateFromMat_omp(data->rows, data->row_count, data->feature_count, NAN, &matrix,
                                   1) != 0 ||
        XGDMatrixSetFloatInfo(matrix, "label", data->labels, data->row_count) != 0 ||
        XGBoosterCreate(&matrix, 1, &booster) != 0 ||
        train(booster, matrix, &scaled, forest->base) != 0 ||
        (report->fitted && report_fitted(booster, matrix, report->fitted, data->row_count) != 0) ||
        XGBoosterSaveModelToBuffer(booster, "{\"format\": \"json\"}", &size, &text) != 0)
        status = tg_fail(err, EIO, "XGBoost failed: %s", XGBGetLastError());
    else
        status = copy_trees(forest, text, size, data->feature_count, report->gains, err);
    if (booster)
        XGBoosterFree(booster);
    if (matrix)
        XGDMatrixFree(matrix);
    return status;
}
