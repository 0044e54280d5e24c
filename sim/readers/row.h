/* row.h - the values in a sheet's current row, by column.
 *
 * A value that cannot be read gives 0 and leaves a fault on the row; the first fault stays. So a
 * reader takes all that it wants, and asks once, at the end, whether the row was usable. */
#pragma once

#include <stdint.h>

#include "sim/readers/sheet.h"

enum {
    ROW_MAX_COLUMNS = 24,
    ROW_MAX_COUNT = 1000 * 1000,
};

struct column {
    const char *names; /* "a|b", the first preferred; NULL ends a list of columns */
    bool required;
};

struct row {
    struct sheet *sheet;
    const struct column *columns;
    size_t cells[ROW_MAX_COLUMNS]; /* where each column is; SIZE_MAX if it is absent */
    size_t width;                  /* of the header */
    char fault[160];               /* "" if none; the same for rows that went wrong the same way */
    char culprit[64];              /* the value at fault */
    size_t serial_date_line;       /* the first whose time could be a spreadsheet's count of days */
    bool has_other_times;
};

/* Takes the sheet's current row as the header. Returns how many of the columns it has. */
size_t row_bind(struct row *row, struct sheet *sheet, const struct column *columns);

/* The same for a file without a header, whose cells are in the order of the columns. */
void row_bind_in_order(struct row *row, struct sheet *sheet, const struct column *columns);

/* Fails, naming it, if a required column is absent. */
int row_check_columns(const struct row *row, struct tg_error *err);

/* Call this for each row, first. It faults a row whose cells do not line up with the header. */
void row_begin(struct row *row);

void row_fault(struct row *row, const char *reason);
void row_fault_value(struct row *row, int column, const char *complaint); /* after its name */

bool row_has_column(const struct row *row, int column);
const char *row_text(const struct row *row, int column); /* "" if absent */

/* An empty cell is a fault if the column is required, and 0 otherwise. */
double row_number(struct row *row, int column); /* negative too */
double row_amount(struct row *row, int column);
double row_whole(struct row *row, int column);   /* "1.000" is a fault: it may mean a thousand. */
uint32_t row_count(struct row *row, int column); /* whole, and up to a million */

/* YYYY-MM-DD hh:mm[:ss], in UTC unless it has an offset, or a number of seconds. */
double row_time(struct row *row, int column);

/* Call this after the last row. It fails if the times were a spreadsheet's days and not seconds. */
int row_check_times(const struct row *row, struct tg_error *err);
