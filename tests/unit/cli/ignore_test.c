#include <criterion/criterion.h>

#include "cli/ignore.h"
#include "common/text.h"

TestSuite(ignore, .timeout = 30);

/* A path that ends in a slash is a folder. */
static bool ignores(const char *rules, const char *path)
{
    struct ignore_list list = {0};
    ignore_add_text(&list, "", rules);
    bool ignored = ignore_matches(&list, path, tg_text_ends_with(path, "/"));
    ignore_fini(&list);
    return ignored;
}

Test(ignore, a_name_matches_at_any_depth_and_a_slash_anchors)
{
    cr_expect(ignores("*.o", "a/b/c.o"));
    cr_expect_not(ignores("*.o", "c.old"));
    cr_expect(ignores("/build", "build"));
    cr_expect(ignores("./build", "build"));
    cr_expect_not(ignores("/build", "src/build"));
    cr_expect(ignores("doc/*.pdf", "doc/a.pdf"));
    cr_expect_not(ignores("doc/*.pdf", "doc/old/a.pdf"));
    cr_expect_not(ignores("doc/*.pdf", "x/doc/a.pdf"));
}

Test(ignore, a_final_slash_wants_a_folder)
{
    cr_expect(ignores("cache/", "src/cache/"));
    cr_expect_not(ignores("cache/", "src/cache"));
}

Test(ignore, two_stars_span_folders)
{
    cr_expect(ignores("a/**/z", "a/z"));
    cr_expect(ignores("a/**/z", "a/z/b/z"));
    cr_expect_not(ignores("a/**/z", "a/z/b"));
    cr_expect(ignores("a/**", "a/b/c"));
    cr_expect_not(ignores("a/**", "a/"));
}

Test(ignore, the_last_rule_that_matches_decides)
{
    cr_expect_not(ignores("*.log\n!keep.log", "keep.log"));
    cr_expect(ignores("!keep.log\n*.log", "keep.log"));
}

Test(ignore, files_are_read_as_people_save_them)
{
    const char *rules =
        "\xef\xbb\xbf*.tmp  \r\n\r\n# notes\r\n\\#scratch\r\n\\!loud\r\nspace\\ \r\n/\r\n!";
    cr_expect(ignores(rules, "a.tmp"));
    cr_expect(ignores(rules, "#scratch"));
    cr_expect(ignores(rules, "!loud"));
    cr_expect(ignores(rules, "space "));
    cr_expect_not(ignores(rules, "# notes"));
    cr_expect_not(ignores(rules, "other/"));
}

Test(ignore, rules_stay_below_their_folder)
{
    struct ignore_list list = {0};
    ignore_add_text(&list, "src", "/gen");
    cr_expect(ignore_matches(&list, "src/gen", false));
    cr_expect_not(ignore_matches(&list, "gen", false));
    cr_expect_not(ignore_matches(&list, "src2/gen", false));
    ignore_fini(&list);
}
