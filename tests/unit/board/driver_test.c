/* The driver on the simulated board, with tests/mock/copier.sv as its design. */
#include <criterion/criterion.h>
#include <errno.h>

#include "agents/devices/fpga/driver.h"
#include "common/macros.h"

enum {
    SOURCE = 4096,
    TARGET = 65536,
    BEATS = 40,
    BYTES = BEATS * 16,
    EXPECTED_CYCLES = BEATS * 70,
};

static const struct design copier = {"copier", 0x434f5059, 1, 0};
static struct board *board;
static struct tg_error err;

static void close_board(void)
{
    driver_close(board);
    board = NULL;
}

TestSuite(driver, .fini = close_board, .timeout = 60);

static struct board *try_open(const char *text, const struct design *design)
{
    struct board_spec spec;
    cr_assert_eq(board_spec_parse(text, &spec, &err), 0, "%s", err.message);
    return driver_open(&spec, design, &err);
}

static void open_board(const char *text)
{
    close_board();
    board = try_open(text, &copier);
    cr_assert_not_null(board, "%s", err.message);
    for (int i = 0; i < BYTES; i++)
        board->memory[SOURCE + i] = (uint8_t)(i % 251 + 1);
}

static int run(uint32_t target, uint32_t beats, bool omit_last)
{
    uint32_t program[] = {SOURCE, target, beats, omit_last};
    memcpy(board->memory, program, sizeof program);
    cr_assert_eq(driver_send(board, 0, sizeof program, &err), 0);
    driver_start(board, &(struct driver_program){0, board->memory_bytes, 0, sizeof program});
    return driver_finish(board, EXPECTED_CYCLES, &err);
}

static bool has_copy(void)
{
    return memcmp(board->memory + SOURCE, board->memory + TARGET, BYTES) == 0;
}

static void copy(void)
{
    cr_assert_eq(driver_send(board, SOURCE, BYTES, &err), 0);
    cr_assert_eq(run(TARGET, BEATS, false), 0, "%s", err.message);
    cr_assert_eq(driver_receive(board, TARGET, BYTES, &err), 0);
    cr_assert(has_copy());
}

static void assert_blamed(int status, const char *cause)
{
    cr_assert_eq(status, -1);
    cr_assert_eq(err.code, ENODEV);
    cr_assert_not_null(strstr(err.message, cause), "%s", err.message);
}

Test(driver, stalls_cost_cycles_and_repeat_from_their_seed)
{
    const char *boards[] = {"sim:bus=ideal", "sim", "sim:stalls=0.8,seed=1",
                            "SIM: stalls = 0.8, seed=1", "sim:stalls=0.8,seed=2"};
    uint64_t took[TG_COUNT(boards)];
    for (size_t i = 0; i < TG_COUNT(boards); i++) {
        open_board(boards[i]);
        copy();
        took[i] = driver_read(board, REG_CYCLES);
    }
    cr_assert(took[0] < took[1] && took[1] < took[2]);
    cr_assert(took[2] == took[3] && took[3] != took[4]);
}

Test(driver, a_missing_sync_leaves_old_bytes)
{
    open_board("sim");
    cr_assert_eq(run(TARGET, BEATS, false), 0);
    cr_assert_eq(driver_receive(board, TARGET, BYTES, &err), 0);
    cr_assert_not(has_copy());

    cr_assert_eq(driver_send(board, SOURCE, BYTES, &err), 0);
    cr_assert_eq(run(TARGET, BEATS, false), 0);
    cr_assert_not(has_copy());
    cr_assert_eq(driver_receive(board, TARGET, BYTES, &err), 0);
    cr_assert(has_copy());
}

Test(driver, another_design_or_version_is_refused)
{
    assert_blamed(try_open("sim", &(struct design){"copier", 1, 1, 0}) ? 0 : -1, "0x434f5059");
    assert_blamed(try_open("sim", &(struct design){"copier", copier.id, 2, 0}) ? 0 : -1,
                  "version 1");
    assert_blamed(try_open("sim", &(struct design){"copier", copier.id, 1, 8}) ? 0 : -1, "param");
    assert_blamed(try_open("sim", &(struct design){"absent", 1, 1, 0}) ? 0 : -1, "board-absent.so");
}

Test(driver, faults_are_named)
{
    open_board("sim:fault=hang,after=500");
    assert_blamed(run(TARGET, BEATS, false), "must be loaded again");
    open_board("sim:fault=read-error,after=500");
    assert_blamed(run(TARGET, BEATS, false), "bus error while reading");
    open_board("sim:fault=write-error");
    assert_blamed(run(TARGET, BEATS, false), "bus error while writing");
    open_board("sim");
    assert_blamed(run((uint32_t)board->memory_bytes, 1, false), "bus error while writing");
    assert_blamed(run(TARGET, 0, false), "bad descriptor");
    assert_blamed(run(TARGET, 1, true), "WLAST");
}

Test(driver, a_run_without_end_is_aborted)
{
    open_board("sim");
    assert_blamed(run(TARGET, UINT32_MAX, false), "was stopped");
}

Test(driver, a_fault_can_depend_on_a_file)
{
    open_board("sim:fault=hang,while=/nonexistent/fault");
    copy();
    open_board("sim:fault=hang,while=/");
    assert_blamed(run(TARGET, BEATS, false), "hung");
}

Test(driver, bad_boards_are_refused)
{
    const char *texts[] = {"",          "kv260",        "sim:bus=fast",  "sim:stalls=1",
                           "sim:fault", "sim:while=up", "zynq:bus=slow", "sim:seed=-1"};
    for (size_t i = 0; i < TG_COUNT(texts); i++) {
        struct board_spec spec;
        cr_assert_eq(board_spec_parse(texts[i], &spec, &err), -1, "%s", texts[i]);
        cr_assert_eq(err.code, EINVAL);
    }
}
