#include "agents/infer/model.h"

#include <errno.h>
#include <math.h>
#include <string.h>

#include "agents/infer/onnx/onnx.h"
#include "agents/infer/tflite/tflite.h"
#include "common/fs.h"
#include "common/units.h"

#define MODEL_LIMIT_BYTES TG_GIB

/* A detector's first output may be its detections' scores, which are no classes. */
static bool detects(const struct infer_graph *graph)
{
    for (size_t i = 0; i < graph->node_count; i++)
        if (graph->nodes[i].op == INFER_DETECT)
            return true;
    return false;
}

static size_t count_classes(const struct infer_graph *graph)
{
    const struct infer_shape *shape = &graph->outputs[0]->shape;
    enum infer_type type = graph->outputs[0]->type;
    if (detects(graph) || (!infer_type_is_byte(type) && type != INFER_FLOAT32))
        return 0;
    size_t classes = shape->rank > 0 ? (size_t)shape->dims[shape->rank - 1] : 1;
    size_t rows = infer_shape_count(shape) / classes;
    bool row_per_item =
        rows == (size_t)graph->input->shape.dims[0] && rows == (size_t)shape->dims[0];
    return rows == 1 || row_per_item ? classes : 0;
}

static const struct infer_tensor *quantized_input(const struct infer_graph *graph)
{
    for (size_t i = 0; i < graph->node_count; i++)
        if (graph->nodes[i].op == INFER_QUANTIZE && graph->nodes[i].inputs[0] == graph->input)
            return graph->nodes[i].output;
    return NULL;
}

static void set_up_input(struct infer_model *model, const struct infer_model_options *options,
                         const struct tflite_metadata *metadata)
{
    struct infer_normalisation from_model = {.std = {1, 1, 1}};
    if (metadata->has_normalisation) {
        memcpy(from_model.mean, metadata->mean, sizeof from_model.mean);
        memcpy(from_model.std, metadata->std, sizeof from_model.std);
    }
    struct infer_normalisation from_user = options->normalisation;
    if (!options->has_mean)
        memcpy(from_user.mean, from_model.mean, sizeof from_user.mean);
    if (!options->has_std)
        memcpy(from_user.std, from_model.std, sizeof from_user.std);

    struct infer_input_options input = {
        .fit = options->fit,
        .bgr = options->bgr,
        .from_model = metadata->has_normalisation ? &from_model : NULL,
        .from_user = options->has_mean || options->has_std ? &from_user : NULL,
        .quantized = quantized_input(&model->graph),
    };
    infer_input_init(&model->input, model->graph.input, &input);
}

/* The user did not choose these labels, so a list that does not fit is only worth a note. */
static int read_embedded_labels(struct infer_model *model, const struct tg_buffer *file,
                                const char *name, struct tg_buffer *note, struct tg_error *err)
{
    struct tg_buffer text = {0};
    struct tg_error misfit;
    int status =
        tflite_read_labels(file->data, file->size, name, INFER_LABELS_LIMIT_BYTES, &text, err);
    if (status == 0 && text.size > 0 &&
        infer_labels_parse(&model->labels, text.data, text.size, model->class_count, &misfit) < 0)
        tg_buffer_printf(note, "; the model's label file is not used (%s)", misfit.message);
    tg_buffer_fini(&text);
    return status;
}

static int read_users_labels(struct infer_model *model, const char *path, struct tg_error *err)
{
    if (model->class_count == 0)
        return tg_fail(err, EINVAL,
                       "--labels needs a first output with a score for each class, and this one "
                       "(%s %s) is something else",
                       infer_type_name(model->graph.outputs[0]->type),
                       infer_shape_text(&model->graph.outputs[0]->shape).text);

    struct tg_buffer text = {0};
    int status = tg_read_file(path, INFER_LABELS_LIMIT_BYTES, &text, err);
    if (status == 0 &&
        infer_labels_parse(&model->labels, text.data, text.size, model->class_count, err) < 0)
        status = tg_fail_within(err, "cannot use the labels in %s", path);
    tg_buffer_fini(&text);
    return status;
}

/* Not so where an ONNX model is only submitted; its labels are then checked where it runs. */
static bool knows_its_outputs(const struct infer_graph *graph)
{
    return !graph->onnx || !graph->onnx->has_open_outputs;
}

static int read_onnx(struct infer_model *model, const struct tg_buffer *file,
                     const struct infer_model_options *options, struct tg_error *err)
{
    if (options->logits)
        return tg_fail(err, EINVAL,
                       "--logits is for .tflite models; export this one without its softmax");
    if (onnx_read_graph(file->data, file->size, &model->graph, err) < 0 ||
        onnx_settle_graph(&model->graph, err) < 0)
        return -1;
    set_up_input(model, options, &(struct tflite_metadata){0});
    model->class_count = count_classes(&model->graph);
    model->note =
        tg_format("%s; ONNX Runtime runs the model, so the bytes may differ between machines",
                  model->input.description);
    return 0;
}

static int read_model(struct infer_model *model, const struct tg_buffer *file,
                      const struct infer_model_options *options, struct tg_error *err)
{
    if (onnx_recognises(file->data, file->size))
        return read_onnx(model, file, options, err);

    struct tflite_metadata metadata;
    if (tflite_read_graph(file->data, file->size, &model->graph, err) < 0 ||
        tflite_read_metadata(file->data, file->size, &metadata, err) < 0)
        return -1;
    set_up_input(model, options, &metadata);

    struct tg_buffer note = {0};
    tg_buffer_printf(&note, "%s", model->input.description);
    if (options->logits && !infer_graph_stop_before_softmax(&model->graph))
        tg_buffer_printf(&note, "; --logits changes nothing, as the model has no final softmax");
    model->class_count = count_classes(&model->graph);

    int status = 0;
    if (!options->labels_path && model->class_count > 0)
        status = read_embedded_labels(model, file, metadata.labels_name, &note, err);
    model->note = tg_buffer_take(&note);
    return status;
}

struct infer_model *infer_model_load(const struct infer_model_options *options,
                                     struct tg_error *err)
{
    struct infer_model *model = TG_NEW(struct infer_model);
    struct tg_buffer file = {0};
    int status = tg_read_file(options->path, MODEL_LIMIT_BYTES, &file, err);
    if (status == 0 && read_model(model, &file, options, err) < 0)
        status = tg_fail_within(err, "cannot run %s", options->path);
    tg_buffer_fini(&file);
    if (status == 0 && options->labels_path && knows_its_outputs(&model->graph))
        status = read_users_labels(model, options->labels_path, err);
    if (status == 0)
        return model;

    err->code = EINVAL;
    infer_model_destroy(model);
    return NULL;
}

void infer_model_destroy(struct infer_model *model)
{
    if (!model)
        return;
    infer_graph_fini(&model->graph);
    infer_labels_fini(&model->labels);
    free(model->note);
    free(model);
}

size_t infer_model_top(const struct infer_model *model, const void *elements,
                       struct infer_score *top, size_t wanted)
{
    const struct infer_tensor *output = model->graph.outputs[0];
    size_t found = 0;

    /* `top` stays sorted. Scores that are not finite are left out, as JSON cannot hold them. */
    for (size_t i = 0; i < model->class_count && wanted > 0; i++) {
        double score = infer_real(output, elements, i);
        if (!isfinite(score) || (found == wanted && score <= top[found - 1].score))
            continue;
        found += found < wanted;
        size_t at = found - 1;
        for (; at > 0 && top[at - 1].score < score; at--)
            top[at] = top[at - 1];
        top[at] = (struct infer_score){i, score};
    }
    return found;
}
