/* A JPEG, PNG or BMP file, with its EXIF orientation. */
#include "tests/fuzz/fuzz.h"

#include "agents/infer/image/image.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct tg_error err;
    struct image image;
    if (image_decode(&image, data, size, &err) < 0) {
        FUZZ_REQUIRE(!image.pixels);
        return 0;
    }
    FUZZ_REQUIRE(image.width > 0 && image.height > 0);
    image_pixel(&image, image.width - 1, image.height - 1)[IMAGE_COLOURS - 1] = 0;
    image_fini(&image);
    return 0;
}
