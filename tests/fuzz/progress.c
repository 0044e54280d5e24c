/* The lines that a task writes to $TRIGA_PROGRESS. */
#include "tests/fuzz/fuzz.h"

#include <string.h>

#include "agents/node/shepherd/progress_line.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct tg_error err;
    struct gauges gauges = {0};
    char *text = FUZZ_TEXT(data, size);
    for (char *rest = text; rest;)
        progress_line_take(&gauges, strsep(&rest, "\n"), &err);

    struct tg_arena arena = {0};
    const Triga__Progress *progress = gauges_sum_up(&gauges, &arena);
    FUZZ_REQUIRE(gauges.done >= 0 && gauges.done <= gauges.total);
    FUZZ_REQUIRE(!progress || progress->n_points <= PROGRESS_MAX_POINTS);
    for (size_t i = 0; progress && i < progress->n_points; i++)
        FUZZ_REQUIRE(progress_value_is_valid(progress->points[i]));
    tg_arena_fini(&arena);
    gauges_fini(&gauges);
    free(text);
    return 0;
}
