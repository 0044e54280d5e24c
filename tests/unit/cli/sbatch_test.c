#include <criterion/criterion.h>

#include "cli/sbatch.h"
#include "common/macros.h"

/* The options other than the environment's, then what is ignored; or else the error. */
static const char *translate(const char *directives, struct tg_arena *arena)
{
    struct sbatch sbatch;
    struct tg_error err;
    if (sbatch_read(&sbatch, tg_arena_format(arena, "#SBATCH %s\n", directives), arena, &err) < 0)
        return tg_arena_strdup(arena, err.message);
    const char *text = "";
    for (const struct sbatch_option *option = sbatch.options;
         option < sbatch.options + sbatch.n_options; option++)
        if (strncmp(option->name, "env", 3) != 0)
            text = tg_arena_format(arena, "%s %s:%s", text, option->name,
                                   option->value ? option->value : "");
    for (size_t i = 0; i < sbatch.n_ignored; i++)
        text = tg_arena_format(arena, "%s !%s", text, sbatch.ignored[i]);
    return text + 1;
}

Test(sbatch, directives_become_options)
{
    static const char *const cases[][2] = {
        {"-t 90", "time:5400s on:cpu=1"},
        {"-t 1:30", "time:90s on:cpu=1"},
        {"--time=1:02:03", "time:3723s on:cpu=1"},
        {"-t 2-3", "time:183600s on:cpu=1"},
        {"-t 1-0:01:05", "time:86465s on:cpu=1"},
        {"-t 5 --time UNLIMITED", "on:cpu=1"},
        {"-n 4 -c2 --mem-per-cpu=2G", "on:cpu=8,mem=16384M"},
        {"--gres=gpu", "on:gpu=1"},
        {"--gres=gpu:a100", "on:gpu=1,model=a100"},
        {"--gres=gpu:2080ti:2,tmp:9 --mem 4000",
         "on:gpu=2,model=2080ti,mem=4000M !--gres=tmp:9 (line 1)"},
        {"-G 2 --cpus-per-gpu=3 --mem-per-gpu=1g", "on:cpu=6,gpu=2,mem=2048M"},
        {"-N 2 -n 8 --gpus=4", "on:cpu=4,gpu=2 !-N (line 1)"},
        {"-N1 -w n7 -C 'ssd&ib'", "on:cpu=1,node=n7,label=ssd,label=ib"},
        {"-C 'a|b' --mem=0 --exclusive -p long",
         "on:cpu=1 !-C (line 1) !--mem (line 1) !--exclusive (line 1) !-p (line 1)"},
        {"-d afterok:3:4,afterok:5", "after:3 after:4 after:5 on:cpu=1"},
        {"--nice --no-requeue -J 'a #1' # -c 9", "priority:-100 no-rerun: name:a #1 on:cpu=1"},
        {"-a 0-9%2", "array:0-9%2 on:cpu=1"},
        {"-d afterany:3",
         "line 1: -d: a job can wait only for others to succeed; write afterok:ID"},
        {"-t 1:2:3:4",
         "line 1: -t: '1:2:3:4' is not a time; write MINUTES, H:MM:SS or DAYS-H:MM:SS"},
        {"--mem= 4G", "line 1: --mem: it needs a value, with no space around the ="},
    };
    struct tg_arena arena = {0};
    for (size_t i = 0; i < TG_COUNT(cases); i++) {
        const char *got = translate(cases[i][0], &arena);
        cr_expect_str_eq(got, cases[i][1], "%s gave %s", cases[i][0], got);
    }
    tg_arena_fini(&arena);
}

Test(sbatch, only_a_heading_makes_a_script)
{
    cr_assert(sbatch_is_script("#!/bin/sh\n\n# note\n#SBATCH -c 2\nls\n"));
    cr_assert_not(sbatch_is_script("#!/bin/sh\n# SBATCH -c 2\nls\n#SBATCH -c 2\n"));
}
