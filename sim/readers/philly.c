/* Microsoft's Philly log, as the authors of Pollux tabulated it. It names teams but no users. */
#include "sim/readers/reader.h"

enum {
    TIMESTAMP,
    DURATION,
    GPUS,
    TEAM,
};

/* gpu_time is left unread: it gives the run time away. */
static const struct column columns[] = {
    [TIMESTAMP] = {"timestamp", true},
    [DURATION] = {"duration", true},
    [GPUS] = {"num_gpus", true},
    [TEAM] = {"cluster"},
    {0},
};

static bool read_job(struct reader *reader, struct row *row, struct trace_job *job)
{
    job->submitted_at = row_time(row, TIMESTAMP);
    job->user = reader_name_id(row_text(row, TEAM));
    job->truth.run_s = row_amount(row, DURATION);

    struct shape shape = reader_spanning_shape(row_count(row, GPUS), 0);
    reader_set_options(reader, job, &shape, 1);
    reader_sign(job, "", "");
    return true;
}

const struct trace_format philly_format = {"Philly", columns, .read = read_job};
