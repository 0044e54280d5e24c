#include "sim/readers/sheet.h"

#include <csv.h>
#include <ctype.h>
#include <errno.h>
#include <stdint.h>
#include <strings.h>

#include "common/array.h"
#include "common/macros.h"
#include "sim/readers/source.h"

struct sheet {
    const char *rest;
    size_t lines_read;
    char separator; /* 0 until the first row; a space for any run of blanks */
    struct csv_parser parser;

    size_t line;
    struct tg_buffer cells; /* each with its NUL */
    TG_ARRAY(size_t) starts;
    bool row_ended;
};

struct sheet *sheet_open(const struct tg_buffer *text, struct tg_error *err)
{
    if (strlen(tg_buffer_text(text)) != text->size) {
        tg_error_set(err, EINVAL,
                     "it is not UTF-8 text, but perhaps UTF-16 or a workbook; save it as CSV in "
                     "UTF-8");
        return NULL;
    }
    struct sheet *sheet = TG_NEW(struct sheet);
    sheet->rest = source_text(text);
    csv_init(&sheet->parser, 0);
    return sheet;
}

void sheet_close(struct sheet *sheet)
{
    if (!sheet)
        return;
    csv_free(&sheet->parser);
    tg_buffer_fini(&sheet->cells);
    TG_ARRAY_FREE(&sheet->starts);
    free(sheet);
}

/* A no-break space, which a paste from a web page leaves, counts as a blank. */
static size_t blank_bytes(const char *text, size_t size)
{
    if (size >= 2 && memcmp(text, "\xc2\xa0", 2) == 0)
        return 2;
    return size >= 1 && (*text == ' ' || *text == '\t');
}

static void add_cell(struct sheet *sheet, const char *text, size_t size)
{
    size_t first = size;
    size_t end = 0;
    for (size_t at = 0; at < size;) {
        size_t blank = blank_bytes(text + at, size - at);
        if (!blank) {
            first = TG_MIN(first, at);
            end = at + 1;
        }
        at += blank ? blank : 1;
    }
    TG_PUSH(&sheet->starts, sheet->cells.size);
    if (first < end)
        tg_buffer_append(&sheet->cells, text + first, end - first);
    tg_buffer_append(&sheet->cells, "", 1);
}

static void on_cell(void *text, size_t size, void *sheet)
{
    add_cell(sheet, text, size);
}

static void on_row_end(TG_UNUSED int terminator, void *sheet)
{
    ((struct sheet *)sheet)->row_ended = true;
}

static char separator_of(const char *line, size_t length)
{
    char separator = ' ';
    if (strspn(line, "0123456789+-.eE \t") >= length)
        return separator; /* Numbers may be lined up with spaces and tabs at once. */

    size_t most = 0;
    for (const char *candidate = "\t|;,"; *candidate; candidate++) {
        size_t count = 0;
        for (size_t i = 0; i < length; i++)
            count += line[i] == *candidate;
        if (count > most) {
            most = count;
            separator = *candidate;
        }
    }
    return separator;
}

static void choose_separator(struct sheet *sheet, const char *line, size_t length)
{
    sheet->separator = separator_of(line, length);
    csv_set_delim(&sheet->parser, (unsigned char)sheet->separator);

    /* sacct quotes nothing, so a quote in a job's name is only a quote. */
    bool has_quotes = sheet->separator != '|' || *line == '"';
    csv_set_quote(&sheet->parser, has_quotes ? '"' : '\0');
}

static void split_words(struct sheet *sheet, const char *line, const char *end)
{
    for (line += strspn(line, " \t"); line < end; line += strspn(line, " \t")) {
        size_t length = strcspn(line, " \t\r\n");
        add_cell(sheet, line, length);
        line += length;
    }
    sheet->row_ended = true;
}

static bool says_nothing(const struct sheet *sheet, const char *line, size_t length)
{
    if (strspn(line, " \t,;|\"-") >= length)
        return true;
    char first = line[strspn(line, " \t\"")];
    bool may_be_comment = !sheet->separator || sheet->separator == ' ';
    bool is_hint = !sheet->separator && strncasecmp(line, "sep=", strlen("sep=")) == 0;
    return is_hint || (may_be_comment && (first == ';' || first == '#'));
}

static void read_line(struct sheet *sheet)
{
    const char *line = sheet->rest;
    size_t length = strcspn(line, "\r\n");
    sheet->rest += length;
    sheet->rest += *sheet->rest == '\r';
    sheet->rest += *sheet->rest == '\n';
    sheet->lines_read++;
    if (!sheet->line && says_nothing(sheet, line, length))
        return;

    if (!sheet->line)
        sheet->line = sheet->lines_read;
    if (!sheet->separator)
        choose_separator(sheet, line, length);
    if (sheet->separator == ' ') {
        split_words(sheet, line, line + length);
        return;
    }
    csv_parse(&sheet->parser, line, length, on_cell, on_row_end, sheet);
    csv_parse(&sheet->parser, "\n", 1, on_cell, on_row_end, sheet);
}

static bool is_total(const struct sheet *sheet)
{
    bool is_last = !sheet->rest[strspn(sheet->rest, " \t\r\n,;\"")];
    return is_last && strcasecmp(sheet_cell(sheet, 0), "total") == 0;
}

int sheet_next(struct sheet *sheet, struct tg_error *err)
{
    tg_buffer_truncate(&sheet->cells, 0);
    sheet->starts.count = 0;
    sheet->line = 0;
    sheet->row_ended = false;
    while (*sheet->rest && !sheet->row_ended)
        read_line(sheet);
    if (sheet->line && !sheet->row_ended)
        return tg_fail(err, EINVAL, "line %zu: a quote is never closed", sheet->line);
    return sheet->row_ended && !is_total(sheet);
}

int sheet_pass_title(struct sheet *sheet, struct tg_error *err)
{
    sheet->separator = 0;
    return sheet_next(sheet, err);
}

size_t sheet_line(const struct sheet *sheet)
{
    return sheet->line;
}

size_t sheet_width(const struct sheet *sheet)
{
    return sheet->starts.count;
}

const char *sheet_cell(const struct sheet *sheet, size_t index)
{
    return index < sheet->starts.count ? sheet->cells.data + sheet->starts.items[index] : "";
}

bool sheet_has_decimal_commas(const struct sheet *sheet)
{
    return sheet->separator == ';';
}

static bool is_named(const char *cell, const char *name, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        cell += strspn(cell, " _");
        if (name[i] != '_' && tolower((unsigned char)*cell++) != tolower((unsigned char)name[i]))
            return false;
    }
    return !*cell;
}

size_t sheet_find(const struct sheet *sheet, const char *names)
{
    while (*names) {
        size_t length = strcspn(names, "|");
        for (size_t i = 0; i < sheet_width(sheet); i++)
            if (is_named(sheet_cell(sheet, i), names, length))
                return i;
        names += length + (names[length] == '|');
    }
    return SIZE_MAX;
}
