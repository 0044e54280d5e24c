/* TFLite_Detection_PostProcess, the custom operator that ends the Object Detection API's models. */
#include <math.h>

#include "agents/infer/tflite/flexbuffer.h"
#include "agents/infer/tflite/operators.h"
#include "common/macros.h"

enum {
    DETECTION_LIMIT = 1 << 16,
    OUTPUT_COUNT = 4,
};

static double option(const struct lowering *op, const char *key, double absent)
{
    return flex_number(flat_vector(op->table, OPERATOR_CUSTOM_OPTIONS, 1), key, absent);
}

static int read_count(struct lowering *op, const char *key, double absent, int *count)
{
    double value = option(op, key, absent);
    if (!(value >= 1 && value <= DETECTION_LIMIT))
        return lower_refuse(op, "its %s must be from 1 to %d", key, DETECTION_LIMIT);
    *count = (int)value;
    return 0;
}

static int read_rules(struct lowering *op, struct infer_detect *rules, int *limit)
{
    static const char *const divisors[] = {"y_scale", "x_scale", "h_scale", "w_scale"};
    *rules = (struct infer_detect){
        .least_score = (float)option(op, "nms_score_threshold", 0),
        .most_overlap = (float)option(op, "nms_iou_threshold", 0),
    };
    for (size_t i = 0; i < TG_COUNT(divisors); i++) {
        rules->divisors[i] = (float)option(op, divisors[i], 0);
        if (!isnormal(rules->divisors[i]))
            return lower_refuse(op, "its %s is missing or unusable", divisors[i]);
    }
    if (option(op, "max_classes_per_detection", 1) != 1)
        return lower_refuse(op, "its max_classes_per_detection must be 1");
    if (option(op, "use_regular_nms", 0) != 0 &&
        read_count(op, "detections_per_class", 100, &rules->per_class) < 0)
        return -1;
    if (read_count(op, "num_classes", 0, &rules->classes) < 0)
        return -1;
    return read_count(op, "max_detections", 0, limit);
}

static int check_inputs(struct lowering *op, int classes)
{
    const struct infer_shape *offsets = &op->node->inputs[0]->shape;
    const struct infer_shape *scores = &op->node->inputs[1]->shape;
    const struct infer_shape *anchors = &op->node->inputs[2]->shape;
    int boxes = offsets->dims[1];
    int with_background = scores->dims[2] > classes ? classes + 1 : classes;
    if (!infer_shape_equal(offsets,
                           &(struct infer_shape){3, {1, boxes, TG_MAX(offsets->dims[2], 4)}}) ||
        !infer_shape_equal(scores, &(struct infer_shape){3, {1, boxes, with_background}}) ||
        !infer_shape_equal(anchors, &(struct infer_shape){2, {boxes, 4}}))
        return lower_refuse(op, "its inputs of %s, %s and %s do not fit %d classes",
                            infer_shape_text(offsets).text, infer_shape_text(scores).text,
                            infer_shape_text(anchors).text, classes);
    if (op->outputs.count != OUTPUT_COUNT)
        return lower_refuse(op, "it has %zu outputs rather than %d", op->outputs.count,
                            OUTPUT_COUNT);
    return 0;
}

static int dequantize_inputs(struct lowering *op)
{
    struct infer_node detect = *op->node;
    for (size_t i = 0; i < detect.input_count; i++) {
        if (detect.inputs[i]->type == INFER_FLOAT32)
            continue;
        lower_begin(op, INFER_LOOKUP, detect.inputs[i]);
        if (lower_to_float(op) < 0)
            return -1;
        detect.inputs[i] = op->result;
    }
    *op->node = detect;
    return 0;
}

int lower_detection(struct lowering *op)
{
    struct infer_detect *rules = &op->node->detect;
    int limit;
    if (read_rules(op, rules, &limit) < 0 || check_inputs(op, rules->classes) < 0)
        return -1;

    uint64_t boxes = (uint64_t)lower_input(op)->shape.dims[1];
    uint64_t kept = rules->per_class > 0 ? (uint64_t)rules->per_class * (uint64_t)rules->classes
                                         : (uint64_t)limit;
    if (tflite_spend(op->reader, 0, boxes * kept) < 0 || dequantize_inputs(op) < 0 ||
        lower_temporary(op, lower_input(op), &(struct infer_shape){1, {6 * limit + 1}}) < 0)
        return -1;
    lower_emit(op);

    const int lengths[OUTPUT_COUNT] = {4 * limit, limit, limit, 1};
    const struct infer_shape shapes[OUTPUT_COUNT] = {
        {3, {1, limit, 4}}, {2, {1, limit}}, {2, {1, limit}}, {1, {1}}};
    return lower_parts(op, 0, lengths, shapes);
}
