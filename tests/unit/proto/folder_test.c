#include <criterion/criterion.h>
#include <unistd.h>

#include "proto/folder.h"
#include "proto/message.h"

static char path[] = "/tmp/triga-test-XXXXXX";
static struct tg_arena arena;
static struct tg_error err;
static Triga__Folder *folder;

static void enter_folder(void)
{
    cr_assert(mkdtemp(path));
    cr_assert_eq(chdir(path), 0);
    folder = folder_current(&arena, &err);
    cr_assert(folder);
}

static void remove_folder(void)
{
    rmdir(path);
    tg_arena_fini(&arena);
}

TestSuite(folder, .init = enter_folder, .fini = remove_folder, .timeout = 10);

Test(folder, is_the_same_on_its_own_host_until_it_is_deleted)
{
    cr_assert(folder_is_from_this_host(folder));
    cr_assert_eq(folder_judge(folder), FOLDER_SAME);
    cr_assert_eq(rmdir(path), 0);
    cr_assert_eq(folder_judge(folder), FOLDER_MISSING);
    cr_assert_null(folder_current(&arena, &err));
}

Test(folder, a_namesake_from_another_host_is_not_the_same)
{
    folder->host = "other 0000000000000000";
    cr_assert_not(folder_is_from_this_host(folder));
    cr_assert_eq(folder_judge(folder), FOLDER_ELSEWHERE);

    folder->file_system = "nfs server:/export 2";
    cr_assert_eq(folder_judge(folder), FOLDER_ELSEWHERE);
    cr_assert_eq(folder_judge(NULL), FOLDER_ELSEWHERE);
}
