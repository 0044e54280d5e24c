/* stb reads zeros past the end of a file and reports success, so it is fed through callbacks that
 * notice when it asks for more than there is. */
#include <errno.h>
#include <stb/stb_image.h>
#include <stdbool.h>
#include <string.h>

#include "agents/infer/image/formats.h"
#include "common/macros.h"

struct source {
    struct image_file file;
    bool ran_out;
};

static int on_read(void *context, char *out, int wanted)
{
    struct source *source = context;
    size_t size = TG_MIN((size_t)wanted, source->file.size - source->file.offset);
    memcpy(out, source->file.data + source->file.offset, size);
    source->file.offset += size;
    source->ran_out |= size == 0;
    return (int)size;
}

static void on_skip(void *context, int size)
{
    struct image_file *file = &((struct source *)context)->file;
    file->offset += TG_MIN((size_t)size, file->size - file->offset);
}

static int on_eof(void *context)
{
    const struct source *source = context;
    return source->file.offset == source->file.size;
}

static const stbi_io_callbacks callbacks = {on_read, on_skip, on_eof};

static int refuse(const struct source *source, struct tg_error *err)
{
    if (source->ran_out)
        return tg_fail(err, EINVAL, "the file is truncated");
    return tg_fail(err, EINVAL, "it is damaged or compressed; save it as PNG");
}

int image_decode_bmp(struct image *image, struct image_file *file, struct tg_error *err)
{
    struct source source = {.file = *file};
    int width;
    int height; /* negative here if the top row comes first */
    if (!stbi_info_from_callbacks(&callbacks, &source, &width, &height, NULL))
        return refuse(&source, err);
    if (image_init(image, width, llabs(height), err) < 0)
        return -1;

    source = (struct source){.file = *file};
    uint8_t *pixels =
        stbi_load_from_callbacks(&callbacks, &source, &width, &height, NULL, IMAGE_COLOURS);
    bool whole = pixels && !source.ran_out && width == image->width && height == image->height;
    if (whole)
        memcpy(image->pixels, pixels, (size_t)width * (size_t)height * IMAGE_COLOURS);
    stbi_image_free(pixels);
    return whole ? 0 : refuse(&source, err);
}
