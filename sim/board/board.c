/* The simulated board: a Verilated design, the bus, and a CPU cache that hides everything until it
 * is synced. The clock runs only during a call, so a busy host never looks like a hang. */
#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "common/alloc.h"
#include "common/macros.h"
#include "common/rng.h"
#include "sim/board/bus.h"

enum {
    MEMORY_BYTES = 256 << 20,
    RESET_CYCLES = 16,
    ACCESS_LIMIT_CYCLES = 1000,
    PATIENCE = 4, /* The slow bus alone can cost two and a half times the cycles. */
};

/* In a Zynq's upper DDR, so that a design or driver that keeps only 32 bits is found out. */
#define MEMORY_ADDRESS UINT64_C(0x860001000)

struct sim_board {
    struct board board; /* Its memory is what the CPU sees. */
    uint8_t *ddr;       /* what the fabric sees */
    struct fabric *fabric;
    struct bus *bus;
    struct fabric_inputs in;
    struct fabric_outputs out;

    double stalls;
    struct tg_rng rng;
    struct tg_error broken; /* Once this has a code, the clock stops and waits fail. */
};

static struct sim_board *sim_of(struct board *board)
{
    return TG_CONTAINER(board, struct sim_board, board);
}

static bool tick(struct sim_board *sim)
{
    if (sim->broken.code)
        return false;
    const char *assertion = fabric_cycle(sim->fabric, &sim->in, &sim->out);
    if (assertion)
        tg_error_set(&sim->broken, EPROTO, "the design's assertion at %s failed", assertion);
    return !assertion && bus_cycle(sim->bus, sim->out.ports, sim->in.ports, &sim->broken) == 0;
}

static bool goes_ahead(struct sim_board *sim)
{
    return tg_rng_uniform(&sim->rng, 0, 1) >= sim->stalls;
}

/* One of the channels on which an access makes its request. */
static void request(struct sim_board *sim, bool *is_due, bool *valid, bool was_ready)
{
    if (*valid && was_ready)
        *is_due = false;
    *valid = *is_due && (*valid || goes_ahead(sim));
}

static uint32_t access_register(struct sim_board *sim, bool is_write, uint32_t offset,
                                uint32_t value)
{
    struct lite_master *master = &sim->in.control;
    const struct lite_slave *slave = &sim->out.control;
    *master = (struct lite_master){.address = offset % BOARD_REGISTER_BYTES, .wdata = value};
    bool ar_is_due = !is_write;
    bool aw_is_due = is_write;
    bool w_is_due = is_write;

    for (int cycle = 0; cycle < ACCESS_LIMIT_CYCLES; cycle++) {
        request(sim, &ar_is_due, &master->arvalid, slave->arready);
        request(sim, &aw_is_due, &master->awvalid, slave->awready);
        request(sim, &w_is_due, &master->wvalid, slave->wready);
        master->rready = !is_write && goes_ahead(sim);
        master->bready = is_write && goes_ahead(sim);
        if (!tick(sim))
            return UINT32_MAX;
        if ((master->rready && slave->rvalid) || (master->bready && slave->bvalid)) {
            *master = (struct lite_master){0};
            return slave->rdata;
        }
    }
    tg_error_set(&sim->broken, EPROTO, "the design never answered at register 0x%" PRIx32, offset);
    return UINT32_MAX;
}

static uint32_t read_register(struct board *board, uint32_t offset)
{
    return access_register(sim_of(board), false, offset, 0);
}

static void write_register(struct board *board, uint32_t offset, uint32_t value)
{
    access_register(sim_of(board), true, offset, value);
}

static int wait_for_interrupt(struct board *board, uint64_t cycles, struct tg_error *err)
{
    struct sim_board *sim = sim_of(board);
    for (uint64_t cycle = 0; cycle < cycles && tick(sim); cycle++)
        if (sim->out.interrupt)
            return 1;
    if (!sim->broken.code)
        return 0;
    *err = sim->broken;
    return -1;
}

static int sync_lines(struct board *board, enum board_direction direction, size_t offset,
                      size_t size, struct tg_error *err)
{
    if (offset > MEMORY_BYTES || size > MEMORY_BYTES - offset)
        return tg_fail(err, ERANGE, "a sync reaches beyond the DMA buffer");
    size_t line = BOARD_CACHE_LINE_BYTES;
    size_t start = offset / line * line;
    size_t end = (offset + size + line - 1) / line * line;
    uint8_t *ddr = sim_of(board)->ddr;
    if (direction == BOARD_TO_FABRIC)
        memcpy(ddr + start, board->memory + start, end - start);
    else
        memcpy(board->memory + start, ddr + start, end - start);
    return 0;
}

static void close_board(struct board *board)
{
    struct sim_board *sim = sim_of(board);
    fabric_destroy(sim->fabric);
    bus_destroy(sim->bus);
    free(sim->ddr);
    free(board->memory);
    free(sim);
}

static const struct board_ops ops = {
    .read = read_register,
    .write = write_register,
    .wait = wait_for_interrupt,
    .sync = sync_lines,
    .close = close_board,
};

static void power_up(struct sim_board *sim)
{
    sim->in.reset = true;
    for (int cycle = 0; cycle < RESET_CYCLES; cycle++)
        fabric_cycle(sim->fabric, &sim->in, &sim->out);
    sim->in.reset = false;
}

__attribute__((visibility("default"))) board_plugin_open triga_board_open_v1;

struct board *triga_board_open_v1(const struct sim_settings *settings,
                                  struct tg_error *err TG_UNUSED)
{
    struct sim_board *sim = TG_NEW(struct sim_board);
    sim->board = (struct board){
        .ops = &ops,
        .memory = tg_calloc(MEMORY_BYTES, 1),
        .memory_bytes = MEMORY_BYTES,
        .memory_address = MEMORY_ADDRESS,
        .patience = (uint32_t)(PATIENCE * (1 + settings->stalls) / (1 - settings->stalls)),
        .simulated = true,
    };
    sim->ddr = tg_calloc(MEMORY_BYTES, 1);
    sim->fabric = fabric_create(settings->seed);
    sim->bus = bus_create(settings, sim->ddr, MEMORY_BYTES, MEMORY_ADDRESS);
    sim->stalls = settings->stalls;
    sim->rng = tg_rng_seeded(~settings->seed);
    power_up(sim);
    return &sim->board;
}
