#include <criterion/criterion.h>
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/digest.h"
#include "common/fs.h"
#include "tests/unit/scratch.h"

static struct tg_error err;

TestSuite(fs, .init = scratch_enter, .fini = scratch_remove, .timeout = 30);

Test(fs, a_file_reads_back_within_its_limit)
{
    struct tg_buffer contents = {0};
    cr_assert_eq(tg_make_parent_folders("a/b/file", 0700, &err), 0);
    cr_assert_eq(tg_replace_file("a/b/file", "abc", 3, 0600, &err), 0);
    cr_assert_eq(tg_read_file("a/b/file", 3, &contents, &err), 0);
    cr_assert_str_eq(contents.data, "abc");
    cr_assert_eq(tg_read_file("a/b/file", 2, &contents, &err), -1);
    cr_assert_eq(err.code, EFBIG);
    cr_assert_eq(tg_read_file("/dev/zero", 100, &contents, &err), -1);
    tg_buffer_fini(&contents);
}

Test(fs, only_a_plain_file_is_replaced)
{
    cr_assert_eq(mkfifo("pipe", 0600), 0);
    cr_assert_eq(symlink("pipe", "link"), 0);
    cr_assert_eq(tg_replace_file("pipe", "abc", 3, 0600, &err), -1);
    cr_assert_eq(tg_replace_file("link", "abc", 3, 0600, &err), -1);
    cr_assert_eq(err.code, EINVAL);
}

Test(fs, a_link_is_never_written_through)
{
    cr_assert_eq(symlink("target", "link"), 0);
    cr_assert_eq(tg_check_output_path("link", &err), -1);
    cr_assert_eq(tg_replace_file("link", "abc", 3, 0600, &err), 0);
    cr_assert_eq(access("target", F_OK), -1);
    cr_assert_eq(tg_check_output_path("link", &err), 0);
}

Test(fs, a_digest_is_sha256)
{
    const char *published = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
    struct tg_digest digest;
    uint64_t size;
    cr_assert_eq(tg_replace_file("file", "abc", 3, 0600, &err), 0);
    cr_assert_eq(tg_digest_file("file", &digest, &size, &err), 0);
    cr_assert_str_eq(digest.hex, published);
    cr_assert(tg_digest_is_valid(digest.hex));
    cr_assert_not(tg_digest_is_valid("../file"));
}

Test(fs, removing_a_tree_follows_no_links)
{
    cr_assert_eq(tg_make_folders("tree/inner", 0700, &err), 0);
    cr_assert_eq(tg_make_folders("kept/inner", 0700, &err), 0);
    cr_assert_eq(symlink("../kept", "tree/link"), 0);
    cr_assert_eq(tg_remove_tree("tree", &err), 0);
    cr_assert_eq(access("tree", F_OK), -1);
    cr_assert_eq(access("kept/inner", F_OK), 0);
    cr_assert_eq(tg_remove_tree("tree", &err), 0);
}

Test(fs, paths_that_climb_out_are_known)
{
    cr_assert(tg_path_stays_inside("a/..b/c"));
    cr_assert_not(tg_path_stays_inside("a/../../b"));
    cr_assert_not(tg_path_stays_inside(".."));
    cr_assert_not(tg_path_stays_inside("/a"));
}
