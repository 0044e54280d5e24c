/* Programs that the compiler would never write. The core must stop with the cause, keep the rules
 * of AXI while it does, and then run a good program as if nothing had happened. */
#include <string.h>

#include "agents/infer/peakshift/descriptor.h"
#include "tests/unit/peakshift/rig.h"

static struct peakshift_program *program;
static struct tg_error err;

static void compile(void)
{
    rig_open("sim:bus=reference,stalls=0.2,seed=9");
    const struct infer_tensor *input = net_input(INFER_UINT8, 1, 12, 12, 16);
    net_filter(48, 1, 1, 1);
    net_filter(16, 1, 1, 1);
    net_add(input);
    program = peakshift_compile(&net, 0, net.node_count, &(struct peakshift_options){0}, &err);
    cr_assert_not_null(program, "%s", err.message);
}

static void fini(void)
{
    peakshift_program_destroy(program);
    rig_fini();
}

TestSuite(faults, .init = compile, .fini = fini, .timeout = TIMEOUT_S);

static union core_descriptor *first(enum core_op op)
{
    union core_descriptor *descriptor = (void *)(program->image + program->descriptor_offset);
    while (descriptor->header.op != op)
        descriptor++;
    return descriptor;
}

static void start(void)
{
    cr_assert_eq(peakshift_load(board, 0, program, &err), 0, "%s", err.message);
    cr_assert_eq(peakshift_start(board, 0, program, &err), 0, "%s", err.message);
}

static void assert_recovers(void)
{
    rig_check(&net, (struct peakshift_options){0}, "after the fault");
}

static void assert_stops(uint32_t cause)
{
    start();
    cr_assert_eq(peakshift_finish(board, 0, program, &err), -1);
    cr_assert_not_null(strstr(err.message, "stopped at"), "%s", err.message);
    cr_assert_eq(driver_read(board, REG_STATUS), cause, "%s", err.message);
    assert_recovers();
}

Test(faults, an_unknown_op)
{
    first(CORE_OP_ADD)->header.op = CORE_OP_ADD + 1;
    assert_stops(STATUS_BAD_DESCRIPTOR);
}

Test(faults, a_wait_for_a_later_command)
{
    first(CORE_OP_TILE)->header.waits[CORE_STORE] = 1;
    assert_stops(STATUS_BAD_DESCRIPTOR);
}

Test(faults, more_ports_than_the_ram_has)
{
    first(CORE_OP_WEIGHTS)->transfer.ports = 0xb;
    assert_stops(STATUS_BAD_DESCRIPTOR);
}

Test(faults, a_store_without_a_port)
{
    first(CORE_OP_STORE)->transfer.ports = 0;
    assert_stops(STATUS_BAD_DESCRIPTOR);
}

Test(faults, a_store_that_runs_off_the_block)
{
    first(CORE_OP_STORE)->transfer.offset = (uint32_t)(program->memory_bytes / CORE_BEAT_BYTES - 1);
    assert_stops(STATUS_OUTSIDE_BLOCK);
}

Test(faults, a_load_from_before_the_block)
{
    first(CORE_OP_FEATURES)->transfer.offset = UINT32_MAX;
    assert_stops(STATUS_OUTSIDE_BLOCK);
}

Test(faults, a_program_outside_the_block)
{
    program->descriptor_offset = program->memory_bytes;
    assert_stops(STATUS_OUTSIDE_BLOCK);
}

Test(faults, a_load_past_its_bank)
{
    first(CORE_OP_RESIDUALS)->transfer.position = CORE_RESIDUAL_WORDS / CORE_BEAT_WORDS - 1;
    assert_stops(STATUS_RAM_OVERRUN);
}

Test(faults, a_store_past_its_bank)
{
    first(CORE_OP_STORE)->transfer.position = CORE_OUTPUT_WORDS / CORE_BEAT_WORDS - 1;
    assert_stops(STATUS_RAM_OVERRUN);
}

Test(faults, a_tile_that_does_not_wait_for_its_bank)
{
    memset(first(CORE_OP_TILE)->header.waits, 0, sizeof(uint16_t[CORE_ENGINES]));
    assert_stops(STATUS_RAM_CONFLICT);
}

Test(faults, a_reset_at_any_moment)
{
    for (uint64_t cycles = 1; cycles < program->cycles; cycles += program->cycles / 7) {
        start();
        cr_assert_eq(board->ops->wait(board, cycles, &err), 0, "%s", err.message);
        board->ops->write(board, REG_CONTROL, CONTROL_RESET);
        cr_assert_eq(board->ops->wait(board, 4000, &err), 0, "%s", err.message);
        cr_assert_eq(driver_read(board, REG_STATUS), 0);
        assert_recovers();
    }
}
