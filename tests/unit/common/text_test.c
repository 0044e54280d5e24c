#include <criterion/criterion.h>

#include "common/text.h"

TestSuite(text, .timeout = 30);

static void expect(char *actual, const char *expected)
{
    cr_expect_str_eq(actual, expected);
    free(actual);
}

Test(text, terminals_get_no_control_characters)
{
    expect(tg_text_printable("a\033[2J\nb"), "a\\x1b[2J\\x0ab");
    expect(tg_text_printable("\xc2\x9b"), "\\xc2\\x9b");
    expect(tg_text_printable("naïve 猫 🐈"), "naïve 猫 🐈");
}

Test(text, json_gets_only_valid_utf8)
{
    expect(tg_text_utf8("a\n\xff"), "a\n\\xff");
    expect(tg_text_utf8("\xc0\xaf"), "\\xc0\\xaf");
    expect(tg_text_utf8("\xed\xa0\x80"), "\\xed\\xa0\\x80");
    expect(tg_text_utf8("\xe2\x82"), "\\xe2\\x82");
}
