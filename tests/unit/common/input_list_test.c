#include <criterion/criterion.h>
#include <errno.h>
#include <unistd.h>

#include "common/fs.h"
#include "common/input_list.h"
#include "common/macros.h"
#include "tests/unit/scratch.h"

#define WORDS(...) (char *[]){__VA_ARGS__}, TG_COUNT(((char *[]){__VA_ARGS__}))

static struct tg_input_list list;
static struct tg_error err;

static void set_up(void)
{
    scratch_enter();
}

static void tear_down(void)
{
    tg_input_list_fini(&list);
    scratch_remove();
}

static void create(char **paths, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        cr_assert_eq(tg_make_parent_folders(paths[i], 0700, &err), 0);
        cr_assert_eq(tg_replace_file(paths[i], "", 0, 0600, &err), 0);
    }
}

static void expect_stems(char **stems, size_t count)
{
    cr_assert_eq(list.inputs.count, count);
    for (size_t i = 0; i < count; i++)
        cr_expect_str_eq(list.inputs.items[i].stem, stems[i]);
}

TestSuite(input_list, .init = set_up, .fini = tear_down, .timeout = 30);

Test(input_list, a_folder_is_sorted_and_filtered_but_a_named_file_is_taken)
{
    create(WORDS("in/b.JPG", "in/a.npy", "in/sub/c.png", "in/notes.txt", "in/._b.JPG",
                 "in/.cache/d.png", "scan"));
    cr_assert_eq(symlink("..", "in/sub/loop"), 0);
    cr_assert_eq(tg_input_list_init(&list, WORDS("scan", "in/"), 1, &err), 0);
    expect_stems(WORDS("scan", "a", "b.JPG", "sub/c.png"));
    cr_expect_str_eq(list.inputs.items[3].path, "in/sub/c.png");
    cr_expect_eq(list.skipped_count, 1);
}

Test(input_list, equal_names_keep_the_folders_that_tell_them_apart)
{
    create(WORDS("pets/cats/1.jpg", "pets/cattle/1.jpg", "pets/cattle/2.jpg"));
    cr_assert_eq(tg_input_list_init(&list, WORDS("pets/cats/1.jpg", "pets/cattle"), 1, &err), 0);
    expect_stems(WORDS("cats/1.jpg", "cattle/1.jpg", "cattle/2.jpg"));
}

Test(input_list, results_never_share_a_path)
{
    create(WORDS("a.1.npy", "a.npy", "a~2.npy", "b.jpg", "b.jpg.npy", "c.png", "c.png.npy/d.png"));
    cr_assert_eq(tg_input_list_init(&list, WORDS("."), 2, &err), 0);
    expect_stems(WORDS("a.1", "a~3", "a~2", "b.jpg", "b.jpg~2", "c.png~2", "c.png.npy/d.png"));
    tg_input_list_fini(&list);

    cr_assert_eq(tg_input_list_init(&list, WORDS("a.1.npy", "a.npy", "a.npy"), 1, &err), 0);
    expect_stems(WORDS("a.1", "a", "a~2"));
}

Test(input_list, nothing_to_read_is_refused)
{
    create(WORDS("in/notes.txt"));
    cr_assert_eq(tg_input_list_init(&list, WORDS("in"), 1, &err), -1);
    cr_expect(strstr(err.message, "in holds no .npy"));
    cr_assert_eq(tg_input_list_init(&list, WORDS("in/notes.txt", "gone.png"), 1, &err), -1);
    cr_expect(err.code == EINVAL && strstr(err.message, "gone.png"));
}

Test(input_list, a_result_may_not_replace_an_input)
{
    create(WORDS("in/a.npy", "out/a.npy"));
    cr_assert_eq(tg_input_list_init(&list, WORDS("in"), 1, &err), 0);
    cr_expect_eq(tg_input_list_check_folder(&list, "out", &err), 0);
    cr_expect_eq(tg_input_list_check_folder(&list, "out/../in", &err), -1);
}
