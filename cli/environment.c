#include "cli/environment.h"

#include <errno.h>
#include <fnmatch.h>
#include <string.h>
#include <unistd.h>

#include "common/macros.h"
#include "proto/message.h"

static void put(Triga__JobSpec *spec, const char *entry, struct tg_arena *arena)
{
    size_t prefix = strcspn(entry, "=") + 1;
    for (size_t i = 0; i < spec->n_environment; i++) {
        if (strncmp(bytes_text(spec->environment[i]), entry, prefix) == 0) {
            spec->environment[i] = bytes_of(entry);
            return;
        }
    }
    MESSAGE_ADD(arena, spec, environment, bytes_of(entry));
}

static int pass_matching(Triga__JobSpec *spec, const char *const *patterns, size_t count,
                         struct tg_arena *arena)
{
    int passed = 0;
    for (char **entry = environ; entry && *entry; entry++) {
        size_t length = strcspn(*entry, "=");
        if (length == 0 || (*entry)[length] != '=')
            continue;
        const char *name = tg_arena_memdup(arena, *entry, length);
        for (size_t i = 0; i < count; i++) {
            if (fnmatch(patterns[i], name, 0) == 0) {
                put(spec, *entry, arena);
                passed++;
            }
        }
    }
    return passed;
}

void environment_pass_defaults(Triga__JobSpec *spec, struct tg_arena *arena)
{
    static const char *const defaults[] = {
        "PATH", "LD_LIBRARY_PATH", "PYTHONPATH", "VIRTUAL_ENV", "CONDA_*",
        "LANG", "LANGUAGE",        "LC_*",
    };
    pass_matching(spec, defaults, TG_COUNT(defaults), arena);
}

int environment_pass(Triga__JobSpec *spec, const char *text, struct tg_arena *arena,
                     struct tg_error *err)
{
    if (text[0] == '\0' || text[0] == '=')
        return tg_fail(err, EINVAL, "the name is missing; write NAME, NAME=VALUE or 'PREFIX_*'");
    if (!strchr(text, '='))
        return pass_matching(spec, &text, 1, arena);
    put(spec, text, arena);
    return 1;
}
