/* `triga self-test`, which is also how an agent judges its board. */
#include <errno.h>
#include <inttypes.h>

#include "agents/devices/fpga/zynq.h"
#include "agents/infer/peakshift/self_test.h"
#include "agents/worker/tools.h"
#include "common/json.h"
#include "common/options.h"

enum {
    FPGA = 1,
    JSON,
};

static const struct tg_option options[] = {
    {FPGA, "fpga", "BOARD", "sim, or zynq (default: " BOARD_VARIABLE ", or else zynq)", 0},
    {JSON, "json", NULL, "print the result as JSON", 0},
    {0},
};

static const struct tg_syntax syntax = {
    .usage = "triga self-test [--fpga BOARD]",
    .summary = "Runs a small network on this machine's FPGA, and checks every byte of the result.",
    .groups = {options},
    .details = "It needs no cluster. A real board must have triga's design loaded.",
};

struct request {
    struct board_spec spec;
    bool has_spec;
    bool json;
};

static int take_option(void *context, int id, const char *value, struct tg_error *err)
{
    struct request *request = context;
    request->json |= id == JSON;
    request->has_spec |= id == FPGA;
    return id == FPGA ? board_spec_parse(value, &request->spec, err) : 0;
}

static void print_result(const struct request *request, uint64_t cycles)
{
    const struct board_spec *spec = &request->spec;
    double clock_hz = spec->simulated ? 0 : zynq_clock_hz(spec->root);
    double watts = spec->simulated ? 0 : zynq_watts(spec->root);
    if (request->json) {
        tg_json_print(json_pack("{s:b, s:b, s:I, s:o, s:o}", "passed", true, "simulated",
                                spec->simulated, "cycles", (json_int_t)cycles, "clock_hz",
                                clock_hz > 0 ? json_real(clock_hz) : json_null(), "power_w",
                                watts > 0 ? json_real(watts) : json_null()));
        return;
    }
    printf("The %sboard passed its self-test in %" PRIu64 " cycles.\n",
           spec->simulated ? "simulated " : "", cycles);
    if (clock_hz > 0)
        printf("Its clock runs at %.1f MHz.\n", clock_hz / 1e6);
    if (watts > 0)
        printf("It draws %.2f W.\n", watts);
}

int worker_self_test(int argc, char **argv, struct tg_error *err)
{
    struct request request = {0};
    int first = tg_parse_options(&syntax, argc, argv, take_option, &request, err);
    if (first < 0 || (!request.has_spec && board_spec_from_environment(&request.spec, err) < 0))
        return -1;
    if (first < argc)
        return tg_fail(err, EINVAL, "there are no operands; the usage is: %s", syntax.usage);

    uint64_t cycles;
    int status = peakshift_self_test(&request.spec, &cycles, err);
    if (status == 0)
        print_result(&request, cycles);
    else if (request.json)
        tg_json_print(json_pack("{s:b, s:b, s:o}", "passed", false, "simulated",
                                request.spec.simulated, "error", tg_json_text(err->message)));
    return status;
}
