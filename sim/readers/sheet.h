/* sheet.h - rows of cells from text, as programs and spreadsheets write it.
 *
 * The first row decides the separator: a comma, semicolon, tab or bar, or else spaces. Any line
 * ending will do. Cells are trimmed. Blank rows, rules of dashes and a last row of totals are
 * passed over, and so are comments: lines that start with ';' or '#' before the first row, or
 * anywhere if spaces separate. */
#pragma once

#include <stdbool.h>

#include "common/buffer.h"

struct sheet;

/* The text is borrowed. The sheet starts before its first row. */
struct sheet *sheet_open(const struct tg_buffer *text, struct tg_error *err);
void sheet_close(struct sheet *sheet); /* Accepts NULL. */

/* 1 for a row, 0 at the end, -1 for a quote that is never closed. */
int sheet_next(struct sheet *sheet, struct tg_error *err);

/* The same, after a row that was only a title: the next one decides the separator afresh. */
int sheet_pass_title(struct sheet *sheet, struct tg_error *err);

size_t sheet_line(const struct sheet *sheet); /* on which the row starts */
size_t sheet_width(const struct sheet *sheet);
const char *sheet_cell(const struct sheet *sheet, size_t index); /* "" beyond the row's end */

/* Spreadsheets separate with semicolons where the decimal mark is a comma. */
bool sheet_has_decimal_commas(const struct sheet *sheet);

/* The index of a cell with one of the names in "a|b", whatever its case, spaces and
 * underscores; SIZE_MAX if none. */
size_t sheet_find(const struct sheet *sheet, const char *names);
