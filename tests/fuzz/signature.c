/* A command, with NULs between its arguments; and the stored text of a signature. */
#include "tests/fuzz/fuzz.h"

#include <string.h>

#include "common/array.h"
#include "policies/signature.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = FUZZ_TEXT(data, size);
    TG_ARRAY(const char *) argv = {0};
    for (const char *at = text; at <= text + size; at += strlen(at) + 1)
        TG_PUSH(&argv, at);
    struct signature made =
        signature_make(&(struct signature_source){.argv = argv.items, .argc = argv.count});

    /* One that did not read back would keep the daemon from starting. */
    struct tg_error err;
    struct signature read;
    FUZZ_REQUIRE(signature_parse(signature_text(&made).text, &read, &err) == 0);
    FUZZ_REQUIRE(strcmp(signature_text(&read).text, signature_text(&made).text) == 0);

    if (signature_parse(text, &read, &err) == 0)
        FUZZ_REQUIRE(read.number_count <= SIGNATURE_MAX_NUMBERS);
    TG_ARRAY_FREE(&argv);
    free(text);
    return 0;
}
