#include <criterion/criterion.h>

#include "common/macros.h"
#include "policies/signature.h"

TestSuite(signature, .timeout = 30);

#define SIGN(...) sign((struct signature_source){0}, (const char *[]){__VA_ARGS__, NULL})

static struct signature sign(struct signature_source source, const char *const *argv)
{
    source.argv = argv;
    while (argv[source.argc])
        source.argc++;
    return signature_make(&source);
}

static enum signature_level closest(struct signature a, struct signature b)
{
    enum signature_level level = SIGNATURE_EXACT;
    while (level < SIGNATURE_LEVELS && a.levels[level] != b.levels[level])
        level++;
    return level;
}

Test(signature, likeness_has_levels)
{
    struct signature base = SIGN("python3", "train.py", "--lr=1e-3", "7");
    cr_assert_eq(closest(base, SIGN("python3", "train.py", "--lr=1e-3", "7")), SIGNATURE_EXACT);
    cr_assert_eq(closest(base, SIGN("python3", "train.py", "--lr=0.5", "1200")), SIGNATURE_PATTERN);
    cr_assert_eq(closest(base, SIGN("python3", "train.py", "--lr=1e-3", "", "7")), SIGNATURE_NAME);
    cr_assert_eq(closest(base, SIGN("/opt/bin/python3.11", "-u", "train.py")), SIGNATURE_NAME);
    cr_assert_eq(closest(base, SIGN("python3", "plot.py", "--lr=1e-3", "7")), SIGNATURE_USER);
    cr_assert_eq(closest(SIGN("sh", "-c", "sleep 1"), SIGN("sh", "-c", "sleep 2")),
                 SIGNATURE_PATTERN);
    cr_assert_eq(closest(SIGN("sh", "-c", "sleep 1"), SIGN("sh", "-c", "make 1")), SIGNATURE_USER);
    cr_assert_eq(closest(SIGN("a", "bc", "d"), SIGN("a", "b", "cd")), SIGNATURE_NAME);
}

Test(signature, users_names_and_identities_count)
{
    const char *one[] = {"one", NULL};
    const char *two[] = {"two", NULL};
    struct signature_source named = {.name = "nightly"};
    cr_assert_eq(closest(sign(named, one), sign(named, two)), SIGNATURE_NAME);
    cr_assert_eq(closest(sign(named, one), SIGN("one")), SIGNATURE_EXACT);
    cr_assert_eq(closest(sign((struct signature_source){.identity = "ab12"}, one), SIGN("one")),
                 SIGNATURE_USER);
    cr_assert_eq(closest(sign((struct signature_source){.user = 1}, one), SIGN("one")),
                 SIGNATURE_LEVELS);
}

Test(signature, seeds_are_left_out_and_paths_do_not_crowd_out_settings)
{
    struct signature signature =
        SIGN("train", "/d1/2/3/4/5/6/7/8", "--seed", "11", "--env-seed=12", "--steps", "500");
    cr_assert_eq(signature.numbers[0], 500);
    cr_assert_eq(signature.numbers[1], 1);
}

Test(signature, a_number_is_known_by_the_word_before_it)
{
    uint16_t steps = SIGN("train", "--steps", "5").words[0];
    cr_assert_neq(steps, 0);
    cr_assert_eq(SIGN("other", "--max_STEPS=70").words[0], steps);
    cr_assert_eq(SIGN("sh", "-c", "train --steps 5").words[0], steps);
    cr_assert_neq(SIGN("train", "--epochs", "5").words[0], steps);
    cr_assert_eq(SIGN("train", "--steps", "5", "6").words[1], 0);
}

/* Stored history is found again only if this never changes. */
Test(signature, the_stored_text_is_fixed)
{
    struct signature signature = SIGN("python", "train.py", "--lr=2.5e-1", "run_12", "0x10");
    struct signature_text text = signature_text(&signature);
    cr_assert_str_eq(text.text,
                     "1:5906162ff9bdca46:5607d874ee9270dc:fb3c1e620b4ba591:5692161d100b05e5"
                     ":0.25/94cd:0:12:10/e87c",
                     "%s", text.text);
}

Test(signature, the_text_reads_back_and_damage_is_refused)
{
    struct signature signature = SIGN("a", "1e999 0.1 1e-44 3 4 5 6 7 8 9", "\xff");
    struct signature read;
    struct tg_error err;
    cr_assert_eq(signature.number_count, SIGNATURE_MAX_NUMBERS);
    cr_assert_eq(signature_parse(signature_text(&signature).text, &read, &err), 0);
    cr_assert_arr_eq(&read, &signature, offsetof(struct signature, number_count));
    cr_assert_eq(read.number_count, SIGNATURE_MAX_NUMBERS);

    const char *damaged[] = {
        "",           "1",           "2:1:2:3:4",    "1:1:2:3",
        "1:1:2:3:4:", "1:1:2:3:4:a", "1:1:2:3:4:5/", "1:1:2:3:4:1:2:3:4:5:6:7:8"};
    for (size_t i = 0; i < TG_COUNT(damaged); i++)
        cr_assert_eq(signature_parse(damaged[i], &read, &err), -1, "%s", damaged[i]);
}
