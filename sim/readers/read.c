/* Tells the formats apart, and turns a file's rows into jobs. */
#include <errno.h>
#include <sys/stat.h>

#include "common/macros.h"
#include "sim/readers/database.h"
#include "sim/readers/reader.h"
#include "sim/readers/source.h"

enum {
    MAX_JOBS = 10 * 1000 * 1000,
    MAX_TITLES = 10,
    TELLING_COLUMNS = 2, /* a header with fewer of a format's columns is not that format's */
};

static const double usual_wait_bound_s = 3 * 24 * 3600;

static const struct trace_format *const formats[] = {
    &sacct_format,  &swf_format,   &gavel_format,   &philly_format,
    &helios_format, &eagle_format, &alibaba_format, &azure_format,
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

static void refuse_unknown(size_t line, struct tg_error *err)
{
    struct tg_buffer names = {0};
    for (size_t i = 0; i < TG_COUNT(formats); i++)
        tg_buffer_printf(&names, "%s, ", formats[i]->name);
    tg_error_set(err, EINVAL, "line %zu is not how a known format starts: %sor triga.db", line,
                 tg_buffer_text(&names));
    tg_buffer_fini(&names);
}

/* Leaves the sheet on the header, or on the first row of a format that has none. Titles may stand
 * above a header; above such a row they might be damaged jobs. */
static const struct trace_format *find_format(struct sheet *sheet, struct tg_error *err)
{
    int status = sheet_next(sheet, err);
    if (status == 0) {
        tg_error_set(err, EINVAL, "it has no rows");
        return NULL;
    }
    size_t first_line = sheet_line(sheet);
    for (int titles = 0; status > 0 && titles <= MAX_TITLES; titles++) {
        const struct trace_format *format = recognise(sheet);
        if (format && (!format->is_own_row || titles == 0))
            return format;
        status = sheet_pass_title(sheet, err);
    }
    refuse_unknown(first_line, err);
    return NULL;
}

static void read_row(struct reader *reader, const struct trace_format *format, struct row *row)
{
    struct trace_job job = {.task_count = 1};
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
    const struct trace_format *format = find_format(sheet, err);
    if (!format)
        return -1;

    struct row row;
    if (format->is_own_row)
        row_bind_in_order(&row, sheet, format->columns);
    else
        row_bind(&row, sheet, format->columns);
    if (row_check_columns(&row, err) < 0 ||
        (format->prepare && format->prepare(reader, &row, err) < 0))
        return tg_fail_within(err, "read as %s", format->name);
    if (reader_set_format(reader, format->name, err) < 0)
        return -1;
    reader->trace->runs_anywhere = format->runs_anywhere;
    if (format->wait_bound_s > 0)
        reader->trace->wait_bound_s = format->wait_bound_s;

    int status = format->is_own_row ? 1 : sheet_next(sheet, err);
    for (; status > 0; status = sheet_next(sheet, err)) {
        if (reader->trace->jobs.count == MAX_JOBS)
            return tg_fail(err, EINVAL, "a trace has at most %d jobs", MAX_JOBS);
        read_row(reader, format, &row);
    }
    return status < 0 ? -1 : row_check_times(&row, err);
}

static int read_contents(struct reader *reader, const struct tg_buffer *contents,
                         struct tg_error *err)
{
    if (database_is_header(contents->data, contents->size))
        return database_read_copy(reader, contents, err);
    struct sheet *sheet = sheet_open(contents, err);
    int status = sheet ? read_rows(reader, sheet, err) : -1;
    sheet_close(sheet);
    return status;
}

/* A database is best read where it lies, because its latest commits are in a file beside it. */
static bool is_plain_database(const char *path)
{
    struct stat status;
    FILE *file = stat(path, &status) == 0 && S_ISREG(status.st_mode) ? fopen(path, "rbe") : NULL;
    if (!file)
        return false;
    char header[32];
    size_t size = fread(header, 1, sizeof header, file);
    fclose(file);
    return database_is_header(header, size);
}

static int read_file(struct reader *reader, struct tg_error *err)
{
    if (is_plain_database(reader->path))
        return database_read(reader, reader->path, err);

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
    const struct trace_skip *usual = trace->skips.items;
    TG_FOREACH (skip, &trace->skips)
        usual = skip->count > usual->count ? skip : usual;
    return tg_fail(err, EINVAL, "no row can be used: %s (%s)", usual->reason, usual->example);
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
