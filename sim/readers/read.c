/* Tells the formats apart, and turns a file's rows into jobs. */
#include <errno.h>
#include <math.h>

#include "common/macros.h"
#include "sim/readers/reader.h"
#include "sim/readers/source.h"

enum {
    MAX_JOBS = 10 * 1000 * 1000,
    TELLING_COLUMNS = 2, /* a header with fewer of a format's columns is not that format's */
};

static const double usual_wait_bound_s = 3 * 24 * 3600;

static const struct trace_format *const formats[] = {
    &gavel_format,
    &helios_format,
    &philly_format,
};

/* A format that has all it needs comes before one that merely shares more columns. */
static const struct trace_format *recognise(struct sheet *sheet)
{
    const struct trace_format *best = NULL;
    size_t best_score = TELLING_COLUMNS - 1;
    for (size_t i = 0; i < TG_COUNT(formats); i++) {
        if (formats[i]->is_own_row) {
            if (formats[i]->is_own_row(sheet))
                return formats[i];
            continue;
        }
        struct row row;
        struct tg_error ignored;
        size_t score = row_bind(&row, sheet, formats[i]->columns);
        if (row_check_columns(&row, &ignored) == 0)
            score += ROW_MAX_COLUMNS;
        if (score > best_score) {
            best = formats[i];
            best_score = score;
        }
    }
    return best;
}

static int refuse_unknown(const struct sheet *sheet, struct tg_error *err)
{
    struct tg_buffer names = {0};
    for (size_t i = 0; i < TG_COUNT(formats); i++)
        tg_buffer_printf(&names, "%s, ", formats[i]->name);
    tg_error_set(err, EINVAL,
                 "line %zu is neither the header nor a row of a known format: %sor a triga.db",
                 sheet_line(sheet), tg_buffer_text(&names));
    tg_buffer_fini(&names);
    return -1;
}

static int set_format(struct trace *trace, const char *name, struct tg_error *err)
{
    if (trace->format && strcmp(trace->format, name) != 0)
        return tg_fail(err, EINVAL, "its format is %s, and that of the files before it is %s", name,
                       trace->format);
    trace->format = name;
    return 0;
}

static void read_row(struct reader *reader, const struct trace_format *format, struct row *row)
{
    struct trace_job job = {.task_count = 1, .truth.ended_at = NAN};
    row_begin(row);
    if (!format->read(reader, row, &job))
        return;
    if (!*row->fault) {
        TG_PUSH(&reader->trace->jobs, job);
        return;
    }
    char *example = tg_format("%s, line %zu%s%s", reader->path, sheet_line(row->sheet),
                              *row->culprit ? ": " : "", row->culprit);
    reader_skip(reader, row->fault, example);
    free(example);
}

static int read_rows(struct reader *reader, struct sheet *sheet, struct tg_error *err)
{
    int status = sheet_next(sheet, err);
    if (status <= 0)
        return status < 0 ? -1 : tg_fail(err, EINVAL, "it has no rows");
    const struct trace_format *format = recognise(sheet);
    if (!format)
        return refuse_unknown(sheet, err);

    struct row row;
    if (format->is_own_row)
        row_bind_in_order(&row, sheet, format->columns);
    else
        row_bind(&row, sheet, format->columns);
    if (row_check_columns(&row, err) < 0 ||
        (format->prepare && format->prepare(reader, &row, err) < 0))
        return tg_fail_within(err, "read as %s", format->name);
    if (set_format(reader->trace, format->name, err) < 0)
        return -1;
    if (format->wait_bound_s > 0)
        reader->trace->wait_bound_s = format->wait_bound_s;

    if (!format->is_own_row)
        status = sheet_next(sheet, err);
    for (; status > 0; status = sheet_next(sheet, err)) {
        if (reader->trace->jobs.count == MAX_JOBS)
            return tg_fail(err, EINVAL, "a trace has at most %d jobs", MAX_JOBS);
        read_row(reader, format, &row);
    }
    return status;
}

static int read_contents(struct reader *reader, const struct tg_buffer *contents,
                         struct tg_error *err)
{
    struct sheet *sheet = sheet_open(contents, err);
    int status = sheet ? read_rows(reader, sheet, err) : -1;
    sheet_close(sheet);
    return status;
}

static int read_file(struct reader *reader, struct tg_error *err)
{
    struct tg_buffer contents = {0};
    int status = source_read(reader->path, &contents, err);
    if (status == 0 && read_contents(reader, &contents, err) < 0)
        status = tg_fail_within(err, "%s", reader->path);
    tg_buffer_fini(&contents);
    return status;
}

static int compare_arrivals(const void *a, const void *b)
{
    const struct trace_job *first = a;
    const struct trace_job *second = b;
    if (first->submitted_at != second->submitted_at)
        return first->submitted_at < second->submitted_at ? -1 : 1;
    return (first->id > second->id) - (first->id < second->id);
}

/* Jobs that arrive together keep the order of their rows. */
static void sort_jobs(struct trace *trace)
{
    for (size_t i = 0; i < trace->jobs.count && !trace->is_own; i++)
        trace->jobs.items[i].id = i;
    qsort(trace->jobs.items, trace->jobs.count, sizeof *trace->jobs.items, compare_arrivals);
}

static int check_has_jobs(const struct trace *trace, const char *path, struct tg_error *err)
{
    if (trace->jobs.count)
        return 0;
    if (!trace->skips.count)
        return tg_fail(err, EINVAL, "%s has no jobs", path);
    const struct trace_skip *skip = trace->skips.items;
    return tg_fail(err, EINVAL, "no row can be used: %s (%s)", skip->reason, skip->example);
}

struct trace *trace_read(const char *const *paths, size_t path_count, const char *speeds_path,
                         struct tg_error *err)
{
    struct trace *trace = TG_NEW(struct trace);
    trace->wait_bound_s = usual_wait_bound_s;
    struct reader reader = {.trace = trace, .speeds_path = speeds_path};
    int status = 0;
    for (size_t i = 0; i < path_count && status == 0; i++) {
        reader.path = paths[i];
        status = read_file(&reader, err);
    }
    reader_fini(&reader);
    if (status < 0 || check_has_jobs(trace, reader.path, err) < 0) {
        trace_destroy(trace);
        return NULL;
    }
    sort_jobs(trace);
    return trace;
}
