#include "sim/readers/row.h"

#include <assert.h>
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* Keeps sums of times exact to well under a second, and sizes within their integers. */
static const double largest_number = 1e13;

/* In the year 5138, or in 1973 if it counts milliseconds. */
static const double latest_time_s = 1e11;

/* The years 1990 to 2099, in days since 1900. */
static const double first_serial_date = 32874;
static const double last_serial_date = 73050;

size_t row_bind(struct row *row, struct sheet *sheet, const struct column *columns)
{
    *row = (struct row){.sheet = sheet, .columns = columns, .width = sheet_width(sheet)};
    size_t found = 0;
    for (size_t i = 0; columns[i].names; i++) {
        assert(i < ROW_MAX_COLUMNS);
        row->cells[i] = sheet_find(sheet, columns[i].names);
        found += row->cells[i] != SIZE_MAX;
    }
    return found;
}

void row_bind_in_order(struct row *row, struct sheet *sheet, const struct column *columns)
{
    *row = (struct row){.sheet = sheet, .columns = columns};
    for (; columns[row->width].names; row->width++)
        row->cells[row->width] = row->width;
}

int row_check_columns(const struct row *row, struct tg_error *err)
{
    for (int i = 0; row->columns[i].names; i++) {
        const char *names = row->columns[i].names;
        if (row->columns[i].required && !row_has_column(row, i))
            return tg_fail(err, EINVAL, "line %zu: the column %.*s is missing",
                           sheet_line(row->sheet), (int)strcspn(names, "|"), names);
    }
    return 0;
}

void row_begin(struct row *row)
{
    *row->fault = '\0';
    *row->culprit = '\0';
    for (size_t i = row->width; i < sheet_width(row->sheet); i++)
        if (*sheet_cell(row->sheet, i))
            row_fault(row, "it has more cells than there are columns");
}

void row_fault(struct row *row, const char *reason)
{
    if (!*row->fault)
        snprintf(row->fault, sizeof row->fault, "%s", reason);
}

void row_fault_value(struct row *row, int column, const char *complaint)
{
    if (*row->fault)
        return;
    const char *names = row->columns[column].names;
    const char *text = row_text(row, column);
    snprintf(row->fault, sizeof row->fault, "%.*s %s", (int)strcspn(names, "|"), names,
             *text ? complaint : "is empty");
    snprintf(row->culprit, sizeof row->culprit, "%s", text);
}

bool row_has_column(const struct row *row, int column)
{
    return row->cells[column] != SIZE_MAX;
}

const char *row_text(const struct row *row, int column)
{
    return sheet_cell(row->sheet, row->cells[column]);
}

/* True for "12,345", which is two different numbers in two countries. */
static bool may_be_thousands(const char *text, char mark)
{
    size_t before = strspn(text, "0123456789");
    return before >= 1 && before <= 3 && *text != '0' && text[before] == mark &&
           strspn(text + before + 1, "0123456789") == 3 && !text[before + 4];
}

static bool parse_number(const struct row *row, const char *text, double *value)
{
    char copy[64];
    size_t length = strlen(text);
    if (length == 0 || length >= sizeof copy ||
        may_be_thousands(text, sheet_has_decimal_commas(row->sheet) ? '.' : ','))
        return false;
    memcpy(copy, text, length + 1);
    char *comma = strchr(copy, ',');
    if (comma)
        *comma = '.';

    char *end;
    *value = strtod(copy, &end);
    return !*end && fabs(*value) <= largest_number;
}

static bool is_left_out(const struct row *row, int column)
{
    return !*row_text(row, column) && !row->columns[column].required;
}

double row_number(struct row *row, int column)
{
    double value = 0;
    if (is_left_out(row, column) || parse_number(row, row_text(row, column), &value))
        return value;
    row_fault_value(row, column,
                    "is not a plain number, below 1e13 and without thousands separators");
    return 0;
}

double row_amount(struct row *row, int column)
{
    double value = row_number(row, column);
    if (value >= 0)
        return value;
    row_fault_value(row, column, "is negative");
    return 0;
}

double row_whole(struct row *row, int column)
{
    double value = row_amount(row, column);
    const char *text = row_text(row, column);
    if (value == floor(value) && !may_be_thousands(text, '.') && !may_be_thousands(text, ','))
        return value;
    row_fault_value(row, column, "is not a whole number without thousands separators");
    return 0;
}

uint32_t row_count(struct row *row, int column)
{
    double value = row_whole(row, column);
    if (value <= ROW_MAX_COUNT)
        return (uint32_t)value;
    row_fault_value(row, column, "is more than a million");
    return 0;
}

static bool parse_date(const char *text, double *seconds)
{
    struct tm date = {0};
    text = strptime(text, strchr(text, '/') ? "%Y/%m/%d" : "%Y-%m-%d", &date);
    if (!text || date.tm_year < 0 || (*text != ' ' && *text != 'T'))
        return false;
    text = strptime(text + 1, "%H:%M", &date);
    if (text && *text == ':')
        text = strptime(text, ":%S", &date);
    if (!text)
        return false;

    char fraction[32] = "0";
    if (*text == '.' || *text == ',') {
        int digits = (int)strspn(text + 1, "0123456789");
        snprintf(fraction, sizeof fraction, ".%.*s", digits, text + 1);
        text += 1 + digits;
    }
    if (*text)
        text = strptime(text, "%z", &date);
    long offset_s = date.tm_gmtoff; /* timegm() clears it */
    *seconds = (double)(timegm(&date) - offset_s) + strtod(fraction, NULL);
    return text && !*text;
}

double row_time(struct row *row, int column)
{
    const char *text = row_text(row, column);
    double seconds = 0;
    if (is_left_out(row, column))
        return 0;
    if (!parse_date(text, &seconds) && !parse_number(row, text, &seconds)) {
        row_fault_value(row, column, "is not a time like 2024-03-31 14:05:00");
        return 0;
    }
    if (seconds > latest_time_s)
        row_fault_value(row, column, "is too large for seconds; give dates, not milliseconds");
    if (seconds < first_serial_date || seconds > last_serial_date)
        row->has_other_times = true;
    else if (!row->serial_date_line)
        row->serial_date_line = sheet_line(row->sheet);
    return seconds;
}

int row_check_times(const struct row *row, struct tg_error *err)
{
    if (!row->serial_date_line || row->has_other_times)
        return 0;
    return tg_fail(err, EINVAL,
                   "line %zu: the times look like a spreadsheet's serial dates; format them like "
                   "2024-03-31 14:05:00",
                   row->serial_date_line);
}
