#include <stdio.h>

#include "agents/infer/image/resize.h"
#include "common/digest.h"
#include "common/rng.h"
#include "tests/unit/infer/support.h"

#define IMAGES FIXTURES "/images/"

static struct tg_error err;

TestSuite(image, .fini = support_fini, .timeout = TIMEOUT_S);

static struct image decode(struct blob file)
{
    struct image image;
    cr_assert_eq(image_decode(&image, file.data, file.size, &err), 0, "%s", err.message);
    return image;
}

static struct image resized(const struct image *from, int width, int height, enum image_fit fit)
{
    struct image to;
    cr_assert_eq(image_init(&to, width, height, &err), 0);
    cr_assert_eq(image_resize(&to, from, fit, &err), 0);
    return to;
}

/* Releases the image. */
static void expect_image(struct image image, const char *size, const char *hash, const char *name)
{
    char actual_size[32];
    snprintf(actual_size, sizeof actual_size, "%dx%d", image.width, image.height);
    struct tg_digest digest =
        tg_digest_of(image.pixels, (size_t)image.width * (size_t)image.height * IMAGE_COLOURS);
    cr_expect_str_eq(actual_size, size, "%s", name);
    cr_expect_str_eq(digest.hex, hash, "%s", name);
    image_fini(&image);
}

static void expect_folder(const char *folder)
{
    for (struct table row = table_of(slurp("%simages.tsv", folder)); table_next(&row);)
        expect_image(decode(slurp("%s%s", folder, row.fields[0])), row.fields[1], row.fields[2],
                     row.fields[0]);
}

Test(image, every_form_decodes_as_in_pillow)
{
    expect_folder(IMAGES);
}

Test(image, real_photos_decode_as_in_pillow)
{
    require_shared();
    expect_folder(SHARED "/images/");
}

Test(image, resizing_equals_pillows)
{
    struct image from = decode(slurp(IMAGES "rgb.png"));
    for (struct table row = table_of(slurp(IMAGES "resized.tsv")); table_next(&row);) {
        char *times;
        int width = (int)strtol(row.fields[0], &times, 10);
        int height = (int)strtol(times + 1, NULL, 10);
        expect_image(resized(&from, width, height, IMAGE_STRETCH), row.fields[0], row.fields[1],
                     row.fields[0]);
    }
    image_fini(&from);
}

Test(image, cropping_and_padding_keep_the_middle)
{
    struct image from = decode(slurp(IMAGES "rgb.png")); /* 21x13 */
    struct image cropped = resized(&from, 13, 13, IMAGE_CROP);
    struct image padded = resized(&from, 21, 21, IMAGE_PAD);
    for (int y = 0; y < 13; y++) {
        cr_expect_arr_eq(image_pixel(&cropped, 0, y), image_pixel(&from, 4, y), 13 * 3);
        cr_expect_arr_eq(image_pixel(&padded, 0, y + 4), image_pixel(&from, 0, y), 21 * 3);
    }
    const uint8_t black[4 * 21 * 3] = {0};
    cr_expect_arr_eq(padded.pixels, black, sizeof black);
    cr_expect_arr_eq(image_pixel(&padded, 0, 17), black, sizeof black);
    image_fini(&padded);
    image_fini(&cropped);
    image_fini(&from);
}

Test(image, a_truncated_file_fails_and_says_so)
{
    for (struct table row = table_of(slurp(IMAGES "images.tsv")); table_next(&row);) {
        struct blob file = slurp(IMAGES "%s", row.fields[0]);

        /* The last few bytes may be padding, which nobody misses. */
        for (size_t size = 4; size < file.size - 4; size += 3) {
            uint8_t *copy = exact_copy(file, size);
            struct image image;
            cr_assert_eq(image_decode(&image, copy, size, &err), -1, "%s", row.fields[0]);
            cr_assert(strstr(err.message, "truncated"), "%s: %s", row.fields[0], err.message);
            free(copy);
        }
    }
}

Test(image, a_mutated_file_fails_or_gives_pixels)
{
    struct tg_rng rng = tg_rng_seeded(1);
    for (struct table row = table_of(slurp(IMAGES "images.tsv")); table_next(&row);) {
        struct blob file = slurp(IMAGES "%s", row.fields[0]);
        for (int i = 0; i < 100; i++) {
            uint8_t *copy = exact_copy(file, file.size);
            copy[tg_rng_below(&rng, (uint32_t)file.size)] ^= (uint8_t)(1 << tg_rng_below(&rng, 8));
            struct image image;
            int status = image_decode(&image, copy, file.size, &err);
            cr_assert_eq(status == 0, image.pixels != NULL);
            image_fini(&image);
            free(copy);
        }
    }
}

Test(image, a_huge_size_is_refused_from_the_header)
{
    struct blob file = slurp(IMAGES "rgb.bmp");
    const int32_t size[] = {60000, 60000};
    memcpy(file.data + 18, size, sizeof size);
    struct image image;
    cr_assert_eq(image_decode(&image, file.data, file.size, &err), -1);
    cr_expect(strstr(err.message, "60000x60000 pixels is outside the limits"), "%s", err.message);
}
