/* resize.h - antialiased bilinear resizing, with the same pixels as BILINEAR in Pillow 12.
 *
 * Pixels are combined in integers. The weights come from the four basic operations on doubles,
 * which every processor rounds alike. */
#pragma once

#include "agents/infer/image/image.h"

/* What to do when the two shapes differ. */
enum image_fit {
    IMAGE_STRETCH, /* distort the whole picture */
    IMAGE_CROP,    /* keep the largest middle part that has the new shape */
    IMAGE_PAD,     /* centre the whole picture on black */
};

/* Draws `from` on `to`, which is as image_init() left it. */
int image_resize(struct image *to, const struct image *from, enum image_fit fit,
                 struct tg_error *err);
