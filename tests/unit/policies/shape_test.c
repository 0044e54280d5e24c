#include <criterion/criterion.h>
#include <stdio.h>

#include "common/macros.h"
#include "common/rng.h"

#include "policies/shape.h"

TestSuite(shape, .timeout = 30);

Test(shape, what_people_type_has_one_canonical_text)
{
    static const char *const cases[][2] = {
        {"cpu", "cpu"},
        {"GPU", "gpu=1"},
        {" Model = A100 , gpu=0.25,mem=8 GiB,CPU=4,\r\n", "cpu=4,mem=8G,gpu=0.25,model=A100"},
        {"model=a100", "gpu=1,model=a100"},
        {"cpu,model=epyc", "cpu,model=epyc"},
        {"gpumem=10g", "gpumem=10G"},
        {"mem=1536M", "cpu,mem=1.5G"},
        {"mem=1.1G", "cpu,mem=1.1G"},
        {"npu=2,npumem=512M,sim=no", "npu=2,npumem=512M,sim=no"},
        {"label=ssd,node=n1,label=fast net", "cpu,node=n1,label=ssd,label=fast net"},
        {"expect=0.0064s,fpga", "fpga=1,expect=6.4ms"},
        {"gpu=16,span", "gpu=16,span=yes"},
    };
    struct tg_error err;
    struct shape shape;
    for (size_t i = 0; i < TG_COUNT(cases); i++) {
        for (size_t form = 0; form < 2; form++) {
            cr_assert_eq(shape_parse(cases[i][form], &shape, &err), 0, "%s", err.message);
            struct shape_text text = shape_text(&shape);
            cr_assert_str_eq(text.text, cases[i][1], "%s", text.text);
        }
    }
}

Test(shape, any_amount_survives_its_text)
{
    struct tg_rng rng = tg_rng_seeded(1);
    struct tg_error err;
    for (int i = 0; i < 2000; i++) {
        struct shape shape = {
            .cpu_milli = 1 + tg_rng_below(&rng, 1000000000),
            .memory_bytes = (1 + (uint64_t)tg_rng_below(&rng, 1 << 20)) << tg_rng_below(&rng, 32),
            .device_milli = 1 + tg_rng_below(&rng, 1000),
            .device_type = "gpu",
        };
        struct shape_text text = shape_text(&shape);
        struct shape read;
        cr_assert_eq(shape_parse(text.text, &read, &err), 0, "%s", err.message);
        cr_assert(read.cpu_milli == shape.cpu_milli && read.memory_bytes == shape.memory_bytes &&
                      read.device_milli == shape.device_milli,
                  "%s", text.text);
    }
}

Test(shape, the_default_for_sim_applies_to_named_devices)
{
    struct tg_error err;
    struct shape shape;
    cr_assert(shape_parse("fpga", &shape, &err) == 0 && shape.simulated);
    cr_assert(shape_parse("fpga,sim=no", &shape, &err) == 0 && !shape.simulated);
    cr_assert(shape_parse("cpu=2", &shape, &err) == 0 && !shape.simulated);
}

Test(shape, a_mistake_is_named)
{
    static const char *const cases[][2] = {
        {" , ", "empty"},           {"mem=2048", "a number and a unit"},
        {"mem", "not a size"},      {"mem=0G", "zero"},
        {"cpu=0", "out of range"},  {"cpu=four", "not a number"},
        {"cpus=4", "write cpu"},    {"memory=4G", "write mem"},
        {"gpu=1.5", "whole ones"},  {"gpu,fpga", "repeat --on"},
        {"gpu=1,gpu=2", "twice"},   {"node=", "needs a value"},
        {"sim=maybe", "yes or no"}, {"=3", "neither"},
        {"gpu:2", "neither"},       {"cpu=4 gpu=1", "not a number"},
    };
    struct tg_error err;
    struct shape shape;
    for (size_t i = 0; i < TG_COUNT(cases); i++) {
        cr_assert_eq(shape_parse(cases[i][0], &shape, &err), -1, "%s", cases[i][0]);
        cr_assert_not_null(strstr(err.message, cases[i][1]), "%s", err.message);
    }
}

Test(shape, names_are_refused_once_they_do_not_fit)
{
    struct tg_error err;
    struct shape shape;
    char text[512];
    for (int length = 1; length < 200; length++) {
        snprintf(text, sizeof text, "label=%0*d,label=b", length, 0);
        cr_assert_eq(shape_parse(text, &shape, &err) == 0, length + 3 < SHAPE_LABELS_BYTES);
        snprintf(text, sizeof text, "node=%0*d", length, 0);
        cr_assert_eq(shape_parse(text, &shape, &err) == 0, length < SHAPE_NAME_BYTES);
    }
}

Test(shape, a_model_matches_by_whole_words)
{
    cr_assert(shape_model_matches("a100", "NVIDIA A100-SXM4"));
    cr_assert(shape_model_matches("A100 sxm4", "NVIDIA A100-SXM4"));
    cr_assert(shape_model_matches("rtx4090", "NVIDIA GeForce RTX 4090"));
    cr_assert(shape_model_matches("", ""));
    cr_assert_not(shape_model_matches("a10", "NVIDIA A100-SXM4"));
    cr_assert_not(shape_model_matches("100", "NVIDIA A100-SXM4"));
    cr_assert_not(shape_model_matches("a100", ""));
}
