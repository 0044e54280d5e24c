/* The file of the fitted cost model. */
#include "tests/fuzz/fuzz.h"

#include <math.h>
#include <string.h>

#include "common/macros.h"
#include "policies/cost/trees.h"

static void read_and_use(const void *data, size_t size)
{
    struct tg_error err;
    struct trees *trees = trees_read(fuzz_file(data, size), &err);
    if (trees) {
        struct features features = {.values[FEATURE_SPREAD] = 9, .candidate_count = 2};
        FUZZ_REQUIRE(isfinite(trees_answer(trees, &features).order));
    }
    free(trees);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    read_and_use(data, size);

    /* No mutation gets past the checksum, so the input also serves as the forests of a sound file.
     */
    struct trees *trees = TG_NEW(struct trees);
    struct forest *forests[] = {&trees->order, &trees->spread, &trees->choice};
    for (size_t i = 0; i < TG_COUNT(forests); i++)
        memcpy(forests[i], data, TG_MIN(size, sizeof(struct forest)));
    struct tg_buffer file = {0};
    trees_encode(trees, &file);
    read_and_use(file.data, file.size);
    tg_buffer_fini(&file);
    free(trees);
    return 0;
}
