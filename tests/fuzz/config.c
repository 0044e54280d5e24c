/* A service's YAML file, with one option of each kind. */
#include "tests/fuzz/fuzz.h"

#include "common/config_file.h"

static const struct tg_option table[] = {
    {1, "node-timeout", "TIME", "a value", 0},
    {2, "label", "NAME", "a list; repeatable", 0},
    {3, "device", "SPEC", "maps; repeatable", 0},
    {4, "allow-root", NULL, "a switch", 0},
    {0},
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    tg_option_list options = {0};
    for (const struct tg_option *option = table; option->id; option++)
        TG_PUSH(&options, option);
    struct tg_error err;
    struct tg_arena arena = {0};
    tg_setting_list settings = {0};
    if (tg_config_file_read(fuzz_file(data, size), &options, &settings, &arena, &err) == 0)
        TG_FOREACH (setting, &settings)
            FUZZ_REQUIRE(!setting->value == !setting->option->value);
    TG_ARRAY_FREE(&settings);
    TG_ARRAY_FREE(&options);
    tg_arena_fini(&arena);
    return 0;
}
