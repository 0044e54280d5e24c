#include <criterion/criterion.h>
#include <sys/stat.h>
#include <unistd.h>

#include "agents/node/cache.h"
#include "common/fs.h"
#include "tests/unit/scratch.h"

enum {
    FILE_BYTES = 4000, /* one block */
    TICK_US = 20 * 1000,
};

static struct cache *cache;

static void create_cache(void)
{
    scratch_enter();
    cr_assert_eq(mkdir("cache", 0700), 0);
    cache = cache_create("cache", 3 * 4096);
}

static void destroy_cache(void)
{
    cache_destroy(cache);
    scratch_remove();
}

TestSuite(cache, .init = create_cache, .fini = destroy_cache, .timeout = 10);

static Triga__File file_named(char *digest, bool executable)
{
    Triga__File file = TRIGA__FILE__INIT;
    file.digest = digest;
    file.size_bytes = FILE_BYTES;
    file.executable = executable;
    return file;
}

/* The file stays in use, under its own name, until the test unlinks that. */
static void fetch(char *digest)
{
    static const char data[FILE_BYTES];
    struct tg_error err;
    Triga__File file = file_named(digest, false);
    cr_assert_eq(tg_replace_file(digest, data, sizeof data, 0600, &err), 0);
    cache_keep(cache, 1, &file, digest);
}

static bool has(uint32_t uid, char *digest, bool executable)
{
    Triga__File file = file_named(digest, executable);
    return cache_lend(cache, uid, &file, "lent") && unlink("lent") == 0;
}

Test(cache, lends_only_to_the_same_user_with_the_same_mode)
{
    fetch("a");
    cr_assert(has(1, "a", false));
    cr_assert_not(has(2, "a", false));
    cr_assert_not(has(1, "a", true));
    cr_assert_not(has(1, "b", false));
}

Test(cache, drops_what_was_used_longest_ago_but_nothing_in_use)
{
    fetch("held");
    char *released[] = {"reused", "old", "recent"};
    for (size_t i = 0; i < 3; i++) {
        fetch(released[i]);
        unlink(released[i]);
        usleep(TICK_US);
    }
    cr_assert(has(1, "reused", false));
    cache_trim(cache);

    cr_assert(has(1, "held", false) && has(1, "reused", false));
    cr_assert_not(has(1, "old", false) || has(1, "recent", false));
}
