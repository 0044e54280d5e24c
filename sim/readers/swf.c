/* The Standard Workload Format of the Parallel Workloads Archive: 18 numbers, -1 for unknown. */
#include <math.h>

#include "common/units.h"
#include "sim/readers/reader.h"

enum {
    NUMBER,
    SUBMITTED,
    WAIT,
    RUN_TIME,
    CPUS_GIVEN,
    CPU_TIME,
    MEMORY_USED,
    CPUS_ASKED,
    LIMIT,
    MEMORY_ASKED, /* KiB for each processor */
    STATUS,
    USER,
    GROUP,
    PROGRAM,
    QUEUE,
    PARTITION,
    PRECEDING_JOB,
    THINK_TIME,
    FIELDS,
};

enum {
    STATUS_FAILED = 0,
    STATUS_FIRST_PART = 2, /* 2 to 4 are stretches of a job that has a line of its own too */
    STATUS_LAST_PART = 4,
    STATUS_CANCELLED = 5,
};

static const struct column columns[] = {
    {"the job number", true},
    {"the submit time", true},
    {"the wait", true},
    {"the run time", true},
    {"the number of allocated processors", true},
    {"the CPU time", true},
    {"the used memory", true},
    {"the number of requested processors", true},
    {"the requested time", true},
    {"the requested memory", true},
    {"the status", true},
    {"the user", true},
    {"the group", true},
    {"the program", true},
    {"the queue", true},
    {"the partition", true},
    {"the preceding job", true},
    {"the think time", true},
    {0},
};

static bool is_own_row(const struct sheet *sheet)
{
    for (size_t i = 0; i < FIELDS; i++) {
        const char *cell = sheet_cell(sheet, i);
        if (!*cell || cell[strspn(cell, "0123456789+-.,eE")])
            return false;
    }
    return !*sheet_cell(sheet, FIELDS);
}

static struct shape read_shape(struct row *row)
{
    int column = row_number(row, CPUS_ASKED) > 0 ? CPUS_ASKED : CPUS_GIVEN;
    if (row_number(row, column) <= 0)
        row_fault(row, "its number of processors is unknown");
    uint32_t cpus = row_count(row, column);
    struct shape shape = reader_spanning_shape(0, cpus);
    shape.memory_bytes = reader_bytes(row_number(row, MEMORY_ASKED) * cpus * TG_KIB);
    return shape;
}

static enum cost_end end_of(double status, const struct trace_job *job)
{
    bool hit_limit = job->time_limit_s > 0 && job->truth.run_s >= job->time_limit_s;
    if (status == STATUS_FAILED)
        return hit_limit ? COST_END_CUT : COST_END_FAILED;
    return status == STATUS_CANCELLED ? COST_END_CUT : COST_END_DONE;
}

static const char *known_text(struct row *row, int column)
{
    return row_number(row, column) >= 0 ? row_text(row, column) : "";
}

static bool read_job(struct reader *reader, struct row *row, struct trace_job *job)
{
    double status = row_number(row, STATUS);
    if (status >= STATUS_FIRST_PART && status <= STATUS_LAST_PART)
        return false;
    row_number(row, THINK_TIME); /* A short row has lost a field, and nobody knows which. */

    job->submitted_at = row_amount(row, SUBMITTED);
    job->user = reader_name_id(known_text(row, USER));
    job->time_limit_s = fmax(row_number(row, LIMIT), 0);
    job->truth.run_s = row_number(row, RUN_TIME);
    if (job->truth.run_s < 0)
        row_fault(row, "its run time is unknown");
    job->truth.end = end_of(status, job);

    struct shape shape = read_shape(row);
    reader_set_options(reader, job, &shape, 1);
    reader_sign(job, known_text(row, PROGRAM), "");
    return true;
}

const struct trace_format swf_format = {"SWF", columns, .is_own_row = is_own_row, .read = read_job};
