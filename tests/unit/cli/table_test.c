#include <criterion/criterion.h>

#include "cli/table.h"

TestSuite(table, .timeout = 30);

static void expect_table(const char *name, size_t width, const char *expected)
{
    struct table table = table_with_headings((const char *[]){"NAME", "ID", NULL});
    table_add(&table, "%s", name);
    table_add(&table, "7");

    char *text;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    table_print(&table, width, out);
    fclose(out);
    cr_expect_str_eq(text, expected);
    free(text);
}

Test(table, columns_line_up_by_the_room_that_text_takes)
{
    expect_table("", 0, "NAME  ID\n-     7\n");
    expect_table("猫猫猫", 0, "NAME    ID\n猫猫猫  7\n");
}

Test(table, control_characters_are_escaped)
{
    expect_table("a\033\n", 0, "NAME       ID\na\\x1b\\x0a  7\n");
}

Test(table, the_widest_column_gives_way)
{
    expect_table("a rather long name", 16, "NAME          ID\na rather ...  7\n");
}
