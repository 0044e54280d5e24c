#include <errno.h>
#include <png.h>
#include <string.h>

#include "agents/infer/image/formats.h"
#include "common/macros.h"

static void on_error(png_structp png, const char *message)
{
    tg_error_set(png_get_error_ptr(png), EINVAL, "%s", message);
    png_longjmp(png, 1);
}

/* Warnings are about parts that do not affect the pixels, such as colour profiles. */
static void on_warning(png_structp png TG_UNUSED, const char *message TG_UNUSED)
{
}

static void on_read(png_structp png, uint8_t *out, size_t size)
{
    struct image_file *file = png_get_io_ptr(png);
    if (size > file->size - file->offset)
        png_error(png, "the file is truncated");
    memcpy(out, file->data + file->offset, size);
    file->offset += size;
}

static void keep_exif(png_structp png, png_infop info, struct tg_buffer *exif)
{
    png_uint_32 size;
    png_bytep data;
    if (png_get_eXIf_1(png, info, &size, &data)) {
        tg_buffer_append(exif, IMAGE_EXIF_PREFIX, sizeof IMAGE_EXIF_PREFIX);
        tg_buffer_append(exif, data, size);
    }
}

static void read_pixels(png_structp png, png_infop info, struct image *image)
{
    png_set_expand(png);
    png_set_strip_16(png);
    png_set_strip_alpha(png);
    png_set_gray_to_rgb(png);
    int passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);
    if (png_get_rowbytes(png, info) != (size_t)image->width * IMAGE_COLOURS)
        png_error(png, "its pixels cannot be made RGB");

    for (int pass = 0; pass < passes; pass++)
        for (int y = 0; y < image->height; y++)
            png_read_row(png, image_pixel(image, 0, y), NULL);
}

static int decode(png_structp png, png_infop info, struct image *image, struct image_file *file)
{
    if (setjmp(png_jmpbuf(png)))
        return -1;

    png_set_read_fn(png, file, on_read);
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX); /* image_init() has its own */
    png_read_info(png, info);
    if (image_init(image, png_get_image_width(png, info), png_get_image_height(png, info),
                   png_get_error_ptr(png)) < 0)
        return -1;
    read_pixels(png, info, image);
    png_read_end(png, info); /* EXIF may come after the pixels */
    keep_exif(png, info, &file->exif);
    return 0;
}

int image_decode_png(struct image *image, struct image_file *file, struct tg_error *err)
{
    png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, err, on_error, on_warning);
    png_infop info = png_create_info_struct(png);
    int status = info ? decode(png, info, image, file) : tg_fail(err, ENOMEM, "out of memory");
    png_destroy_read_struct(&png, &info, NULL);
    return status;
}
