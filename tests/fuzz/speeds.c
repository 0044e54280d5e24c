/* The table of speeds that goes with a Gavel trace. */
#include "tests/fuzz/fuzz.h"

#include "sim/readers/speeds.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct tg_error err;
    struct tg_arena arena = {0};
    struct trace_truth truth = {0};
    struct speed_table *table = speed_table_read(fuzz_file(data, size), "trace", &err);
    if (table && speed_table_time(table, "A3C", 1, 1000, &arena, &truth))
        FUZZ_REQUIRE(truth.run_count > 0 && truth.run_s >= 0);
    speed_table_destroy(table);
    tg_arena_fini(&arena);
    return 0;
}
