#include "cli/home.h"

static const struct {
    const char *variable;
    const char *below_home;
} folders[] = {
    [HOME_CONFIG] = {"XDG_CONFIG_HOME", ".config"},
    [HOME_STATE] = {"XDG_STATE_HOME", ".local/state"},
    [HOME_CACHE] = {"XDG_CACHE_HOME", ".cache"},
};

const char *home_variable(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

const char *home_path(enum home_kind kind, const char *name, struct tg_arena *arena)
{
    const char *stated = getenv(folders[kind].variable);
    const char *home = getenv("HOME");
    if (stated && stated[0] == '/')
        return tg_arena_format(arena, "%s/triga/%s", stated, name);
    if (home && home[0] == '/')
        return tg_arena_format(arena, "%s/%s/triga/%s", home, folders[kind].below_home, name);
    return NULL;
}
