#include "sim/readers/reader.h"

#include <strings.h>

#include "common/macros.h"
#include "policies/table.h"
#include "sim/readers/speeds.h"

struct known_options {
    const struct shape *options;
    UT_hash_handle hh;
};

void reader_fini(struct reader *reader)
{
    TABLE_DESTROY(reader->options, free);
    speed_table_destroy(reader->speeds);
}

void reader_skip(struct reader *reader, const char *reason, const char *example)
{
    struct trace *trace = reader->trace;
    TG_FOREACH (skip, &trace->skips) {
        if (strcmp(skip->reason, reason) == 0) {
            skip->count++;
            return;
        }
    }
    TG_PUSH(&trace->skips, (struct trace_skip){tg_arena_strdup(&trace->arena, reason),
                                               tg_arena_strdup(&trace->arena, example), 1});
}

void reader_set_options(struct reader *reader, struct trace_job *job, const struct shape *options,
                        size_t count)
{
    size_t size = count * sizeof *options;
    struct known_options *known;
    HASH_FIND(hh, reader->options, options, size, known);
    if (!known) {
        known = TG_NEW(struct known_options);
        known->options = tg_arena_memdup(&reader->trace->arena, options, size);
        HASH_ADD_KEYPTR(hh, reader->options, known->options, size, known);
    }
    job->options = known->options;
    job->option_count = count;
}

struct shape reader_spanning_shape(uint32_t gpus, uint32_t cpus)
{
    struct shape shape = {
        .cpu_milli = cpus * SHAPE_WHOLE, .device_milli = gpus * SHAPE_WHOLE, .span = true};
    if (gpus)
        memcpy(shape.device_type, "gpu", sizeof "gpu");
    return shape;
}

uint32_t reader_name_id(const char *name)
{
    return *name ? (uint32_t)signature_hash(0, name, strlen(name)) : 0;
}

void reader_sign(struct trace_job *job, const char *program, const char *name)
{
    const struct shape *shape = job->options;
    char request[96];
    snprintf(request, sizeof request, "%g %g %.0f", (double)shape->device_milli / SHAPE_WHOLE,
             (double)shape->cpu_milli / SHAPE_WHOLE, job->time_limit_s);
    const char *words[] = {"job", request};
    job->signature = signature_make(&(struct signature_source){.user = job->user,
                                                               .name = name,
                                                               .identity = program,
                                                               .argv = words,
                                                               .argc = TG_COUNT(words)});
}

enum cost_end reader_end_of(const char *state)
{
    static const struct {
        const char *start; /* sacct cuts words short, and adds "by UID" */
        enum cost_end end;
    } ends[] = {
        {"fail", COST_END_FAILED},    {"out_of_me", COST_END_FAILED}, {"cancel", COST_END_CUT},
        {"timeout", COST_END_CUT},    {"deadline", COST_END_CUT},     {"preempt", COST_END_CUT},
        {"requeue", COST_END_CUT},    {"running", COST_END_CUT},      {"suspend", COST_END_CUT},
        {"node_fail", COST_END_LOST}, {"boot_fail", COST_END_LOST},
    };
    for (size_t i = 0; i < TG_COUNT(ends); i++)
        if (strncasecmp(state, ends[i].start, strlen(ends[i].start)) == 0)
            return ends[i].end;
    return COST_END_DONE;
}
