/* `triga self-test`, which is also how an agent judges its board. */
#include <errno.h>
#include <inttypes.h>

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

int worker_self_test(int argc, char **argv, struct tg_error *err)
{
    struct request request = {0};
    int first = tg_parse_options(&syntax, argc, argv, take_option, &request, err);
    if (first < 0 || (!request.has_spec && board_spec_from_environment(&request.spec, err) < 0))
        return -1;
    if (first < argc)
        return tg_fail(err, EINVAL, "there are no operands; the usage is: %s", syntax.usage);

    struct self_test found;
    int status = peakshift_self_test(&request.spec, &found, err);
    if (status == 0)
        print_result(&request, &found);
    else if (request.json)
        tg_json_print(json_pack("{s:b, s:b, s:o}", "passed", false, "simulated",
                                request.spec.simulated, "error", tg_json_text(err->message)));
    return status;
}
