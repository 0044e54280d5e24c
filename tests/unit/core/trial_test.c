/* Trials of devices, as they come out of a whole pass. */
#include "common/alloc.h"
#include "common/macros.h"
#include "tests/unit/core/rig.h"

TestSuite(trial, .timeout = 60);

enum {
    NODES_OF_EACH_MODEL = 4,
    JOBS = 60, /* more than a pass estimates afresh, and fewer than there are V100s */
};

static uint64_t submit(struct rig *rig)
{
    const char *argv[] = {"train"};
    struct signature_source source = {.argv = argv, .argc = 1};
    return SUBMIT(rig, "gpu", .signature = signature_make(&source));
}

static void add_nodes(struct rig *rig, const char *model)
{
    for (int i = 0; i < NODES_OF_EACH_MODEL; i++) {
        char *name = tg_format("%s-%d", model, i);
        char *shape = tg_format("cpu=16,gpu=16,model=%s", model);
        NODE(rig, name, shape);
        free(shape);
        free(name);
    }
}

static int count_trials(const char *policy)
{
    struct rig *rig = RIG(.policy = policy, .learns = true);
    add_nodes(rig, "v100");
    for (int run = 0; run < 2; run++) {
        uint64_t job = submit(rig);
        rig_pass(rig);
        rig->now += 10;
        rig_finish(rig, job);
    }
    add_nodes(rig, "k80");
    uint64_t first = rig->jobs + 1;
    for (int i = 0; i < JOBS; i++)
        submit(rig);
    rig_pass(rig);

    int trials = 0;
    for (uint64_t job = first; job <= rig->jobs; job++) {
        const struct core_attempt *attempt = rig_attempt(rig, job);
        trials += attempt && strcmp(attempt->model, "k80") == 0;
    }
    rig_destroy(rig);
    return trials;
}

Test(trial, of_many_jobs_that_were_offered_one_only_the_first_makes_it)
{
    static const char *const policies[] = {"advantage", "rl", "eft", "spf"};
    for (size_t i = 0; i < TG_COUNT(policies); i++) {
        int trials = count_trials(policies[i]);
        cr_expect_eq(trials, 1, "%s sent %d jobs to the slow devices", policies[i], trials);
    }
}
