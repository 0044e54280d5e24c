#include "cli/shapes.h"

#include <criterion/criterion.h>

#include "common/macros.h"

Test(shapes, a_shape_means_the_device_that_the_daemon_takes_it_for)
{
    static const char *const cases[][2] = {
        {"cpu=4,mem=8G", "cpu"},     {"node=gpu", "cpu"},          {"sim=no,npu", "npu"},
        {"node=a, GPU = 2", "gpu"},  {"gpumem=10G", "gpu"},        {"model=a100", "gpu"},
        {"cpu=2,model=epyc", "cpu"}, {"model=z7020,fpga", "fpga"},
    };
    struct tg_arena arena = {0};
    for (size_t i = 0; i < TG_COUNT(cases); i++)
        cr_expect_str_eq(shapes_device_type(cases[i][0], &arena), cases[i][1], "%s", cases[i][0]);
    tg_arena_fini(&arena);
}
