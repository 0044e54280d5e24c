#include "dashboard/prometheus.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "common/buffer.h"
#include "common/clock.h"
#include "common/embed.h"
#include "common/text.h"
#include "dashboard/reader.h"

TG_EMBED_TEXT(prometheus_sql, "dashboard/queries/prometheus.sql");
TG_EMBED_TEXT(histogram_sql, "dashboard/queries/histogram.sql");

/* The format would take control characters as they are, but people read it in terminals too. */
static void write_label_value(struct tg_buffer *out, const json_t *value)
{
    if (json_is_integer(value))
        tg_buffer_printf(out, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
    if (!json_is_string(value))
        return;
    char *printable = tg_text_printable(json_string_value(value));
    for (const char *at = printable; *at; at++) {
        if (*at == '\\' || *at == '"')
            tg_buffer_append(out, "\\", 1);
        tg_buffer_append(out, at, 1);
    }
    free(printable);
}

static void write_labels(struct tg_buffer *out, json_t *row)
{
    const char *before = "{";
    const char *name;
    json_t *value;
    json_object_foreach (row, name, value) {
        if (json_is_null(value) || strcmp(name, "value") == 0 || strcmp(name, "suffix") == 0)
            continue;
        tg_buffer_printf(out, "%s%s=\"", before, name);
        write_label_value(out, value);
        tg_buffer_append(out, "\"", 1);
        before = ",";
    }
    if (*before == ',')
        tg_buffer_append(out, "}", 1);
}

/* The heading is "NAME TYPE HELP". */
static void write_metric(struct tg_buffer *out, const char *heading, json_t *rows)
{
    int name_size = (int)strcspn(heading, " ");
    const char *type = heading + name_size + 1;
    int type_size = (int)strcspn(type, " ");
    tg_buffer_printf(out, "# HELP %.*s%s\n", name_size, heading, type + type_size);
    tg_buffer_printf(out, "# TYPE %.*s %.*s\n", name_size, heading, type_size, type);

    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_t *row = json_array_get(rows, i);
        const json_t *value = json_object_get(row, "value");
        const char *suffix = json_string_value(json_object_get(row, "suffix"));
        if (!json_is_number(value))
            continue;
        tg_buffer_printf(out, "%.*s%s", name_size, heading, suffix ? suffix : "");
        write_labels(out, row);
        tg_buffer_printf(out, " %.15g\n", json_number_value(value));
    }
}

/* Puts each histogram's samples in the place of the row that describes it. */
static int fill_histograms(struct reader *reader, json_t *metrics, struct tg_error *err)
{
    const char *heading;
    json_t *rows;
    json_object_foreach (metrics, heading, rows) {
        const json_t *histogram = json_array_get(rows, 0);
        if (!json_object_get(histogram, "bounds"))
            continue;
        json_t *results = json_object();
        int status = reader_run(reader, histogram_sql, histogram, results, err);
        json_array_clear(rows);
        json_array_extend(rows, json_object_get(results, "samples"));
        json_decref(results);
        if (status < 0)
            return -1;
    }
    return 0;
}

char *prometheus_text(const char *database, struct tg_error *err)
{
    json_t *parameters = json_pack("{s:f}", "now", tg_wall_s());
    json_t *metrics = json_object();
    struct reader *reader = reader_open(database, err);
    int status = reader ? reader_run(reader, prometheus_sql, parameters, metrics, err) : -1;
    if (status == 0)
        status = fill_histograms(reader, metrics, err);
    reader_close(reader);

    struct tg_buffer out = {0};
    const char *heading;
    json_t *rows;
    json_object_foreach (metrics, heading, rows)
        write_metric(&out, heading, rows);
    json_decref(metrics);
    json_decref(parameters);
    if (status == 0)
        return tg_buffer_take(&out);
    tg_buffer_fini(&out);
    err->code = EIO;
    return NULL;
}
