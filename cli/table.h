/* table.h - aligned columns of text. Cells may hold anything: control characters are escaped. */
#pragma once

#include <stdio.h>

#include "common/array.h"
#include "common/error.h"

enum {
    TABLE_MAX_COLUMNS = 12
};

/* Set `columns` and zero the rest. */
struct table {
    size_t columns;
    TG_ARRAY(char *) cells;
};

/* Adds the next cell, row by row. An empty one shows as "-". */
void table_add(struct table *table, const char *format, ...) TG_PRINTF(2, 3);

/* Makes a table whose first row is these headings, which end with NULL. */
struct table table_with_headings(const char *const *headings);

/* Takes out the columns with these headings, which end with NULL, one after another, until the rest
 * fit `width` and can still be read. A width of 0 is no limit. */
void table_drop_columns(struct table *table, const char *const *headings, size_t width);

/* Prints the table and empties it. If `width` is not 0, the widest columns are cut to fit it. */
void table_print(struct table *table, size_t width, FILE *out);

/* Does both for standard output, with the width of its terminal if it has one. */
void table_show(struct table *table, const char *const *spare);

void table_fini(struct table *table);
