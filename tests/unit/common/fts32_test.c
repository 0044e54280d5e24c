#include "common/fts32.h"

#include <criterion/criterion.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "common/fs.h"
#include "common/macros.h"
#include "tests/unit/scratch.h"

static void plant_tree(void)
{
    struct tg_error err;
    scratch_enter();
    static const char *const files[] = {"tree/b/deep/z", "tree/a", "tree/skipped/x", "tree/b/c"};
    for (size_t i = 0; i < TG_COUNT(files); i++) {
        cr_assert_eq(tg_make_parent_folders(files[i], 0700, &err), 0);
        cr_assert_eq(tg_replace_file(files[i], "abc", i, 0600, &err), 0);
    }
    cr_assert(mkdir("tree/empty", 0700) == 0 && mkfifo("tree/pipe", 0600) == 0);
    cr_assert(symlink("b", "tree/followed") == 0 && symlink("..", "tree/b/cycle") == 0);
    cr_assert(symlink("nowhere", "tree/broken") == 0 && symlink("tree", "link") == 0);
}

TestSuite(fts32, .init = plant_tree, .fini = scratch_remove, .timeout = 60);

struct library {
    __typeof__(fts_open) *open;
    __typeof__(fts_read) *read;
    __typeof__(fts_children) *children;
    __typeof__(fts_set) *set;
    __typeof__(fts_close) *close;
};

static const struct library glibc = {fts_open, fts_read, fts_children, fts_set, fts_close};
static const struct library ours = {tg_fts_open, tg_fts_read, tg_fts_children, tg_fts_set,
                                    tg_fts_close};

static int by_name(const FTSENT **left, const FTSENT **right)
{
    return strcmp((*left)->fts_name, (*right)->fts_name);
}

static char *trace(const struct library *fts, const char *root, int options, int steps)
{
    struct tg_buffer out = {0};
    FTS *walk = fts->open((char *[]){(char *)root, NULL}, options | FTS_NOCHDIR, by_name);
    for (FTSENT *entry; steps-- > 0 && (entry = fts->read(walk));) {
        int type = entry->fts_info;
        tg_buffer_printf(&out, "%s '%s' level %d type %d errno %d size %d\n", entry->fts_path,
                         entry->fts_name, entry->fts_level, type, entry->fts_errno,
                         type == FTS_F ? (int)entry->fts_statp->st_size : 0);
        if (type == FTS_D && strcmp(entry->fts_name, "b") == 0)
            for (FTSENT *child = fts->children(walk, 0); child; child = child->fts_link)
                tg_buffer_printf(&out, "  has %s\n", child->fts_name);
        if (type == FTS_D && strcmp(entry->fts_name, "skipped") == 0)
            fts->set(walk, entry, FTS_SKIP);
    }
    fts->close(walk);
    return tg_buffer_take(&out);
}

static void compare(const char *root, int options, int steps)
{
    char *expected = trace(&glibc, root, options, steps);
    char *actual = trace(&ours, root, options, steps);
    cr_assert_str_not_empty(expected);
    cr_assert_str_eq(actual, expected);
    free(expected);
    free(actual);
}

Test(fts32, walks_as_glibc_does)
{
    static const char *const roots[] = {"tree", "./tree/b", "link", "tree/a", "tree/broken", "no"};
    static const int options[] = {FTS_PHYSICAL, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_XDEV,
                                  FTS_LOGICAL};
    for (size_t i = 0; i < TG_COUNT(roots); i++)
        for (size_t j = 0; j < TG_COUNT(options); j++)
            compare(roots[i], options[j], 1000);
}

Test(fts32, can_be_closed_at_any_point)
{
    for (int steps = 1; steps < 20; steps++)
        compare("tree", FTS_PHYSICAL, steps);
}
