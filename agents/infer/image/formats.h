/* formats.h - the decoders behind image_decode(). Private to this folder.
 * Each starts from an empty image, and may leave pixels in it when it fails. */
#pragma once

#include "agents/infer/image/image.h"
#include "common/buffer.h"

struct image_file {
    const uint8_t *data;
    size_t size;
    size_t offset;         /* of the next byte, for decoders that read through callbacks */
    struct tg_buffer exif; /* the decoder's find, starting with IMAGE_EXIF_PREFIX; or empty */
};

#define IMAGE_EXIF_PREFIX "Exif\0" /* and the literal's own NUL */

int image_decode_jpeg(struct image *image, struct image_file *file, struct tg_error *err);
int image_decode_png(struct image *image, struct image_file *file, struct tg_error *err);
int image_decode_bmp(struct image *image, struct image_file *file, struct tg_error *err);
