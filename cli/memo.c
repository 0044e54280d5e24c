#include "cli/memo.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

#include "cli/home.h"
#include "common/digest.h"
#include "common/fs.h"

enum {
    COARSEST_TIME_S = 2 /* Two changes this close together may leave a file the same times. */
};

void memo_add_word(struct memo *memo, const char *word)
{
    tg_buffer_append(&memo->grounds, word, strlen(word) + 1);
}

void memo_add_file(struct memo *memo, const char *path)
{
    struct stat info;
    if (stat(path, &info) < 0 || !S_ISREG(info.st_mode) ||
        info.st_ctime >= time(NULL) - COARSEST_TIME_S) {
        memo->is_unsafe = true;
        return;
    }
    tg_buffer_printf(&memo->grounds, "%ju %ju %jd %jd.%ld %jd.%ld\n", (uintmax_t)info.st_dev,
                     (uintmax_t)info.st_ino, (intmax_t)info.st_size, (intmax_t)info.st_mtime,
                     info.st_mtim.tv_nsec, (intmax_t)info.st_ctime, info.st_ctim.tv_nsec);
}

/* NULL if the memo cannot be used. */
static const char *locate(struct memo *memo, struct tg_digest *key)
{
    if (memo->is_unsafe)
        return NULL;
    *key = tg_digest_of(memo->grounds.data, memo->grounds.size);
    const char *name = tg_arena_format(&memo->arena, "memos/%.2s", key->hex);
    return home_path(HOME_CACHE, name, &memo->arena);
}

json_t *memo_recall(struct memo *memo)
{
    struct tg_digest key;
    const char *path = locate(memo, &key);
    if (!path)
        return NULL;
    json_t *kept = json_load_file(path, 0, NULL);
    json_t *answer = json_incref(json_object_get(kept, key.hex));
    json_decref(kept);
    return answer;
}

void memo_keep(struct memo *memo, json_t *answer)
{
    struct tg_digest key;
    const char *path = answer ? locate(memo, &key) : NULL;
    if (!path)
        return;
    json_t *kept = json_pack("{s:O}", key.hex, answer);
    char *text = json_dumps(kept, JSON_COMPACT);
    struct tg_error ignored;
    if (text && tg_make_parent_folders(path, 0700, &ignored) == 0)
        tg_replace_file(path, text, strlen(text), 0600, &ignored);
    free(text);
    json_decref(kept);
}

void memo_fini(struct memo *memo)
{
    tg_buffer_fini(&memo->grounds);
    tg_arena_fini(&memo->arena);
}
