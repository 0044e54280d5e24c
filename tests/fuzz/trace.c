/* A trace of any format that the simulator reads. */
#include "tests/fuzz/fuzz.h"

#include <math.h>

#include "sim/trace.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct tg_error err;
    const char *path = fuzz_file(data, size);
    struct trace *trace = trace_read(&path, 1, "tests/fuzz/speeds.json", &err);
    if (!trace)
        return 0;
    FUZZ_REQUIRE(trace->jobs.count > 0);
    TG_FOREACH (job, &trace->jobs) {
        FUZZ_REQUIRE(isfinite(job->submitted_at) && job->option_count > 0 && job->task_count > 0);
        FUZZ_REQUIRE(job == trace->jobs.items || job[-1].submitted_at <= job->submitted_at);
    }
    trace_destroy(trace);
    return 0;
}
