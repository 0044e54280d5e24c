#include "agents/infer/image/image.h"

#include <errno.h>
#include <inttypes.h>
#include <libexif/exif-data.h>
#include <stdbool.h>
#include <string.h>

#include "agents/infer/image/formats.h"
#include "common/alloc.h"
#include "common/macros.h"

enum {
    TILE = 64 /* pixels on a side */
};

static const struct format {
    const char *name;
    const char *magic;
    int (*decode)(struct image *image, struct image_file *file, struct tg_error *err);
} formats[] = {
    {"JPEG", "\xff\xd8\xff", image_decode_jpeg},
    {"PNG", "\x89PNG", image_decode_png},
    {"BMP", "BM", image_decode_bmp},
};

/* For each EXIF orientation, how to find an upright pixel among the stored ones. */
static const struct turn {
    bool transposed;
    bool from_right;
    bool from_bottom;
} turns[] = {
    [2] = {.from_right = true},
    [3] = {.from_right = true, .from_bottom = true},
    [4] = {.from_bottom = true},
    [5] = {.transposed = true},
    [6] = {.transposed = true, .from_bottom = true},
    [7] = {.transposed = true, .from_right = true, .from_bottom = true},
    [8] = {.transposed = true, .from_right = true},
};

int image_init(struct image *image, int64_t width, int64_t height, struct tg_error *err)
{
    if (width < 1 || height < 1 || width > IMAGE_SIDE_LIMIT || height > IMAGE_SIDE_LIMIT ||
        width * height > IMAGE_PIXEL_LIMIT)
        return tg_fail(err, EINVAL,
                       "%" PRId64 "x%" PRId64 " pixels is outside the limits of 1 to %d on a side "
                       "and %d million in all",
                       width, height, IMAGE_SIDE_LIMIT, IMAGE_PIXEL_LIMIT / 1000000);
    image->width = (int)width;
    image->height = (int)height;
    image->pixels = tg_calloc((size_t)(width * height) * IMAGE_COLOURS + IMAGE_SLACK, 1);
    return 0;
}

void image_fini(struct image *image)
{
    free(image->pixels);
    *image = (struct image){0};
}

/* 0 if there is none. */
static unsigned read_orientation(const struct tg_buffer *exif)
{
    if (exif->size == 0)
        return 0;
    ExifData *data = exif_data_new_from_data((const uint8_t *)exif->data, (unsigned)exif->size);
    if (!data)
        return 0;
    ExifEntry *entry = exif_content_get_entry(data->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION);
    unsigned orientation = 0;
    if (entry && entry->format == EXIF_FORMAT_SHORT && entry->size >= 2)
        orientation = exif_get_short(entry->data, exif_data_get_byte_order(data));
    exif_data_unref(data);
    return orientation;
}

/* A tile at a time, or else each pixel of a transposed row would come from another page. */
static void turn_tile(struct image *upright, const struct image *stored, struct turn turn, int left,
                      int top)
{
    ptrdiff_t across = turn.from_right ? -IMAGE_COLOURS : IMAGE_COLOURS;
    ptrdiff_t down = (ptrdiff_t)IMAGE_COLOURS * (turn.from_bottom ? -stored->width : stored->width);
    ptrdiff_t x_step = turn.transposed ? down : across;
    ptrdiff_t y_step = turn.transposed ? across : down;
    const uint8_t *corner = image_pixel(stored, turn.from_right ? stored->width - 1 : 0,
                                        turn.from_bottom ? stored->height - 1 : 0);
    int right = TG_MIN(left + TILE, upright->width);
    for (int y = top; y < TG_MIN(top + TILE, upright->height); y++) {
        uint8_t *row = image_pixel(upright, 0, y);
        for (int x = left; x < right; x++)
            memcpy(row + x * IMAGE_COLOURS, corner + y * y_step + x * x_step, IMAGE_COLOURS);
    }
}

static int turn_upright(struct image *image, unsigned orientation, struct tg_error *err)
{
    if (orientation < 2 || orientation >= TG_COUNT(turns))
        return 0;
    struct turn turn = turns[orientation];
    struct image upright;
    if (image_init(&upright, turn.transposed ? image->height : image->width,
                   turn.transposed ? image->width : image->height, err) < 0)
        return -1;

    for (int top = 0; top < upright.height; top += TILE)
        for (int left = 0; left < upright.width; left += TILE)
            turn_tile(&upright, image, turn, left, top);
    image_fini(image);
    *image = upright;
    return 0;
}

static const struct format *recognise(const void *data, size_t size)
{
    for (size_t i = 0; i < TG_COUNT(formats); i++) {
        size_t length = strlen(formats[i].magic);
        if (size >= length && memcmp(data, formats[i].magic, length) == 0)
            return &formats[i];
    }
    return NULL;
}

int image_decode(struct image *image, const void *data, size_t size, struct tg_error *err)
{
    *image = (struct image){0};
    const struct format *format = recognise(data, size);
    if (size == 0)
        return tg_fail(err, EINVAL, "the file is empty");
    if (!format)
        return tg_fail(err, EINVAL, "it is not a JPEG, PNG, BMP or .npy file; convert it to one");

    struct image_file file = {.data = data, .size = size};
    int status = format->decode(image, &file, err);
    if (status == 0)
        status = turn_upright(image, read_orientation(&file.exif), err);
    if (status < 0) {
        tg_error_prefix(err, "cannot decode the %s", format->name);
        image_fini(image);
    }
    tg_buffer_fini(&file.exif);
    return status;
}
