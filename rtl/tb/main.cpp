/* Usage: benches SEED CYCLES. A check that fails ends the program. */
#include <cstdlib>

#include "Vbenches.h"
#include "Vbenches__Dpi.h"
#include "agents/infer/fixed_point.h"
#include "verilated.h"

int tb_infer_scale(int value, int mantissa, int exponent)
{
    return infer_scale(value, {mantissa, exponent});
}

/* Verilator's library is shared with the simulated board, whose build leaves this out. */
void vl_stop(const char *, int, const char *)
{
    exit(1);
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        fprintf(stderr, "usage: %s SEED CYCLES\n", argv[0]);
        return 2;
    }
    VerilatedContext context;
    context.randReset(2); /* Whatever has no reset begins at random. */
    context.randSeed(atoi(argv[1]));
    Vbenches top(&context);

    for (int cycle = atoi(argv[2]); cycle > 0; cycle--) {
        top.clk_i = 0;
        top.eval();
        top.clk_i = 1;
        top.eval();
    }
    top.final();
    return 0;
}
