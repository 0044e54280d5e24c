#include "agents/node/cards.h"

#include <ctype.h>
#include <fnmatch.h>
#include <glob.h>
#include <string.h>

#include "proto/message.h"

static const char card_files[] = "/dev/nvidia[0-9]*";

bool cards_is_file(const char *path)
{
    return fnmatch(card_files, path, 0) == 0;
}

static bool is_among(char *const *paths, const char *path)
{
    while (*paths && strcmp(*paths, path) != 0)
        paths++;
    return *paths != NULL;
}

/* The granted cards are all that is left, so their indices are 0, 1, 2. A UUID stays as it is. */
static char *renumber(const char *gpus, struct tg_arena *arena)
{
    char *renumbered = tg_arena_strdup(arena, "");
    char *rest = tg_arena_strdup(arena, gpus);
    unsigned next = 0;
    for (const char *gpu; (gpu = strtok_r(rest, ",", &rest));) {
        if (isdigit((unsigned char)gpu[0]))
            gpu = tg_arena_format(arena, "%u", next++);
        renumbered = tg_arena_format(arena, "%s%s%s", renumbered, renumbered[0] ? "," : "", gpu);
    }
    return renumbered;
}

void cards_seclude(Triga__Containment *terms, char *const *granted, const char *gpus,
                   struct tg_arena *arena)
{
    glob_t files = {0};
    if (glob(card_files, 0, NULL, &files) == 0)
        terms->gpus = renumber(gpus, arena);
    for (size_t i = 0; i < files.gl_pathc; i++)
        if (!is_among(granted, files.gl_pathv[i]))
            MESSAGE_ADD(arena, terms, denied_files, tg_arena_strdup(arena, files.gl_pathv[i]));
    globfree(&files);
}
