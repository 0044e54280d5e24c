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

void trace_truth_scale(struct trace_truth *truth, double factor, struct tg_arena *arena)
{
    struct trace_run *runs = tg_arena_calloc(arena, truth->run_count, sizeof *runs);
    for (size_t i = 0; i < truth->run_count; i++) {
        runs[i] = truth->runs[i];
        runs[i].run_s *= factor;
    }
    truth->runs = runs;
    truth->run_s *= factor;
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
