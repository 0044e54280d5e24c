#include <criterion/criterion.h>

#include "cli/ranges.h"
#include "cli/target.h"
#include "common/macros.h"
#include "proto/tasks.h"

static struct tg_arena arena;

static void release(void)
{
    tg_arena_fini(&arena);
}

TestSuite(ranges, .timeout = 30, .fini = release);

typedef int adder(Triga__JobSpec *, const char *, struct tg_arena *, struct tg_error *);

/* What each task makes of the pattern, with "|" after each; or "refused". */
static const char *expand(adder *add, const char *text, const char *pattern)
{
    Triga__JobSpec spec = TRIGA__JOB_SPEC__INIT;
    struct tg_error err;
    uint32_t count;
    if (add(&spec, text, &arena, &err) < 0 || tasks_count(&spec, &count, &err) < 0)
        return "refused";
    const char *all = "";
    for (uint32_t task = 0; task < count; task++)
        all = tg_arena_format(&arena, "%s%s|", all, tasks_expand(&spec, task, pattern, &arena));
    return all;
}

Test(ranges, arrays_take_lists_and_steps_in_any_order)
{
    static const char *const cases[][2] = {
        {"1-3", "1|2|3|"},         {"5", "5|"},
        {"7, 1-2", "1|2|7|"},      {"0-9:4,9", "0|4|8|9|"},
        {"08..10", "8|9|10|"},     {"3-1", "refused"},
        {"1-3,2", "refused"},      {"1-3:0", "refused"},
        {"", "refused"},           {"1,", "refused"},
        {"-1", "refused"},         {"1-9%0", "refused"},
        {"0-99999999", "refused"}, {"-99999999999999999999-99999999999999999999:7", "refused"},
    };
    for (size_t i = 0; i < TG_COUNT(cases); i++)
        cr_expect_str_eq(expand(ranges_add_array, cases[i][0], "{index}"), cases[i][1], "%s",
                         cases[i][0]);
}

Test(ranges, only_plain_integers_make_a_sweep_range)
{
    static const char *const cases[][2] = {
        {"x=1e-3,3e-4", "1e-3|3e-4|"}, {"x=1-3,9", "1|2|3|9|"},   {"x=-1-1", "-1|0|1|"},
        {"x=0-20:10", "0|10|20|"},     {"x=2024-01", "2024-01|"}, {"x=a\\,b,c=d", "a,b|c=d|"},
        {" x = a , b ", "a|b|"},       {"x", "refused"},          {"x=", "refused"},
        {"x=1,,2", "refused"},         {"=1", "refused"},
    };
    for (size_t i = 0; i < TG_COUNT(cases); i++)
        cr_expect_str_eq(expand(ranges_add_sweep, cases[i][0], "{x}"), cases[i][1], "%s",
                         cases[i][0]);
}

Test(ranges, an_id_may_name_a_task)
{
    Triga__Target target;
    struct tg_error err;
    static const char *const good[] = {"12", "12.0", "12.345"};
    for (size_t i = 0; i < TG_COUNT(good); i++) {
        cr_assert_eq(target_parse(good[i], &target, &err), 0);
        struct target_text text = target_text(target);
        cr_expect_str_eq(text.text, good[i]);
    }
    static const char *const bad[] = {"",      "x",  "1.",   ".1",
                                      "1.2.3", "-1", "1.-1", "99999999999999999999"};
    for (size_t i = 0; i < TG_COUNT(bad); i++)
        cr_expect_eq(target_parse(bad[i], &target, &err), -1, "%s", bad[i]);
}
