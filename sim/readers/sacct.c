/* Slurm's accounts, as `sacct -P` prints them, with whichever columns the export has. */
#include <errno.h>
#include <math.h>

#include "common/macros.h"
#include "common/text.h"
#include "sim/hardware.h"
#include "sim/readers/reader.h"
#include "sim/readers/slurm_text.h"

enum {
    ID,
    SUBMITTED,
    STARTED,
    ENDED,
    ELAPSED,
    ELAPSED_SECONDS,
    LIMIT,
    LIMIT_MINUTES,
    STATE,
    USER,
    NAME,
    COMMAND,
    CPUS,
    NODES,
    MEMORY,
    GENERIC_RESOURCES,
    REQUESTED,
    ALLOCATED,
};

static const struct column columns[] = {
    [ID] = {"JobID|JobIDRaw", true},
    [SUBMITTED] = {"Submit", true},
    [STARTED] = {"Start"},
    [ENDED] = {"End"},
    [ELAPSED] = {"Elapsed"},
    [ELAPSED_SECONDS] = {"ElapsedRaw"},
    [LIMIT] = {"Timelimit"},
    [LIMIT_MINUTES] = {"TimelimitRaw"},
    [STATE] = {"State"},
    [USER] = {"User|UID"},
    [NAME] = {"JobName"},
    [COMMAND] = {"SubmitLine"},
    [CPUS] = {"AllocCPUS|NCPUS|ReqCPUS"},
    [NODES] = {"NNodes|AllocNodes|ReqNodes"},
    [MEMORY] = {"ReqMem"},
    [GENERIC_RESOURCES] = {"AllocGRES|ReqGRES"},
    [REQUESTED] = {"ReqTRES"},
    [ALLOCATED] = {"AllocTRES"},
    {0},
};

static int check_columns(struct reader *reader TG_UNUSED, const struct row *row,
                         struct tg_error *err)
{
    if (row_has_column(row, ELAPSED) || row_has_column(row, ELAPSED_SECONDS) ||
        (row_has_column(row, STARTED) && row_has_column(row, ENDED)))
        return 0;
    return tg_fail(err, EINVAL, "line %zu: the column Elapsed is missing; add it to --format",
                   sheet_line(row->sheet));
}

static bool is_blank(const struct row *row, int column)
{
    return row_has_column(row, column) && !*row_text(row, column);
}

/* A spreadsheet turns the step 17.0 into 17, but a step has no user and no limit. */
static bool is_step(const struct row *row)
{
    const char *id = row_text(row, ID);
    bool lacks_limit = is_blank(row, LIMIT) || is_blank(row, LIMIT_MINUTES);
    return id[strcspn(id, ".,[")] == '.' || (is_blank(row, USER) && lacks_limit);
}

static bool is_set(const struct row *row, int column)
{
    return !slurm_is_unset(row_text(row, column));
}

static double read_duration(struct row *row, int column)
{
    double seconds;
    if (slurm_parse_duration(row_text(row, column), &seconds))
        return seconds;
    row_fault_value(row, column, "is not a duration like 1-02:30:00");
    return 0;
}

static double read_run_s(struct row *row)
{
    if (is_set(row, ELAPSED_SECONDS))
        return row_amount(row, ELAPSED_SECONDS);
    if (is_set(row, ELAPSED))
        return read_duration(row, ELAPSED);
    if (!is_set(row, STARTED) || !is_set(row, ENDED))
        row_fault(row, "its run time is unknown");
    double run_s = row_time(row, ENDED) - row_time(row, STARTED);
    if (run_s < 0)
        row_fault(row, READER_ENDS_TOO_SOON);
    return run_s;
}

static double read_limit_s(struct row *row)
{
    if (is_set(row, LIMIT_MINUTES))
        return 60 * row_amount(row, LIMIT_MINUTES);
    return is_set(row, LIMIT) ? read_duration(row, LIMIT) : 0;
}

static void read_truth(struct row *row, struct trace_truth *truth)
{
    const char *state = row_text(row, STATE);
    if (reader_state_is(state, "PENDING") ||
        (row_has_column(row, STARTED) && !is_set(row, STARTED)))
        row_fault(row, READER_NEVER_STARTED);
    if (reader_state_is(state, "RUNNING") || reader_state_is(state, "SUSPENDED") ||
        (row_has_column(row, ENDED) && !is_set(row, ENDED)))
        row_fault(row, READER_UNFINISHED);

    truth->run_s = read_run_s(row);
    truth->end = reader_end_of(state);
    if (truth->run_s == 0 && reader_state_is(state, "CANCELLED"))
        row_fault(row, READER_NEVER_STARTED);
}

static void read_list(struct row *row, int column, struct slurm_resources *resources)
{
    if (tg_text_ends_with(row_text(row, column), "+"))
        row_fault_value(row, column, "is cut short; export it with sacct -P");
    else if (!slurm_parse_resources(row_text(row, column), resources))
        row_fault_value(row, column, "is not a list like cpu=8,mem=64G,gres/gpu=2");
}

/* Older versions say whether the memory is for each CPU or for each node. */
static double read_memory_bytes(struct row *row, double cpus)
{
    double bytes;
    const char *each;
    if (!slurm_parse_memory(row_text(row, MEMORY), &bytes, &each)) {
        row_fault_value(row, MEMORY, "is not a size like 64G");
        return 0;
    }
    if (*each == 'c')
        return bytes * cpus;
    return *each == 'n' ? bytes * fmax(row_count(row, NODES), 1) : bytes;
}

/* What the job held, from the most exact columns that the export has. */
static struct slurm_resources read_resources(struct row *row)
{
    struct slurm_resources resources = {0};
    read_list(row, is_set(row, ALLOCATED) ? ALLOCATED : REQUESTED, &resources);
    if (resources.gpus == 0)
        read_list(row, GENERIC_RESOURCES, &resources);
    if (resources.cpus == 0)
        resources.cpus = row_count(row, CPUS);
    if (resources.memory_bytes == 0 && is_set(row, MEMORY))
        resources.memory_bytes = read_memory_bytes(row, resources.cpus);

    if (fmax(resources.cpus, resources.gpus) <= ROW_MAX_COUNT)
        return resources;
    row_fault(row, "it has more than a million CPUs or GPUs");
    return (struct slurm_resources){0};
}

static void note_model(struct tg_arena *arena, struct trace_truth *truth, const char *model)
{
    struct trace_run run = {
        .type = "gpu",
        .model = tg_arena_strdup(arena, model),
        .speed = hardware_nominal(model).speed,
        .run_s = truth->run_s,
    };
    truth->runs = tg_arena_memdup(arena, &run, sizeof run);
    truth->run_count = 1;
}

/* Exports of successive periods both list the jobs that spanned the turn. The id alone would not
 * do: Slurm reuses it, and a job that is requeued keeps it. */
static void check_is_new(struct reader *reader, struct row *row)
{
    static const int identity[] = {ID, SUBMITTED, STARTED, USER};
    uint64_t key = 0;
    for (size_t i = 0; i < TG_COUNT(identity); i++) {
        const char *text = row_text(row, identity[i]);
        key = signature_hash(key, text, strlen(text) + 1);
    }
    if (!*row->fault && !reader_is_first_sight(reader, key))
        row_fault(row, "an earlier row has the same job");
}

static bool read_job(struct reader *reader, struct row *row, struct trace_job *job)
{
    if (is_step(row))
        return false;
    job->submitted_at = row_time(row, SUBMITTED);
    read_truth(row, &job->truth);
    job->user = reader_name_id(row_text(row, USER));
    job->time_limit_s = read_limit_s(row);

    struct slurm_resources resources = read_resources(row);
    struct shape shape = reader_spanning_shape((uint32_t)resources.gpus, (uint32_t)resources.cpus);
    shape.memory_bytes = reader_bytes(resources.memory_bytes);
    if (*resources.gpu_model)
        note_model(&reader->trace->arena, &job->truth, resources.gpu_model);
    reader_set_options(reader, job, &shape, 1);

    const char *name = row_text(row, NAME);
    reader_sign(job, is_set(row, COMMAND) ? row_text(row, COMMAND) : name, name);
    check_is_new(reader, row);
    return true;
}

const struct trace_format sacct_format = {"sacct -P", columns, .prepare = check_columns,
                                          .read = read_job};
