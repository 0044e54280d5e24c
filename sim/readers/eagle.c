/* NREL's Slurm jobs on Eagle. The memory column has no stated unit, and is left out. */
#include "sim/readers/reader.h"

enum {
    SUBMITTED,
    RUN_TIME,
    CPUS,
    GPUS,
    LIMIT,
    USER,
    NAME,
    COMMAND,
    STATE,
};

static const struct column columns[] = {
    [SUBMITTED] = {"submit_time", true},
    [RUN_TIME] = {"run_time", true},
    [CPUS] = {"processors_req", true},
    [GPUS] = {"gpus_req"},
    [LIMIT] = {"wallclock_req"},
    [USER] = {"user"},
    [NAME] = {"name"},
    [COMMAND] = {"submit_line"},
    [STATE] = {"state"},
    {0},
};

static bool read_job(struct reader *reader, struct row *row, struct trace_job *job)
{
    job->submitted_at = row_time(row, SUBMITTED);
    job->user = reader_name_id(row_text(row, USER));
    job->time_limit_s = row_amount(row, LIMIT);
    job->truth.run_s = row_amount(row, RUN_TIME);
    job->truth.end = reader_end_of(row_text(row, STATE));

    uint32_t cpus = row_count(row, CPUS);
    struct shape shape = reader_spanning_shape(row_count(row, GPUS), cpus);
    reader_set_options(reader, job, &shape, 1);
    reader_sign(job, row_text(row, COMMAND), row_text(row, NAME));
    return true;
}

const struct trace_format eagle_format = {"Eagle", columns, .read = read_job};
