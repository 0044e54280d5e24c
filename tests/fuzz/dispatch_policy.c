/* The weights of a dispatch policy. */
#include "tests/fuzz/fuzz.h"

#include "policies/rl/file.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct tg_error err;
    union rl_weights weights;
    char *text = FUZZ_TEXT(data, size);
    rl_file_parse(text, &weights, &err);
    free(text);
    return 0;
}
