/* A .npy file, read as the input of a small model. */
#include "tests/fuzz/fuzz.h"

#include "agents/infer/npy.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct infer_tensor tensor = {.type = INFER_UINT8, .shape = {3, {1, 2, 3}}};
    struct tg_error err;
    uint8_t elements[6];
    if (npy_decode(data, size, &tensor, elements, &err) == 0)
        FUZZ_REQUIRE(npy_recognises(data, size));
    return 0;
}
