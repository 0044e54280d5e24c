#include <criterion/criterion.h>
#include <math.h>

#include "common/macros.h"
#include "common/units.h"

TestSuite(units, .timeout = 30);

Test(units, sizes_are_read_in_every_usual_spelling)
{
    const char *spellings[] = {"2G", "2GB", "2GiB", "2g", "2 G", "2048M", "2Gi", " 2gb "};
    struct tg_error err;
    uint64_t bytes;
    for (size_t i = 0; i < TG_COUNT(spellings); i++) {
        cr_assert_eq(tg_parse_size(spellings[i], &bytes, &err), 0, "%s", err.message);
        cr_assert_eq(bytes, 2 * TG_GIB);
    }
    cr_assert_eq(tg_parse_size("1.5 G", &bytes, &err), 0);
    cr_assert_str_eq(tg_size_text(bytes).text, "1.5 GiB");
}

Test(units, what_is_not_a_size_is_refused)
{
    const char *texts[] = {"2048", "", "G", "-1G", "1,5G", "2X", "1e3G", "1G2M", "9999999999T"};
    struct tg_error err;
    uint64_t bytes;
    for (size_t i = 0; i < TG_COUNT(texts); i++)
        cr_assert_eq(tg_parse_size(texts[i], &bytes, &err), -1, "%s", texts[i]);
}

Test(units, durations_need_a_unit)
{
    const char *spellings[] = {"90m", "1.5h", "1h30m", "1H 30 min", "01:30:00", "5400s"};
    struct tg_error err;
    double seconds;
    for (size_t i = 0; i < TG_COUNT(spellings); i++) {
        cr_assert_eq(tg_parse_duration(spellings[i], &seconds, &err), 0, "%s", err.message);
        cr_assert_eq(seconds, 5400);
    }
    cr_assert_eq(tg_parse_duration("90", &seconds, &err), -1);
    cr_assert_eq(tg_parse_duration("1:30", &seconds, &err), -1);
}

Test(units, durations_are_shown_at_a_useful_precision)
{
    cr_assert_str_eq(tg_duration_text(0.0012).text, "1.2 ms");
    cr_assert_str_eq(tg_duration_text(1.004).text, "1.00 s");
    cr_assert_str_eq(tg_duration_text(200).text, "3m 20s");
    cr_assert_str_eq(tg_duration_text(90000).text, "1d 01h");
    cr_assert_str_eq(tg_duration_text(NAN).text, "-");
}

Test(units, numbers_are_checked_against_their_range)
{
    struct tg_error err;
    int64_t whole;
    double real;
    cr_assert_eq(tg_parse_integer("11", 0, 10, &whole, &err), -1);
    cr_assert_eq(tg_parse_integer("1x", 0, 10, &whole, &err), -1);
    cr_assert_eq(tg_parse_real("nan", 0, 10, &real, &err), -1);
    cr_assert_eq(tg_parse_real("0.25", 0, 10, &real, &err), 0);
    cr_assert_eq(real, 0.25);
}
