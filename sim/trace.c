#include "sim/trace.h"

#include "common/text.h"

void trace_destroy(struct trace *trace)
{
    if (!trace)
        return;
    TG_ARRAY_FREE(&trace->jobs);
    TG_ARRAY_FREE(&trace->skips);
    tg_arena_fini(&trace->arena);
    free(trace);
}

size_t trace_skipped_rows(const struct trace *trace)
{
    size_t rows = 0;
    TG_FOREACH (skip, &trace->skips)
        rows += skip->count;
    return rows;
}

void trace_print_skips(const struct trace *trace, FILE *out)
{
    TG_FOREACH (skip, &trace->skips) {
        char *example = tg_text_printable(skip->example);
        fprintf(out, "Dropped %zu %s: %s (%s%s)\n", skip->count, skip->count == 1 ? "row" : "rows",
                skip->reason, skip->count == 1 ? "" : "first at ", example);
        free(example);
    }
}
