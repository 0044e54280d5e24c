/* `triga self-test`, which is also how an agent judges its board and its GPUs. */
#include <errno.h>
#include <inttypes.h>

#include "agents/infer/cuda/self_test.h"
#include "agents/infer/peakshift/self_test.h"
#include "agents/worker/tools.h"
#include "common/json.h"
#include "common/options.h"

enum {
    FPGA = 1,
    GPU,
    JSON,
};

static const struct tg_option options[] = {
    {FPGA, "fpga", "BOARD", "sim, or zynq (default: " BOARD_VARIABLE ", or else zynq)", 0},
    {GPU, "gpu", "GPU", "test this GPU instead: its number in PCI order, or its UUID", 0},
    {JSON, "json", NULL, "print the result as JSON", 0},
    {0},
};

static const struct tg_syntax syntax = {
    .usage = "triga self-test [--fpga BOARD | --gpu GPU]",
    .summary = "Runs small networks on this machine's FPGA or GPU, and checks every byte.",
    .groups = {options},
    .details = "It needs no cluster. A real board must have triga's design loaded.",
};

struct request {
    struct board_spec spec;
    bool has_spec;
    const char *gpu;
    bool json;
};

static int take_option(void *context, int id, const char *value, struct tg_error *err)
{
    struct request *request = context;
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
                                known(found->clock_hz), "power_w", known(found->watts)));
        return;
    }
    printf("The %sboard passed its self-test in %" PRIu64 " cycles.\n",
           simulated ? "simulated " : "", found->cycles);
    if (found->clock_hz > 0)
        printf("Its clock runs at %.1f MHz.\n", found->clock_hz / 1e6);
    if (found->watts > 0)
        printf("It draws %.2f W.\n", found->watts);
}

static int test_board(struct request *request, struct tg_error *err)
{
    if (!request->has_spec && board_spec_from_environment(&request->spec, err) < 0)
        return -1;
    struct self_test found;
    int status = peakshift_self_test(&request->spec, &found, err);
    if (status == 0)
        print_result(request, &found);
    else if (request->json)
        tg_json_print(json_pack("{s:b, s:b, s:o}", "passed", false, "simulated",
                                request->spec.simulated, "error", tg_json_text(err->message)));
    return status;
}

static int test_gpu(const struct request *request, struct tg_error *err)
{
    setenv("CUDA_DEVICE_ORDER", "PCI_BUS_ID", 1);
    setenv("CUDA_VISIBLE_DEVICES", request->gpu, 1);
    struct cuda_coverage coverage;
    char *model = cuda_self_test(&coverage, err);
    int status = model ? 0 : -1;
    if (request->json)
        tg_json_print(json_pack("{s:b, s:o}", "passed", status == 0, model ? "model" : "error",
                                tg_json_text(model ? model : err->message)));
    else if (model)
        printf("The %s passed its self-test.\n", model);
    free(model);
    return status;
}

int worker_self_test(int argc, char **argv, struct tg_error *err)
{
    struct request request = {0};
    int first = tg_parse_options(&syntax, argc, argv, take_option, &request, err);
    if (first < 0)
        return -1;
    if (first < argc || (request.gpu && request.has_spec))
        return tg_fail(err, EINVAL, "the usage is: %s", syntax.usage);
    return request.gpu ? test_gpu(&request, err) : test_board(&request, err);
}
