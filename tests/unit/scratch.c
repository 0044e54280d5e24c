#include "tests/unit/scratch.h"

#include <criterion/criterion.h>
#include <unistd.h>

#include "common/fs.h"

static char folder[] = "/tmp/triga-test-XXXXXX";

void scratch_enter(void)
{
    cr_assert(mkdtemp(folder) && chdir(folder) == 0);
}

void scratch_remove(void)
{
    struct tg_error err;
    cr_assert_eq(tg_remove_tree(folder, &err), 0);
}
