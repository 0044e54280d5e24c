/* A script with #SBATCH lines. */
#include "tests/fuzz/fuzz.h"

#include <string.h>

#include "cli/sbatch.h"
#include "common/text.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = FUZZ_TEXT(data, size);
    struct tg_error err;
    struct tg_arena arena = {0};
    struct sbatch sbatch;
    if (sbatch_is_script(text) && sbatch_read(&sbatch, text, &arena, &err) == 0) {
        size_t shapes = 0;
        for (size_t i = 0; i < sbatch.n_options; i++)
            shapes += strcmp(sbatch.options[i].name, "on") == 0;
        FUZZ_REQUIRE(shapes == 1);
    } else if (sbatch_is_script(text)) {
        FUZZ_REQUIRE(tg_text_starts_with(err.message, "line "));
    }
    tg_arena_fini(&arena);
    free(text);
    return 0;
}
