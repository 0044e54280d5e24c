/* SenseTime's Helios logs: cluster_log.csv. */
#include "sim/readers/reader.h"

enum {
    SUBMITTED,
    DURATION,
    GPUS,
    CPUS,
    USER,
    STATE,
    NAME,
};

static const struct column columns[] = {
    [SUBMITTED] = {"submit_time", true},
    [DURATION] = {"duration", true},
    [GPUS] = {"gpu_num", true},
    [CPUS] = {"cpu_num"},
    [USER] = {"user"},
    [STATE] = {"state"},
    [NAME] = {"jobname"},
    {0},
};

static bool read_job(struct reader *reader, struct row *row, struct trace_job *job)
{
    job->submitted_at = row_time(row, SUBMITTED);
    job->user = reader_name_id(row_text(row, USER));
    job->truth.run_s = row_amount(row, DURATION);
    job->truth.end = reader_end_of(row_text(row, STATE));

    uint32_t gpus = row_count(row, GPUS);
    struct shape shape = reader_spanning_shape(gpus, row_count(row, CPUS));
    reader_set_options(reader, job, &shape, 1);
    reader_sign(job, row_text(row, NAME), "");
    return true;
}

const struct trace_format helios_format = {"Helios", columns, .read = read_job};
