#include "cli/table.h"

#include <assert.h>
#include <stdarg.h>
#include <string.h>
#include <unistd.h>

#include "cli/terminal.h"
#include "common/macros.h"
#include "common/text.h"

enum {
    GAP = 2,
    NARROWEST_CUT = 10, /* Less would say nothing; a line may wrap instead. */
    READABLE_CUT = 16,  /* Rather than cut a column below this, leave out a spare one. */
};

void table_add(struct table *table, const char *format, ...)
{
    char *text;
    va_list args;
    va_start(args, format);
    if (vasprintf(&text, format, args) < 0)
        abort();
    va_end(args);
    TG_PUSH(&table->cells, tg_text_printable(*text ? text : "-"));
    free(text);
}

struct table table_with_headings(const char *const *headings)
{
    struct table table = {0};
    for (; headings[table.columns]; table.columns++)
        table_add(&table, "%s", headings[table.columns]);
    return table;
}

static void shrink(size_t *widths, size_t columns, size_t room)
{
    size_t total = GAP * (columns - 1);
    for (size_t i = 0; i < columns; i++) {
        widths[i] = TG_MIN(widths[i], room);
        total += widths[i];
    }
    for (; total > room; total--) {
        size_t *widest = &widths[0];
        for (size_t i = 1; i < columns; i++)
            if (widths[i] > *widest)
                widest = &widths[i];
        if (*widest <= NARROWEST_CUT)
            return;
        --*widest;
    }
}

static void measure(const struct table *table, size_t *widths)
{
    assert(table->columns > 0 && table->columns <= TABLE_MAX_COLUMNS);
    for (size_t i = 0; i < table->cells.count; i++) {
        size_t needed = terminal_width(table->cells.items[i]);
        widths[i % table->columns] = TG_MAX(widths[i % table->columns], needed);
    }
}

static size_t width_if_cut(const struct table *table)
{
    size_t widths[TABLE_MAX_COLUMNS] = {0};
    measure(table, widths);
    size_t total = GAP * (table->columns - 1);
    for (size_t i = 0; i < table->columns; i++)
        total += TG_MIN(widths[i], (size_t)READABLE_CUT);
    return total;
}

static void drop_column(struct table *table, const char *heading)
{
    size_t column = 0;
    while (column < table->columns && strcmp(table->cells.items[column], heading) != 0)
        column++;
    assert(column < table->columns);

    size_t kept = 0;
    for (size_t i = 0; i < table->cells.count; i++)
        if (i % table->columns == column)
            free(table->cells.items[i]);
        else
            table->cells.items[kept++] = table->cells.items[i];
    table->cells.count = kept;
    table->columns--;
}

void table_drop_columns(struct table *table, const char *const *headings, size_t width)
{
    for (; *headings && width > 0 && width_if_cut(table) > width; headings++)
        drop_column(table, *headings);
}

void table_print(struct table *table, size_t width, FILE *out)
{
    size_t widths[TABLE_MAX_COLUMNS] = {0};
    measure(table, widths);
    if (width > 0)
        shrink(widths, table->columns, width);

    for (size_t i = 0; i < table->cells.count; i++) {
        size_t column = i % table->columns;
        size_t used = terminal_print_within(table->cells.items[i], widths[column], out);
        if (column + 1 < table->columns)
            fprintf(out, "%*s", (int)(widths[column] - used + GAP), "");
        else
            fputc('\n', out);
    }
    table_fini(table);
}

void table_show(struct table *table, const char *const *spare)
{
    size_t width = terminal_columns(STDOUT_FILENO);
    table_drop_columns(table, spare, width);
    table_print(table, width, stdout);
}

void table_fini(struct table *table)
{
    TG_FOREACH (cell, &table->cells)
        free(*cell);
    TG_ARRAY_FREE(&table->cells);
}
