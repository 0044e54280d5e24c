#include "agents/infer/input.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "agents/infer/npy.h"
#include "common/macros.h"

enum {
    LEVELS = UINT8_MAX + 1
};

static bool are_colours(int channels)
{
    return channels == 1 || channels == IMAGE_COLOURS;
}

static void find_layout(struct infer_input *input)
{
    const struct infer_shape *shape = &input->tensor->shape;
    if (!infer_type_is_byte(input->tensor->type) && input->tensor->type != INFER_FLOAT32)
        return;
    if (shape->rank == 3) {
        input->channels = 1;
    } else if (shape->rank == 4 && are_colours(shape->dims[3])) {
        input->channels = shape->dims[3];
    } else if (shape->rank == 4 && are_colours(shape->dims[1])) {
        input->channels = shape->dims[1];
        input->planar = true;
    }
    input->height = shape->dims[1 + input->planar];
    input->width = shape->dims[2 + input->planar];
}

/* The element for a level, before it is clamped. */
static double normalise(const struct infer_input *input, const struct infer_normalisation *by,
                        int channel, int level)
{
    double real = (level - by->mean[channel]) / by->std[channel];
    return input->tensor->zero_point + round(real / input->tensor->scale);
}

/* Most models are quantised so that the input is the pixel itself, and their metadata says the same
 * in round figures: 127.5 and 127.5 beside a scale of 1/128. Following those would move half of the
 * levels by one, away from what TensorFlow Lite's own tools feed the model. */
static bool means_plain_pixels(const struct infer_input *input,
                               const struct infer_normalisation *by)
{
    int32_t black = infer_type_min(input->tensor->type);
    for (int channel = 0; channel < input->channels; channel++)
        for (int level = 0; level < LEVELS; level++)
            if (fabs(normalise(input, by, channel, level) - (black + level)) > 1)
                return false;
    return true;
}

/* Without a normalisation, levels map straight onto the type's range. Returns the share of the
 * levels that fall outside it. */
static double tabulate_levels(struct infer_input *input, const struct infer_normalisation *by)
{
    int32_t low = infer_type_min(input->tensor->type);
    int32_t high = infer_type_max(input->tensor->type);
    double clipped = 0;
    for (int channel = 0; channel < input->channels; channel++) {
        for (int level = 0; level < LEVELS; level++) {
            double value = by ? normalise(input, by, channel, level) : low + level;
            input->levels[channel][level] = (uint8_t)(int)TG_CLAMP(value, low, high);
            clipped += value < low || value > high;
        }
    }
    return clipped / (input->channels * LEVELS);
}

static void describe_colours(struct tg_buffer *text, const char *name, const double *values)
{
    tg_buffer_printf(text, "%s %g", name, values[0]);
    if (values[1] != values[0] || values[2] != values[0])
        tg_buffer_printf(text, ",%g,%g", values[1], values[2]);
}

static void choose_levels(struct infer_input *input, const struct infer_input_options *options,
                          struct tg_buffer *text)
{
    const struct infer_normalisation *by =
        options->from_user ? options->from_user : options->from_model;
    bool plain = !by || (!options->from_user && means_plain_pixels(input, by));
    double clipped = tabulate_levels(input, plain ? NULL : by);

    if (plain)
        tg_buffer_printf(text, "pixels %s%s",
                         input->tensor->type == INFER_INT8 ? "minus 128" : "unchanged",
                         by ? ", which gives the model's " : "");
    else
        tg_buffer_printf(text, "normalised with %s", options->from_user ? "" : "the model's ");
    if (by) {
        describe_colours(text, "mean", by->mean);
        describe_colours(text, " and std", by->std);
    }
    if (clipped > 0.25)
        tg_buffer_printf(text,
                         " (%.0f%% of levels are clipped: mean and std apply to pixels from "
                         "0 to 255)",
                         100 * clipped);
}

/* Without a normalisation, a model that quantises its input gets the same bytes as if it took them
 * directly, and any other gets 0 to 1. */
static void choose_reals(struct infer_input *input, const struct infer_input_options *options,
                         struct tg_buffer *text)
{
    const struct infer_tensor *quantized = options->quantized;
    const struct infer_normalisation *given =
        options->from_user ? options->from_user : options->from_model;
    struct infer_normalisation by;
    for (int c = 0; c < IMAGE_COLOURS; c++) {
        by.mean[c] = quantized ? quantized->zero_point - infer_type_min(quantized->type) : 0;
        by.std[c] = quantized ? 1.0 / quantized->scale : UINT8_MAX;
    }
    if (given)
        by = *given;
    for (int c = 0; c < IMAGE_COLOURS; c++)
        for (int level = 0; level < LEVELS; level++)
            input->reals[c][level] = (float)((level - by.mean[c]) / by.std[c]);

    tg_buffer_printf(text, "normalised with %s",
                     given && !options->from_user ? "the model's " : "");
    describe_colours(text, "mean", by.mean);
    describe_colours(text, " and std", by.std);
    if (!given)
        tg_buffer_printf(text, "%s",
                         quantized ? ", which fills the range that the model quantises"
                                   : " (the model does not say; see --mean and --std)");
}

void infer_input_init(struct infer_input *input, const struct infer_tensor *tensor,
                      const struct infer_input_options *options)
{
    static const char *const verbs[] = {
        [IMAGE_STRETCH] = "stretched", [IMAGE_CROP] = "cropped", [IMAGE_PAD] = "padded"};

    *input = (struct infer_input){
        .tensor = tensor,
        .fit = options->fit,
        .bgr = options->bgr,
    };
    find_layout(input);
    struct tg_buffer text = {0};
    if (input->channels == 0) {
        tg_buffer_printf(&text, "inputs are .npy files of %s %s", infer_type_name(tensor->type),
                         infer_shape_text(&tensor->shape).text);
    } else {
        const char *colours = input->bgr ? "BGR" : "RGB";
        tg_buffer_printf(&text, "images are %s to %dx%d %s, ", verbs[input->fit], input->width,
                         input->height, input->channels == 1 ? "grey" : colours);
        if (tensor->type == INFER_FLOAT32)
            choose_reals(input, options, &text);
        else
            choose_levels(input, options, &text);
    }
    snprintf(input->description, sizeof input->description, "%s", tg_buffer_text(&text));
    tg_buffer_fini(&text);
}

/* The luma of ITU-R BT.601, with 16 fraction bits. */
static void make_grey(struct image *image)
{
    uint8_t *end = image_pixel(image, 0, image->height);
    for (uint8_t *pixel = image->pixels; pixel < end; pixel += IMAGE_COLOURS) {
        int luma = (19595 * pixel[0] + 38470 * pixel[1] + 7471 * pixel[2] + (1 << 15)) >> 16;
        memset(pixel, luma, IMAGE_COLOURS);
    }
}

static void store(const struct infer_input *input, const struct image *image,
                  uint8_t *restrict elements)
{
    size_t count = (size_t)image->width * (size_t)image->height;
    size_t channels = (size_t)input->channels;
    for (int batch = 0; batch < input->tensor->shape.dims[0]; batch++) {
        for (size_t c = 0; c < channels; c++) {
            const uint8_t *levels = input->levels[c];
            const uint8_t *colour = image->pixels + (input->bgr ? IMAGE_COLOURS - 1 - c : c);
#pragma GCC unroll 4
            for (size_t i = 0; i < count; i++)
                elements[i * channels + c] = levels[colour[i * IMAGE_COLOURS]];
        }
        elements += count * channels;
    }
}

/* The same, for planes or floats. */
static void store_any(const struct infer_input *input, const struct image *image, void *elements)
{
    size_t area = (size_t)input->width * (size_t)input->height;
    size_t channels = (size_t)input->channels;
    size_t step = input->planar ? 1 : channels;
    for (size_t batch = 0; batch < (size_t)input->tensor->shape.dims[0]; batch++) {
        for (size_t c = 0; c < channels; c++) {
            const uint8_t *level = image->pixels + (input->bgr ? IMAGE_COLOURS - 1 - c : c);
            size_t at = batch * area * channels + c * (input->planar ? area : 1);
            for (size_t i = 0; i < area; i++, level += IMAGE_COLOURS, at += step) {
                if (input->tensor->type == INFER_FLOAT32)
                    ((float *)elements)[at] = input->reals[c][*level];
                else
                    ((uint8_t *)elements)[at] = input->levels[c][*level];
            }
        }
    }
}

static int fit_image(const struct infer_input *input, struct image *image, uint8_t *elements,
                     struct tg_error *err)
{
    const struct infer_tensor *tensor = input->tensor;
    if (input->channels == 0)
        return tg_fail(err, EINVAL, "it is an image, but the model's %s", input->description);
    if (input->channels == 1)
        make_grey(image);

    struct image resized;
    if (image_init(&resized, input->width, input->height, err) < 0)
        return tg_fail_within(err, "the model's input");
    int status = image_resize(&resized, image, input->fit, err);
    if (status == 0 && (input->planar || tensor->type == INFER_FLOAT32))
        store_any(input, &resized, elements);
    else if (status == 0)
        store(input, &resized, elements);
    image_fini(&resized);
    return status;
}

int infer_input_decode(const struct infer_input *input, const void *data, size_t size,
                       void *elements, struct tg_error *err)
{
    if (npy_recognises(data, size))
        return npy_decode(data, size, input->tensor, elements, err);

    struct image image;
    if (image_decode(&image, data, size, err) < 0)
        return -1;
    int status = fit_image(input, &image, elements, err);
    image_fini(&image);
    return status;
}
