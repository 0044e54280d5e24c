/* Programs that the driver would never write. Where one is wrong, the core must stop with the
 * cause, keep the rules of AXI while it does, and then run a good one as if nothing had happened.
 */
#include <string.h>

#include "common/macros.h"
#include "tests/unit/hdql/rig.h"

enum {
    BLOCK_BYTES = 1 << 20,
    BLOCK_BEATS = BLOCK_BYTES / HDQL_BEAT_BYTES,
    DATA_BEAT = BLOCK_BEATS / 2,
    DATA = DATA_BEAT * HDQL_BEAT_BYTES,
    ROW_BEATS = HDQL_ROW_BYTES / HDQL_BEAT_BYTES,
    EXPECTED_CYCLES = 20000,
};

static struct board *board;
static struct tg_error err;
static size_t command_count;

static void open_board(void)
{
    struct board_spec spec = board_named("sim:stalls=0.2,seed=9");
    board = driver_open(&spec, &hdql_design, &err);
    cr_assert_not_null(board, "%s", err.message);
}

static void close_board(void)
{
    driver_close(board);
}

TestSuite(programs, .init = open_board, .fini = close_board, .timeout = TIMEOUT_S);

static void add(union hdql_command command)
{
    memcpy(board->memory + command_count++ * sizeof command, &command, sizeof command);
}

static void configure(uint32_t chunks, uint8_t groups, uint8_t actions)
{
    add((union hdql_command){.configure = {.op = HDQL_CONFIGURE,
                                           .last_chunk = chunks - 1,
                                           .last_group = groups - 1,
                                           .last_action = actions - 1}});
}

static void copy(enum hdql_op op, enum hdql_ram ram, uint32_t offset, uint32_t beats)
{
    add((union hdql_command){
        .copy = {.op = op, .ram = ram, .offset = offset, .last_beat = beats - 1}});
}

static void look(uint8_t op, uint32_t first_row)
{
    add((union hdql_command){.look = {.op = op, .first_row = first_row}});
}

static void start(void)
{
    cr_assert_eq(driver_send(board, 0, BLOCK_BYTES, &err), 0, "%s", err.message);
    size_t bytes = command_count * sizeof(union hdql_command);
    driver_start(board, &(struct driver_program){.block_bytes = BLOCK_BYTES, .bytes = bytes});
    command_count = 0;
}

/* A state of zeros has a cosine of 1 in each lane, whatever the weights. The readouts of the last
 * two actions tie. */
static void assert_chooses(size_t times)
{
    const int32_t elements[] = {-5, 3, 3};
    int32_t *readouts = memset(board->memory + DATA, 0, TG_COUNT(elements) * HDQL_ROW_BYTES);
    for (size_t action = 0; action < TG_COUNT(elements); action++)
        readouts[action * 2 * INTEGER_LANES] = elements[action];
    configure(1, 1, TG_COUNT(elements));
    copy(HDQL_LOAD, HDQL_CURRENT, DATA_BEAT, TG_COUNT(elements) * ROW_BEATS);
    for (size_t i = 0; i < times; i++)
        look(HDQL_CHOOSE, 0);
    copy(HDQL_STORE, HDQL_RESULT_LIST, DATA_BEAT, (uint32_t)times);
    start();
    cr_assert_eq(driver_finish(board, EXPECTED_CYCLES, &err), 0, "%s", err.message);
    cr_assert_eq(driver_read(board, HDQL_REG_COMMANDS), times + 3);
    cr_assert_eq(driver_read(board, HDQL_REG_STEPS), times * TG_COUNT(elements));

    cr_assert_eq(driver_receive(board, DATA, times * HDQL_BEAT_BYTES, &err), 0);
    const int32_t result[] = {1, 3 * INTEGER_AMPLITUDE, 0, 0};
    for (size_t i = 0; i < times; i++)
        cr_assert_arr_eq(board->memory + DATA + i * sizeof result, result, sizeof result);
}

static void assert_stops(uint32_t cause)
{
    start();
    cr_assert_eq(driver_finish(board, EXPECTED_CYCLES, &err), -1);
    cr_assert_not_null(strstr(err.message, "stopped at"), "%s", err.message);
    cr_assert_eq(driver_read(board, REG_STATUS), cause, "%s", err.message);
    assert_chooses(2);
}

Test(programs, a_full_list_of_results)
{
    assert_chooses(HDQL_RESULTS);
}

Test(programs, unknown_ops)
{
    const uint8_t ops[] = {0, HDQL_LEARN + 1, 0x80 | HDQL_CHOOSE};
    for (size_t i = 0; i < TG_COUNT(ops); i++) {
        configure(4, 1, 2);
        look(HDQL_LEARN, 0);
        look(ops[i], 0);
        assert_stops(STATUS_BAD_DESCRIPTOR);
    }
}

Test(programs, a_look_before_the_settings)
{
    assert_chooses(1);
    look(HDQL_CHOOSE, 0);
    assert_stops(STATUS_BAD_DESCRIPTOR);
}

Test(programs, copies_in_the_wrong_direction)
{
    copy(HDQL_LOAD, HDQL_RESULT_LIST, DATA_BEAT, 1);
    assert_stops(STATUS_BAD_DESCRIPTOR);
    copy(HDQL_STORE, HDQL_WEIGHTS, DATA_BEAT, 1);
    assert_stops(STATUS_BAD_DESCRIPTOR);
}

Test(programs, copies_outside_the_block)
{
    copy(HDQL_STORE, HDQL_CURRENT, BLOCK_BEATS - 40, 41);
    assert_stops(STATUS_OUTSIDE_BLOCK);
    copy(HDQL_LOAD, HDQL_WEIGHTS, UINT32_MAX, 2);
    assert_stops(STATUS_OUTSIDE_BLOCK);
}

Test(programs, a_program_outside_the_block)
{
    driver_start(board, &(struct driver_program){0, BLOCK_BYTES, BLOCK_BYTES, 32});
    cr_assert_eq(driver_finish(board, EXPECTED_CYCLES, &err), -1);
    cr_assert_eq(driver_read(board, REG_STATUS), STATUS_OUTSIDE_BLOCK);
}

Test(programs, copies_longer_than_their_ram)
{
    copy(HDQL_LOAD, HDQL_TARGET, 0, HDQL_ROWS * ROW_BEATS + 1);
    assert_stops(STATUS_RAM_OVERRUN);
    copy(HDQL_STORE, HDQL_RESULT_LIST, DATA_BEAT, HDQL_RESULTS + 1);
    assert_stops(STATUS_RAM_OVERRUN);
}

Test(programs, passes_beyond_the_last_row)
{
    configure(4, 1, 2);
    look(HDQL_LEARN, HDQL_ROWS - 3);
    assert_stops(STATUS_RAM_OVERRUN);
    configure(683, 3, 1);
    look(HDQL_FORESEE, 0);
    assert_stops(STATUS_RAM_OVERRUN);
}

Test(programs, one_result_too_many)
{
    configure(1, 1, 1);
    for (int i = 0; i <= HDQL_RESULTS; i++)
        look(HDQL_CHOOSE, 0);
    assert_stops(STATUS_RAM_OVERRUN);
}

Test(programs, a_reset_at_any_moment)
{
    for (uint64_t cycles = 1; cycles < 1200; cycles += 97) {
        configure(100, 2, 2);
        copy(HDQL_LOAD, HDQL_TARGET, DATA_BEAT, 100);
        look(HDQL_LEARN, 0);
        copy(HDQL_STORE, HDQL_CURRENT, DATA_BEAT, 400);
        start();
        cr_assert_eq(board->ops->wait(board, cycles, &err), 0, "%s", err.message);
        board->ops->write(board, REG_CONTROL, CONTROL_RESET);
        cr_assert_eq(board->ops->wait(board, 4000, &err), 0, "%s", err.message);
        cr_assert_eq(driver_read(board, REG_STATUS), 0);
        assert_chooses(2);
    }
}
