#include "agents/devices/fpga/driver.h"

#include <errno.h>
#include <inttypes.h>

#include "agents/devices/fpga/loader.h"
#include "agents/devices/fpga/simulated.h"
#include "agents/devices/fpga/zynq.h"
#include "common/macros.h"

enum {
    SLACK_CYCLES = 20000, /* covers what a short run's prediction leaves out */
    ABORT_LOOKS = 64,
    ABORT_LOOK_CYCLES = 256,
};

static const struct {
    uint32_t bit;
    const char *text;
} causes[] = {
    {STATUS_READ_ERROR, "a bus error while reading memory"},
    {STATUS_WRITE_ERROR, "a bus error while writing memory"},
    {STATUS_BAD_DESCRIPTOR, "a bad descriptor"},
    {STATUS_OUTSIDE_BLOCK, "an address outside its block of memory"},
    {STATUS_RAM_OVERRUN, "a descriptor that overruns a RAM"},
    {STATUS_RAM_CONFLICT, "a descriptor that uses a RAM which is in use"},
};

uint32_t driver_read(struct board *board, uint32_t offset)
{
    return board->ops->read(board, offset);
}

static void set(struct board *board, uint32_t offset, uint32_t value)
{
    board->ops->write(board, offset, value);
}

static int blame_board(struct tg_error *err)
{
    err->code = ENODEV;
    return -1;
}

/* The design must finish the bursts that it has begun: to cut one short would wedge the port. */
static bool abort_run(struct board *board)
{
    struct tg_error ignored;
    set(board, REG_CONTROL, CONTROL_RESET);
    for (int look = 0; look < ABORT_LOOKS; look++) {
        if (board->ops->wait(board, (uint64_t)ABORT_LOOK_CYCLES * board->patience, &ignored) < 0)
            return false;
        if (!(driver_read(board, REG_STATUS) & STATUS_BUSY))
            return true;
    }
    return false;
}

static int identify(struct board *board, const struct design *design, struct tg_error *err)
{
    if (driver_read(board, REG_MAGIC) != MAGIC_OF_TRIGA)
        return tg_fail(err, ENODEV, "the FPGA holds a design that is not triga's");
    uint32_t id = driver_read(board, REG_DESIGN);
    if (id != design->id)
        return tg_fail(err, ENODEV, "the FPGA holds the design 0x%08" PRIx32 ", which is not %s",
                       id, design->name);
    uint32_t major_version = driver_read(board, REG_VERSION) >> 16;
    uint32_t config = driver_read(board, REG_CONFIG);
    if (major_version != design->major_version || config != design->config)
        return tg_fail(
            err, ENODEV,
            "the FPGA holds version %" PRIu32 " of %s with parameters 0x%08" PRIx32
            ", which this triga does not drive; build it again from this triga's sources",
            major_version, design->name, config);
    return 0;
}

static int prepare(struct board *board, const struct design *design, struct tg_error *err)
{
    if (identify(board, design, err) < 0)
        return -1;
    if (driver_read(board, REG_STATUS) & STATUS_BUSY && !abort_run(board))
        return tg_fail(err, ENODEV, "the FPGA's core is stuck in an earlier run");
    return 0;
}

struct board_facts driver_survey(const struct board_spec *spec)
{
    if (spec->simulated)
        return (struct board_facts){0};
    return (struct board_facts){
        .core = loader_survey(spec->root).core,
        .clock_hz = zynq_clock_hz(spec->root),
        .watts = zynq_watts(spec->root),
    };
}

struct board *driver_open(const struct board_spec *spec, const struct design *design,
                          struct tg_error *err)
{
    struct board *board =
        spec->simulated ? simulated_open(spec, design->name, err) : zynq_open(spec->root, err);
    if (board && prepare(board, design, err) == 0)
        return board;
    driver_close(board);
    blame_board(err);
    return NULL;
}

void driver_close(struct board *board)
{
    if (board)
        board->ops->close(board);
}

int driver_send(struct board *board, size_t offset, size_t size, struct tg_error *err)
{
    return board->ops->sync(board, BOARD_TO_FABRIC, offset, size, err) < 0 ? blame_board(err) : 0;
}

int driver_receive(struct board *board, size_t offset, size_t size, struct tg_error *err)
{
    return board->ops->sync(board, BOARD_FROM_FABRIC, offset, size, err) < 0 ? blame_board(err) : 0;
}

void driver_start(struct board *board, const struct driver_program *program)
{
    uint64_t base = board->memory_address + program->block;
    set(board, REG_BASE_LOW, (uint32_t)base);
    set(board, REG_BASE_HIGH, (uint32_t)(base >> 32));
    set(board, REG_SIZE, (uint32_t)program->block_bytes);
    set(board, REG_PROGRAM, (uint32_t)program->offset);
    set(board, REG_LENGTH, (uint32_t)program->bytes);
    set(board, REG_CONTROL, CONTROL_START | CONTROL_IRQ_ENABLE);
}

static int report_error(uint32_t status, struct tg_error *err)
{
    for (size_t i = 0; i < TG_COUNT(causes); i++)
        if (status & causes[i].bit)
            return tg_fail(err, ENODEV, "the FPGA's core stopped at %s", causes[i].text);
    return tg_fail(err, ENODEV, "the FPGA's core interrupted with the status 0x%" PRIx32, status);
}

static int report_silence(struct board *board, uint64_t limit_cycles, struct tg_error *err)
{
    if (!(driver_read(board, REG_STATUS) & STATUS_BUSY))
        return tg_fail(err, ENODEV,
                       "the FPGA's core stopped, but its interrupt never came; check the "
                       "interrupt's number in the overlay");
    const char *outcome = abort_run(board) ? "and was stopped" : "and must be loaded again";
    return tg_fail(err, ENODEV,
                   "the FPGA's core hung: it was still busy after %" PRIu64 " cycles, %s",
                   limit_cycles, outcome);
}

int driver_finish(struct board *board, uint64_t expected_cycles, struct tg_error *err)
{
    uint64_t limit_cycles = (expected_cycles + SLACK_CYCLES) * board->patience;
    int interrupted = board->ops->wait(board, limit_cycles, err);
    if (interrupted < 0)
        return blame_board(err);
    if (!interrupted)
        return report_silence(board, limit_cycles, err);

    uint32_t status = driver_read(board, REG_STATUS);
    set(board, REG_STATUS, STATUS_DONE | STATUS_ERROR);
    if ((status & (STATUS_BUSY | STATUS_DONE | STATUS_ERROR)) != STATUS_DONE)
        return report_error(status, err);
    return 0;
}
