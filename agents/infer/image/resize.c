#include "agents/infer/image/resize.h"

#include <math.h>

#include "common/alloc.h"
#include "common/macros.h"

enum {
    WEIGHT_BITS = 22,
    HALF = 1 << (WEIGHT_BITS - 1),
};

struct rectangle {
    int x;
    int y;
    int width;
    int height;
};

/* The old pixels that make up one new one, along one axis. */
struct taps {
    int first;
    int count;
    int32_t *weights;
};

/* Room for the weights of any pixel along the axis. */
static struct taps taps_init(int old_size, int new_size)
{
    size_t most = 2 * ((size_t)old_size / (size_t)new_size + 2);
    return (struct taps){.weights = tg_calloc(most, sizeof(int32_t))};
}

static double triangle(int old_index, double centre, double radius)
{
    double distance = fabs((old_index - centre + 0.5) * (1 / radius));
    return distance < 1 ? 1 - distance : 0;
}

static void taps_place(struct taps *taps, int old_size, int new_size, int new_index)
{
    double ratio = (double)old_size / new_size;
    double radius = TG_MAX(ratio, 1);
    double centre = (new_index + 0.5) * ratio;
    taps->first = TG_MAX((int)(centre - radius + 0.5), 0);
    taps->count = TG_MIN((int)(centre + radius + 0.5), old_size) - taps->first;

    double total = 0;
    for (int i = 0; i < taps->count; i++)
        total += triangle(taps->first + i, centre, radius);
    for (int i = 0; i < taps->count; i++) {
        double share = triangle(taps->first + i, centre, radius) / total;
        taps->weights[i] = (int32_t)floor(share * (1 << WEIGHT_BITS) + 0.5);
    }
}

/* Blends pixels that lie `stride` bytes apart. */
static void blend(uint8_t *to, const uint8_t *from, size_t stride, const struct taps *taps)
{
    int32_t sums[IMAGE_COLOURS] = {HALF, HALF, HALF};
    for (int i = 0; i < taps->count; i++)
        for (int colour = 0; colour < IMAGE_COLOURS; colour++)
            sums[colour] += from[(size_t)i * stride + (size_t)colour] * taps->weights[i];
    for (int colour = 0; colour < IMAGE_COLOURS; colour++)
        to[colour] = (uint8_t)TG_MIN(sums[colour] >> WEIGHT_BITS, UINT8_MAX);
}

static void resize_rows(struct image *to, const struct image *from, struct rectangle part)
{
    /* Every row uses the same taps, and memory is read fastest a row at a time. */
    struct taps *columns = tg_calloc((size_t)to->width, sizeof *columns);
    for (int x = 0; x < to->width; x++) {
        columns[x] = taps_init(part.width, to->width);
        taps_place(&columns[x], part.width, to->width, x);
    }
    for (int y = 0; y < part.height; y++)
        for (int x = 0; x < to->width; x++)
            blend(image_pixel(to, x, y), image_pixel(from, part.x + columns[x].first, part.y + y),
                  IMAGE_COLOURS, &columns[x]);
    for (int x = 0; x < to->width; x++)
        free(columns[x].weights);
    free(columns);
}

static void resize_columns(struct image *to, struct rectangle place, const struct image *from)
{
    struct taps taps = taps_init(from->height, place.height);
    for (int y = 0; y < place.height; y++) {
        taps_place(&taps, from->height, place.height, y);
        for (int x = 0; x < from->width; x++)
            blend(image_pixel(to, place.x + x, place.y + y), image_pixel(from, x, taps.first),
                  (size_t)from->width * IMAGE_COLOURS, &taps);
    }
    free(taps.weights);
}

static int scale_side(int side, int numerator, int denominator)
{
    int64_t rounded = ((int64_t)side * numerator + denominator / 2) / denominator;
    return (int)TG_MAX(rounded, 1);
}

/* The largest rectangle in the middle of `frame` that has the proportions of `model`. */
static struct rectangle middle_of(const struct image *frame, const struct image *model)
{
    int width = frame->width;
    int height = frame->height;
    if ((int64_t)width * model->height > (int64_t)height * model->width)
        width = scale_side(height, model->width, model->height);
    else
        height = scale_side(width, model->height, model->width);
    return (struct rectangle){(frame->width - width) / 2, (frame->height - height) / 2, width,
                              height};
}

int image_resize(struct image *to, const struct image *from, enum image_fit fit,
                 struct tg_error *err)
{
    struct rectangle part = middle_of(from, fit == IMAGE_CROP ? to : from);
    struct rectangle place = middle_of(to, fit == IMAGE_PAD ? from : to);

    struct image narrowed;
    if (image_init(&narrowed, place.width, part.height, err) < 0)
        return tg_fail_within(err, "cannot resize it");
    resize_rows(&narrowed, from, part);
    resize_columns(to, place, &narrowed);
    image_fini(&narrowed);
    return 0;
}
