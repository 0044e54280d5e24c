#include <errno.h>
#include <setjmp.h>
#include <stdio.h>
#include <string.h>

#include <jpeglib.h>

#include <jerror.h>

#include "agents/infer/image/formats.h"

enum {
    SCAN_LIMIT = 200 /* Each is a pass over the whole picture. Encoders write about ten. */
};

struct decoder {
    struct jpeg_decompress_struct jpeg;
    struct jpeg_error_mgr errors;
    struct jpeg_progress_mgr progress;
    jmp_buf escape;
    struct tg_error *err;
};

static void give_up(j_common_ptr jpeg, const char *cause)
{
    struct decoder *decoder = jpeg->client_data;
    tg_error_set(decoder->err, EINVAL, "%s", cause);
    longjmp(decoder->escape, 1);
}

static void on_error(j_common_ptr jpeg)
{
    char message[JMSG_LENGTH_MAX];
    jpeg->err->format_message(jpeg, message);
    give_up(jpeg, message);
}

/* libjpeg merely warns when it makes pixels up. Its other warnings are harmless. */
static void on_message(j_common_ptr jpeg, int level)
{
    int code = level < 0 ? jpeg->err->msg_code : JMSG_NOMESSAGE;
    if (code == JWRN_JPEG_EOF)
        give_up(jpeg, "the file is truncated");
    if (code == JWRN_HIT_MARKER || code == JWRN_HUFF_BAD_CODE || code == JWRN_MUST_RESYNC)
        on_error(jpeg);
}

static void on_progress(j_common_ptr jpeg)
{
    const struct decoder *decoder = jpeg->client_data;
    if (decoder->jpeg.input_scan_number > SCAN_LIMIT)
        give_up(jpeg, "it has too many progressive scans");
}

static void keep_exif(j_decompress_ptr jpeg, struct tg_buffer *exif)
{
    for (jpeg_saved_marker_ptr at = jpeg->marker_list; at && exif->size == 0; at = at->next)
        if (at->data_length > sizeof IMAGE_EXIF_PREFIX &&
            memcmp(at->data, IMAGE_EXIF_PREFIX, sizeof IMAGE_EXIF_PREFIX) == 0)
            tg_buffer_append(exif, at->data, at->data_length);
}

/* libjpeg does not turn CMYK into RGB. The inks are stored inverted, so 255 is none. */
static void read_cmyk(j_decompress_ptr jpeg, struct image *image)
{
    JSAMPARRAY row =
        jpeg->mem->alloc_sarray((j_common_ptr)jpeg, JPOOL_IMAGE, 4 * jpeg->output_width, 1);
    uint8_t *out = image->pixels;
    while (jpeg->output_scanline < jpeg->output_height) {
        jpeg_read_scanlines(jpeg, row, 1);
        for (const uint8_t *inks = row[0]; inks < row[0] + 4 * image->width; inks += 4)
            for (int colour = 0; colour < IMAGE_COLOURS; colour++)
                *out++ = (uint8_t)((inks[colour] * inks[3] + 127) / 255);
    }
}

static void read_rgb(j_decompress_ptr jpeg, struct image *image)
{
    while (jpeg->output_scanline < jpeg->output_height) {
        JSAMPROW row = image_pixel(image, 0, (int)jpeg->output_scanline);
        jpeg_read_scanlines(jpeg, &row, 1);
    }
}

static int decode(struct decoder *decoder, struct image *image, struct image_file *file)
{
    j_decompress_ptr jpeg = &decoder->jpeg;
    if (setjmp(decoder->escape))
        return -1;

    jpeg_create_decompress(jpeg);
    jpeg->progress = &decoder->progress;
    jpeg_mem_src(jpeg, file->data, file->size);
    jpeg_save_markers(jpeg, JPEG_APP0 + 1, UINT16_MAX);
    jpeg_read_header(jpeg, TRUE);
    keep_exif(jpeg, &file->exif);
    if (image_init(image, jpeg->image_width, jpeg->image_height, decoder->err) < 0)
        return -1;

    jpeg->dct_method = JDCT_ISLOW; /* exact, so the same on every processor */
    jpeg->out_color_space = jpeg->num_components == 4 ? JCS_CMYK : JCS_RGB;
    jpeg_start_decompress(jpeg);
    if (jpeg->out_color_space == JCS_CMYK)
        read_cmyk(jpeg, image);
    else
        read_rgb(jpeg, image);
    return 0;
}

int image_decode_jpeg(struct image *image, struct image_file *file, struct tg_error *err)
{
    struct decoder decoder = {.progress.progress_monitor = on_progress, .err = err};
    decoder.jpeg.client_data = &decoder;
    decoder.jpeg.err = jpeg_std_error(&decoder.errors);
    decoder.errors.error_exit = on_error;
    decoder.errors.emit_message = on_message;

    int status = decode(&decoder, image, file);
    jpeg_destroy_decompress(&decoder.jpeg);
    return status;
}
