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

/* As batch x height x width x channels, or with the channels second. */
static struct infer_shape with_four_dimensions(const struct infer_shape *shape)
{
    const int *dims = shape->dims;
    if (shape->rank != 3)
        return *shape;
    bool lacks_batch = dims[0] > 1 && (are_colours(dims[2]) || are_colours(dims[0]));
    return lacks_batch ? (struct infer_shape){4, {1, dims[0], dims[1], dims[2]}}
                       : (struct infer_shape){4, {dims[0], dims[1], dims[2], 1}};
}

static void find_layout(struct infer_input *input)
{
    enum infer_type type = input->tensor->type;
    struct infer_shape shape = with_four_dimensions(&input->tensor->shape);
    bool planar = !are_colours(shape.dims[3]);
    int channels = shape.dims[planar ? 1 : 3];
    if (shape.rank != 4 || !are_colours(channels) ||
        (!infer_type_is_byte(type) && type != INFER_FLOAT32))
        return;
    input->channels = channels;
    input->planar = planar;
    input->batch = shape.dims[0];
    input->height = shape.dims[1 + planar];
    input->width = shape.dims[2 + planar];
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

static void describe_colours(struct tg_buffer *text, const double *values, int channels)
{
    tg_buffer_printf(text, "%g", values[0]);
    if (channels > 1 && (values[1] != values[0] || values[2] != values[0]))
        tg_buffer_printf(text, ",%g,%g", values[1], values[2]);
}

static void describe_normalisation(struct tg_buffer *text, const struct infer_normalisation *by,
                                   int channels)
{
    tg_buffer_printf(text, "mean ");
    describe_colours(text, by->mean, channels);
    tg_buffer_printf(text, " and std ");
    describe_colours(text, by->std, channels);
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
    if (by)
        describe_normalisation(text, by, input->channels);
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
    describe_normalisation(text, &by, input->channels);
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
        if (options->from_user || options->bgr || options->fit != IMAGE_STRETCH)
            tg_buffer_printf(&text, ", to which the options for images do not apply");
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

/* One colour of every pixel, to elements that are `step` apart. */
static void store_bytes(uint8_t *restrict elements, size_t step, const uint8_t *colour,
                        size_t count, const uint8_t *levels)
{
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        elements[i * step] = levels[colour[i * IMAGE_COLOURS]];
}

static void store_reals(float *restrict elements, size_t step, const uint8_t *colour, size_t count,
                        const float *reals)
{
    for (size_t i = 0; i < count; i++)
        elements[i * step] = reals[colour[i * IMAGE_COLOURS]];
}

static void store(const struct infer_input *input, const struct image *image, void *elements)
{
    size_t area = (size_t)input->width * (size_t)input->height;
    size_t channels = (size_t)input->channels;
    size_t step = input->planar ? 1 : channels;
    for (size_t item = 0; item < (size_t)input->batch; item++) {
        for (size_t c = 0; c < channels; c++) {
            const uint8_t *colour = image->pixels + (input->bgr ? IMAGE_COLOURS - 1 - c : c);
            size_t first = item * area * channels + c * (input->planar ? area : 1);
            if (input->tensor->type == INFER_FLOAT32)
                store_reals((float *)elements + first, step, colour, area, input->reals[c]);
            else
                store_bytes((uint8_t *)elements + first, step, colour, area, input->levels[c]);
        }
    }
}

static int fit_image(const struct infer_input *input, struct image *image, uint8_t *elements,
                     struct tg_error *err)
{
    if (input->channels == 0)
        return tg_fail(err, EINVAL, "it is an image, but the model's %s", input->description);
    if (input->channels == 1)
        make_grey(image);

    struct image resized;
    if (image_init(&resized, input->width, input->height, err) < 0)
        return tg_fail_within(err, "the model's input");
    int status = image_resize(&resized, image, input->fit, err);
    if (status == 0)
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
