/* The text of --array and --sweep, and of ID.INDEX. */
#include "tests/fuzz/fuzz.h"

#include "cli/ranges.h"
#include "cli/target.h"
#include "proto/tasks.h"

static void use(const Triga__JobSpec *spec, struct tg_arena *arena)
{
    struct tg_error err;
    uint32_t count;
    uint32_t found;
    if (tasks_count(spec, &count, &err) < 0)
        return;
    FUZZ_REQUIRE(tasks_find_label(spec, tasks_label(spec, count - 1), &found));
    FUZZ_REQUIRE(found == count - 1);
    tasks_expand(spec, count - 1, "{index} {lr}", arena);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct tg_error err;
    struct tg_arena arena = {0};
    const char *text = tg_arena_memdup(&arena, data, size);
    Triga__JobSpec array = TRIGA__JOB_SPEC__INIT;
    Triga__JobSpec sweep = TRIGA__JOB_SPEC__INIT;
    Triga__Target target;
    if (ranges_add_array(&array, text, &arena, &err) == 0)
        use(&array, &arena);
    if (ranges_add_sweep(&sweep, text, &arena, &err) == 0)
        use(&sweep, &arena);
    if (target_parse(text, &target, &err) == 0)
        FUZZ_REQUIRE(target_parse(target_text(target).text, &target, &err) == 0);
    tg_arena_fini(&arena);
    return 0;
}
