/* The text of --on. Its canonical form is stored, so it must read back the same. */
#include "tests/fuzz/fuzz.h"

#include <string.h>

#include "policies/shape.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct tg_error err;
    struct shape shape;
    char *text = FUZZ_TEXT(data, size);
    if (shape_parse(text, &shape, &err) == 0) {
        struct shape_text canonical = shape_text(&shape);
        shape_model_matches(shape.model, text);
        FUZZ_REQUIRE(shape_parse(canonical.text, &shape, &err) == 0);
        FUZZ_REQUIRE(strcmp(shape_text(&shape).text, canonical.text) == 0);
    }
    free(text);
    return 0;
}
