/* `triga self-test`, which is also how an agent judges its board and its GPUs. */
#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "agents/infer/cuda/self_test.h"
#include "agents/infer/peakshift/self_test.h"
#include "agents/rl/cuda/twin.h"
#include "agents/rl/hd/self_test.h"
#include "agents/worker/tools.h"
#include "common/json.h"
#include "common/macros.h"
#include "common/options.h"

enum {
    FPGA = 1,
    DESIGN,
    GPU,
    JSON,
};

static const struct tg_option options[] = {
    {FPGA, "fpga", "BOARD", "sim, or zynq (default: " BOARD_VARIABLE ", or else zynq)", 0},
    {DESIGN, "design", "NAME", "peakshift or hdql (default: each that the board holds)", 0},
    {GPU, "gpu", "GPU", "test this GPU instead: its number in PCI order, or its UUID", 0},
    {JSON, "json", NULL, "print the result as JSON", 0},
    {0},
};

static const struct tg_syntax syntax = {
    .usage = "triga self-test [--fpga BOARD [--design NAME] | --gpu GPU]",
    .summary = "Runs small networks on this machine's FPGA or GPU, and checks every byte.",
    .groups = {options},
    .details = "It needs no cluster. A real board must have one of triga's designs loaded.",
};

static const struct {
    const char *design;
    int (*run)(const struct board_spec *spec, uint64_t *cycles, struct tg_error *err);
} board_tests[BOARD_DESIGNS] = {
    {DESIGN_PEAKSHIFT, peakshift_self_test},
    {DESIGN_HDQL, hdql_self_test},
};

struct self_test {
    uint64_t cycles; /* of all the runs */
    struct board_facts board;
};

struct request {
    struct board_spec spec;
    bool has_spec;
    const char *design; /* NULL for all */
    const char *gpu;
    bool json;
};

static int take_design(struct request *request, const char *name, struct tg_error *err)
{
    for (size_t i = 0; i < BOARD_DESIGNS; i++) {
        request->design = board_designs[i];
        if (strcasecmp(name, request->design) == 0)
            return 0;
    }
    return tg_fail(err, EINVAL, "the designs are " DESIGN_PEAKSHIFT " and " DESIGN_HDQL);
}

static int take_option(void *context, int id, const char *value, struct tg_error *err)
{
    struct request *request = context;
    if (id == DESIGN)
        return take_design(request, value, err);
    request->json |= id == JSON;
    if (id == GPU)
        request->gpu = value;
    request->has_spec |= id == FPGA;
    return id == FPGA ? board_spec_parse(value, &request->spec, err) : 0;
}

static json_t *known(double value)
{
    return value > 0 ? json_real(value) : json_null();
}

static void print_result(const struct request *request, const struct self_test *found)
{
    bool simulated = request->spec.simulated;
    if (request->json) {
        tg_json_print(json_pack("{s:b, s:b, s:I, s:o, s:o}", "passed", true, "simulated", simulated,
                                "cycles", (json_int_t)found->cycles, "clock_hz",
                                known(found->board.clock_hz), "power_w",
                                known(found->board.watts)));
        return;
    }
    printf("The %sboard passed its self-test in %" PRIu64 " cycles.\n",
           simulated ? "simulated " : "", found->cycles);
    if (found->board.clock_hz > 0)
        printf("Its clock runs at %.1f MHz.\n", found->board.clock_hz / 1e6);
    if (found->board.watts > 0)
        printf("It draws %.2f W.\n", found->board.watts);
}

/* A real board with no core gets the first design's test, whose error says what is missing. */
static int test_designs(const struct request *request, struct self_test *found,
                        struct tg_error *err)
{
    const struct board_spec *spec = &request->spec;
    found->board = driver_survey(spec);
    const char *design = request->design ? request->design : found->board.core;
    if (!design && !spec->simulated)
        design = board_designs[0];
    for (size_t i = 0; i < TG_COUNT(board_tests); i++) {
        uint64_t cycles = 0;
        bool is_wanted = !design || strcmp(design, board_tests[i].design) == 0;
        if (is_wanted && board_tests[i].run(spec, &cycles, err) < 0)
            return -1;
        found->cycles += cycles;
    }
    return 0;
}

static int test_board(struct request *request, struct tg_error *err)
{
    if (!request->has_spec && board_spec_from_environment(&request->spec, err) < 0)
        return -1;
    struct self_test found = {0};
    int status = test_designs(request, &found, err);
    if (status == 0)
        print_result(request, &found);
    else if (request->json)
        tg_json_print(json_pack("{s:b, s:b, s:o}", "passed", false, "simulated",
                                request->spec.simulated, "error", tg_json_text(err->message)));
    return status == 0 ? 0 : WORKER_FAILED_WITH_RESULT;
}

static int test_gpu(const struct request *request, struct tg_error *err)
{
    setenv("CUDA_DEVICE_ORDER", "PCI_BUS_ID", 1);
    setenv("CUDA_VISIBLE_DEVICES", request->gpu, 1);
    struct cuda_coverage coverage;
    char *model = cuda_self_test(&coverage, err);
    int status = model ? twin_self_test(err) : -1;
    if (request->json)
        tg_json_print(json_pack("{s:b, s:o}", "passed", status == 0,
                                status == 0 ? "model" : "error",
                                tg_json_text(status == 0 ? model : err->message)));
    else if (status == 0)
        printf("The %s passed its self-test.\n", model);
    free(model);
    return status == 0 ? 0 : WORKER_FAILED_WITH_RESULT;
}

int worker_self_test(int argc, char **argv, struct tg_error *err)
{
    struct request request = {0};
    int first = tg_parse_options(&syntax, argc, argv, take_option, &request, err);
    if (first < 0)
        return -1;
    if (first < argc || (request.gpu && (request.has_spec || request.design)))
        return tg_fail(err, EINVAL, "the usage is: %s", syntax.usage);
    return request.gpu ? test_gpu(&request, err) : test_board(&request, err);
}
