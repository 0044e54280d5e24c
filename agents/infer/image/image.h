/* image.h - pictures as upright 8-bit RGB.
 *
 * Grey is repeated in all three colours, alpha is dropped, 16-bit samples keep their high byte, and
 * colour profiles are ignored. The EXIF orientation is applied. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "common/error.h"

enum {
    IMAGE_COLOURS = 3,
    IMAGE_SIDE_LIMIT = 65535,
    IMAGE_PIXEL_LIMIT = 1 << 27,
    IMAGE_SLACK = 64, /* bytes after the pixels that may be read, so that loops need no ending */
};

/* A zeroed image is empty. */
struct image {
    int width;
    int height;
    uint8_t *pixels; /* row by row, with no gaps */
};

/* A black picture. Fails with EINVAL if the size is past the limits. */
int image_init(struct image *image, int64_t width, int64_t height, struct tg_error *err);
void image_fini(struct image *image);

/* Reads JPEG, PNG or BMP, told apart by content. A file that is truncated or too large fails with
 * EINVAL and leaves the image empty. */
int image_decode(struct image *image, const void *data, size_t size, struct tg_error *err);

static inline uint8_t *image_pixel(const struct image *image, int x, int y)
{
    return image->pixels + ((size_t)y * (size_t)image->width + (size_t)x) * IMAGE_COLOURS;
}
