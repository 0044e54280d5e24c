/* A .trigaignore file. */
#include "tests/fuzz/fuzz.h"

#include "cli/ignore.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = FUZZ_TEXT(data, size);
    struct ignore_list list = {0};
    ignore_add_text(&list, "", text);
    ignore_add_text(&list, "a/b", text);
    ignore_matches(&list, "a/b/build/x.o", false);
    ignore_matches(&list, "a/a/a/a/a/a/a/a/a/a/a/a/a/a/a/a/a/a/a/a/a/a/a/a/a/a/a/a/a/a", true);
    ignore_fini(&list);
    free(text);
    return 0;
}
