/* A file of jobs, with one option of each kind. */
#include "tests/fuzz/fuzz.h"

#include "cli/job_file.h"

static const struct tg_option table[] = {
    {1, "name", "NAME", "a value", 0},
    {2, "on", "SHAPE", "a map; repeatable", 0},
    {3, "array", "INDICES", "a list that is joined", 0},
    {4, "sweep", "NAME=VALUES", "a map of lists; repeatable", 0},
    {5, "env", "NAME[=VALUE]", "a map; repeatable", 0},
    {6, "no-rerun", NULL, "a switch", 0},
    {0},
};

static void check_job(const struct job_entry *job)
{
    FUZZ_REQUIRE(job->n_argv > 0 || job->n_roles > 0);
    for (size_t i = 0; i < job->n_roles; i++)
        FUZZ_REQUIRE(job->n_argv + job->roles[i]->n_argv > 0 && job->roles[i]->most > 0);
    for (size_t i = 0; i < job->settings.n_items; i++)
        FUZZ_REQUIRE(!job->settings.items[i].value == !job->settings.items[i].option->value);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct tg_error err;
    struct tg_arena arena = {0};
    struct job_file file;
    if (job_file_read(&file, fuzz_file(data, size), table, &arena, &err) == 0)
        for (size_t i = 0; i < file.n_jobs; i++)
            check_job(&file.jobs[i]);
    tg_arena_fini(&arena);
    return 0;
}
