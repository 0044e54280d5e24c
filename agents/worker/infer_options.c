#include "agents/worker/infer_options.h"

#include <errno.h>
#include <string.h>
#include <strings.h>

#include "agents/worker/option_values.h"
#include "common/alloc.h"
#include "common/macros.h"
#include "common/options.h"
#include "common/units.h"

enum {
    TOP_DEFAULT = 3,
    TOP_LIMIT = 2000, /* keeps a task's summary within one message */
    THREAD_LIMIT = 1024,
};

enum {
    OPTION_MODEL = 1,
    OPTION_LABELS,
    OPTION_LOGITS,
    OPTION_TOP,
    OPTION_RESIZE,
    OPTION_MEAN,
    OPTION_STD,
    OPTION_BGR,
    OPTION_OUT,
    OPTION_JSON,
    OPTION_ON,
    OPTION_BACKEND,
    OPTION_THREADS,
    OPTION_INPUT_LAYER,
};

static const struct tg_option option_table[] = {
    {OPTION_MODEL, "model", "FILE", "the model; every operand is then an input", 0},
    {OPTION_OUT, "out", "DIR", "write each input's outputs there, as .npy files", 0},
    {OPTION_JSON, "json", NULL, "print the results as JSON", 0},
    {OPTION_ON, "on", "TYPE", "the type of device: cpu (the default), gpu or fpga", 0},
    {OPTION_BACKEND, "backend", "NAME", "this back end, rather than the best for the device", 0},
    {OPTION_THREADS, "threads", "N", "use N cores (default 1)", 0},
    {OPTION_INPUT_LAYER, "input-layer", "WHERE",
     "on an FPGA, run the first layer on the cpu or the core", 0},
    {OPTION_TOP, "top", "N", "show the N best classes (default 3)", 0},
    {OPTION_LABELS, "labels", "FILE", "the names of the classes (default: those in the model)", 0},
    {OPTION_LOGITS, "logits", NULL, "stop before a final softmax", 0},
    {OPTION_RESIZE, "resize", "MODE", "stretch (the default), crop or pad", 0},
    {OPTION_MEAN, "mean", "M", "give the model (pixel - M) / S, for pixels from 0 to 255", 0},
    {OPTION_STD, "std", "S", "like M, one number, or three with commas between them", 0},
    {OPTION_BGR, "bgr", NULL, "the model takes blue first", 0},
    {0},
};

static const struct tg_syntax syntax = {
    .usage = "triga-worker infer MODEL INPUT... [OPTIONS]",
    .summary = "Runs a quantised .tflite or an .onnx model on .npy files, images, or folders.",
    .groups = {option_table},
};

static int parse_fit(const char *text, enum image_fit *fit, struct tg_error *err)
{
    static const char *const names[] = {
        [IMAGE_STRETCH] = "stretch", [IMAGE_CROP] = "crop", [IMAGE_PAD] = "pad"};
    for (size_t i = 0; i < TG_COUNT(names); i++) {
        if (strcasecmp(text, names[i]) == 0) {
            *fit = (enum image_fit)i;
            return 0;
        }
    }
    return tg_fail(err, EINVAL, "\"%s\" is not stretch, crop or pad", text);
}

int infer_parse_input_layer(const char *text, enum infer_input_layer *where, struct tg_error *err)
{
    if (strcasecmp(text, "auto") == 0)
        *where = INFER_INPUT_LAYER_AUTO;
    else if (strcasecmp(text, "cpu") == 0)
        *where = INFER_INPUT_LAYER_CPU;
    else if (strcasecmp(text, "core") == 0)
        *where = INFER_INPUT_LAYER_CORE;
    else
        return tg_fail(err, EINVAL, "\"%s\" is not cpu, core or auto", text);
    return 0;
}

static int parse_colours(const char *text, double low, double *values, struct tg_error *err)
{
    char *copy = tg_strdup(text);
    char *rest = copy;
    size_t count = 0;
    int status = 0;
    while (status == 0 && rest && count < IMAGE_COLOURS) {
        const char *number = strsep(&rest, ",");
        status = tg_parse_real(number + strspn(number, " "), low, 1e6, &values[count++], err);
    }
    if (status == 0 && (rest || count == 2))
        status = tg_fail(err, EINVAL, "\"%s\" is not one number or three, as in 124,116,104", text);
    if (count == 1)
        values[1] = values[2] = values[0];
    free(copy);
    return status;
}

static int take_option(void *context, int option, const char *value, struct tg_error *err)
{
    struct infer_options *options = context;
    struct infer_model_options *model = &options->model;
    switch (option) {
    case OPTION_MODEL:
        model->path = value;
        return 0;
    case OPTION_LABELS:
        model->labels_path = value;
        return 0;
    case OPTION_LOGITS:
        model->logits = true;
        return 0;
    case OPTION_TOP:
        return parse_small_count(value, 1, TOP_LIMIT, &options->top, err);
    case OPTION_RESIZE:
        return parse_fit(value, &model->fit, err);
    case OPTION_MEAN:
        model->has_mean = true;
        return parse_colours(value, -1e6, model->normalisation.mean, err);
    case OPTION_STD:
        model->has_std = true;
        return parse_colours(value, 1e-6, model->normalisation.std, err);
    case OPTION_BGR:
        model->bgr = true;
        return 0;
    case OPTION_OUT:
        options->out = value;
        return *value ? 0 : tg_fail(err, EINVAL, "the folder's name is empty");
    case OPTION_JSON:
        options->json = true;
        return 0;
    case OPTION_ON:
        options->grant.device_type = value;
        return 0;
    case OPTION_BACKEND:
        options->backend = value;
        return 0;
    case OPTION_THREADS:
        return parse_small_count(value, 1, THREAD_LIMIT, &options->grant.threads, err);
    default:
        return infer_parse_input_layer(value, &options->input_layer, err);
    }
}

int infer_options_parse(struct infer_options *options, int argc, char **argv, struct tg_error *err)
{
    *options = (struct infer_options){.top = TOP_DEFAULT, .grant.threads = 1};
    int first = tg_parse_options(&syntax, argc, argv, take_option, options, err);
    if (first < 0)
        return -1;
    if (!options->model.path && first == argc)
        return tg_fail(err, EINVAL, "no model was named; give a .tflite or .onnx file");
    if (!options->model.path)
        options->model.path = argv[first++];
    options->inputs = argv + first;
    options->input_count = (size_t)(argc - first);
    return 0;
}
