#include "sim/readers/reader.h"

#include <errno.h>
#include <math.h>
#include <strings.h>

#include "common/macros.h"
#include "policies/cost/table.h"
#include "sim/readers/speeds.h"

struct known_options {
    const struct shape *options;
    UT_hash_handle hh;
};

struct sighting {
    uint64_t key;
    UT_hash_handle hh;
};

void reader_fini(struct reader *reader)
{
    TABLE_DESTROY(reader->sightings, free);
    TABLE_DESTROY(reader->options, free);
    speed_table_destroy(reader->speeds);
}

int reader_set_format(struct reader *reader, const char *name, struct tg_error *err)
{
    struct trace *trace = reader->trace;
    if (trace->format && strcmp(trace->format, name) != 0)
        return tg_fail(err, EINVAL, "its format is %s, and that of the files before it is %s", name,
                       trace->format);
    trace->format = name;
    return 0;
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

bool reader_is_first_sight(struct reader *reader, uint64_t key)
{
    struct sighting *sighting;
    TABLE_FIND(reader->sightings, key, sighting);
    if (sighting)
        return false;
    sighting = TG_NEW(struct sighting);
    sighting->key = key;
    TABLE_ADD(reader->sightings, key, sighting);
    return true;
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

uint64_t reader_bytes(double bytes)
{
    return (uint64_t)fmin(fmax(bytes, 0), 0x1p62);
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

bool reader_state_is(const char *text, const char *state)
{
    return strncasecmp(text, state, strlen(state)) == 0;
}

enum cost_end reader_end_of(const char *state)
{
    static const struct {
        const char *state;
        enum cost_end end;
    } ends[] = {
        {"FAILED", COST_END_FAILED},  {"OUT_OF_MEMORY", COST_END_FAILED},
        {"CANCELLED", COST_END_CUT},  {"TIMEOUT", COST_END_CUT},
        {"DEADLINE", COST_END_CUT},   {"PREEMPTED", COST_END_CUT},
        {"REQUEUED", COST_END_CUT},   {"RUNNING", COST_END_CUT},
        {"NODE_FAIL", COST_END_LOST}, {"BOOT_FAIL", COST_END_LOST},
    };
    for (size_t i = 0; i < TG_COUNT(ends); i++)
        if (reader_state_is(state, ends[i].state))
            return ends[i].end;
    return COST_END_DONE;
}
