/* Blending is fast where one weight applies to many bytes that lie side by side, as it does down a
 * picture. To blend across it, a band of rows is transposed, blended and transposed back. */
#include "agents/infer/image/resize.h"

#include <math.h>
#include <string.h>

#include "common/alloc.h"
#include "common/macros.h"

enum {
    WEIGHT_BITS = 22,
    HALF = 1 << (WEIGHT_BITS - 1),
    BAND = 16,                    /* rows */
    STRIP = BAND * IMAGE_COLOURS, /* bytes that are blended at once: one column of a band */
};

_Static_assert((int)STRIP <= (int)IMAGE_SLACK, "a strip may start at a picture's last byte");

/* x86-64 needs more than its oldest instructions to multiply vectors of 32 bits. */
#ifdef __x86_64__
#define WITH_AVX2_TOO __attribute__((target_clones("avx2", "default")))
#else
#define WITH_AVX2_TOO
#endif

typedef uint8_t band_bytes __attribute__((vector_size(BAND)));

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

/* Blends strips that lie `stride` bytes apart. */
WITH_AVX2_TOO static void blend(uint8_t *restrict to, const uint8_t *from, size_t stride,
                                const struct taps *taps)
{
    int32_t sums[STRIP];
    for (size_t i = 0; i < STRIP; i++)
        sums[i] = HALF;
    for (int tap = 0; tap < taps->count; tap++)
        for (size_t i = 0; i < STRIP; i++)
            sums[i] += from[(size_t)tap * stride + i] * taps->weights[tap];
    for (size_t i = 0; i < STRIP; i++)
        to[i] = (uint8_t)TG_MIN(sums[i] >> WEIGHT_BITS, UINT8_MAX);
}

/* Each round interleaves the upper half of the square with the lower. */
static inline void transpose(band_bytes square[BAND])
{
#pragma GCC unroll 4
    for (int round = 0; round < 4; round++) {
        band_bytes next[BAND];
        for (int i = 0; i < BAND / 2; i++) {
            band_bytes a = square[i];
            band_bytes b = square[i + BAND / 2];
            next[2 * i] = __builtin_shufflevector(a, b, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6,
                                                  22, 7, 23);
            next[2 * i + 1] = __builtin_shufflevector(a, b, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28,
                                                      13, 29, 14, 30, 15, 31);
        }
        for (int i = 0; i < BAND; i++)
            square[i] = next[i];
    }
}

/* The band of the part that starts at its row `top`. Past the last row, that row is repeated. */
static void load_band(uint8_t *band, const struct image *from, struct rectangle part, int top)
{
    const uint8_t *rows[BAND];
    for (int i = 0; i < BAND; i++)
        rows[i] = image_pixel(from, part.x, part.y + TG_MIN(top + i, part.height - 1));
    for (size_t at = 0; at < (size_t)part.width * IMAGE_COLOURS; at += BAND) {
        band_bytes square[BAND];
        for (int i = 0; i < BAND; i++)
            memcpy(&square[i], rows[i] + at, BAND);
        transpose(square);
        memcpy(band + at * BAND, square, sizeof square);
    }
}

static void store_band(struct image *to, int top, const uint8_t *band)
{
    size_t length = (size_t)to->width * IMAGE_COLOURS;
    int count = TG_MIN(to->height - top, BAND);
    uint8_t *first = image_pixel(to, 0, top);
    for (size_t at = 0; at < length; at += BAND) {
        band_bytes square[BAND];
        memcpy(square, band + at * BAND, sizeof square);
        transpose(square);
        for (int i = 0; i < count; i++) {
            if (at + BAND <= length)
                memcpy(first + (size_t)i * length + at, &square[i], BAND);
            else
                memcpy(first + (size_t)i * length + at, &square[i], length - at);
        }
    }
}

static void resize_rows(struct image *to, const struct image *from, struct rectangle part)
{
    struct taps *columns = tg_calloc((size_t)to->width, sizeof *columns);
    for (int x = 0; x < to->width; x++) {
        columns[x] = taps_init(part.width, to->width);
        taps_place(&columns[x], part.width, to->width, x);
    }
    uint8_t *before = tg_calloc((size_t)part.width + BAND, STRIP);
    uint8_t *after = tg_calloc((size_t)to->width + BAND, STRIP);
    for (int top = 0; top < part.height; top += BAND) {
        load_band(before, from, part, top);
        for (int x = 0; x < to->width; x++)
            blend(after + x * STRIP, before + columns[x].first * STRIP, STRIP, &columns[x]);
        store_band(to, top, after);
    }
    free(after);
    free(before);
    for (int x = 0; x < to->width; x++)
        free(columns[x].weights);
    free(columns);
}

static void resize_columns(struct image *to, struct rectangle place, const struct image *from)
{
    size_t length = (size_t)from->width * IMAGE_COLOURS;
    uint8_t *row = tg_calloc(length + STRIP, 1);
    struct taps taps = taps_init(from->height, place.height);
    for (int y = 0; y < place.height; y++) {
        taps_place(&taps, from->height, place.height, y);
        for (size_t at = 0; at < length; at += STRIP)
            blend(row + at, image_pixel(from, 0, taps.first) + at, length, &taps);
        memcpy(image_pixel(to, place.x, place.y + y), row, length);
    }
    free(taps.weights);
    free(row);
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
