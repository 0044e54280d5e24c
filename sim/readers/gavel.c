/* Gavel's job lists. They count steps; the speed table turns those into a time on each model. */
#include "common/macros.h"
#include "sim/readers/reader.h"
#include "sim/readers/speeds.h"

enum {
    JOB_TYPE,
    COMMAND,
    STEP_ARGUMENT,
    NEEDS_DATA,
    STEPS,
    ARRIVAL,
    GPUS,
};

static const struct column columns[] = {
    [JOB_TYPE] = {"the job type", true},     [COMMAND] = {"the command"},
    [STEP_ARGUMENT] = {"the step argument"}, [NEEDS_DATA] = {"the data flag"},
    [STEPS] = {"the number of steps", true}, [ARRIVAL] = {"the arrival", true},
    [GPUS] = {"the number of GPUs", true},   {0},
};

static bool is_own_row(const struct sheet *sheet)
{
    const char *flag = sheet_cell(sheet, NEEDS_DATA);
    return *sheet_cell(sheet, GPUS) && !*sheet_cell(sheet, GPUS + 1) &&
           (strcmp(flag, "0") == 0 || strcmp(flag, "1") == 0) &&
           strpbrk(sheet_cell(sheet, JOB_TYPE),
                   "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz");
}

static int load_speeds(struct reader *reader, const struct row *row TG_UNUSED, struct tg_error *err)
{
    if (!reader->speeds)
        reader->speeds = speed_table_read(reader->speeds_path, reader->path, err);
    return reader->speeds ? 0 : -1;
}

/* The batch size and the number of GPUs change how the models compare, so they belong to the
 * program, and are not numbers in its arguments. The first word, the network, is the name. */
static void sign(struct trace_job *job, const char *job_type, uint32_t gpus)
{
    char *program = tg_format("%s on %u", job_type, gpus);
    const char *words[] = {program};
    job->signature = signature_make(&(struct signature_source){.argv = words, .argc = 1});
    free(program);
}

static bool read_job(struct reader *reader, struct row *row, struct trace_job *job)
{
    const char *job_type = row_text(row, JOB_TYPE);
    uint32_t gpus = row_count(row, GPUS);
    job->submitted_at = row_amount(row, ARRIVAL);
    job->size = row_whole(row, STEPS);
    if (!speed_table_time(reader->speeds, job_type, gpus, job->size, &reader->trace->arena,
                          &job->truth))
        row_fault_value(row, JOB_TYPE, "is not in the speed table, on that many GPUs");

    struct shape shape = reader_spanning_shape(gpus, 0);
    reader_set_options(reader, job, &shape, 1);
    sign(job, job_type, gpus);
    return true;
}

const struct trace_format gavel_format = {
    .name = "Gavel",
    .columns = columns,
    .wait_bound_s = 14 * 24 * 3600,
    .is_own_row = is_own_row,
    .prepare = load_speeds,
    .read = read_job,
};
