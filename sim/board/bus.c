#include "sim/board/bus.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "common/alloc.h"
#include "common/macros.h"
#include "common/rng.h"
#include "sim/board/checker.h"

enum {
    LANES = 2 * AXI_PORTS, /* the reads, then the writes */
    QUEUE_DEPTH = 8,
    LONGEST_BURST = 256,
    LONG_STALL_CYCLES = 64,
};

/* A lane earns LONGEST_BURST credits a cycle, and a beat costs as many as the longest burst spends
 * cycles on its beats. */
struct pace {
    int idle_cycles;
    int beat_cost;
    int bytes_per_cycle;
};

static const struct pace paces[] = {
    [SIM_BUS_REFERENCE] = {30, 512 - 30, 32},
    [SIM_BUS_SLOW] = {30, 512 - 30, 13},
    [SIM_BUS_IDEAL] = {0, LONGEST_BURST, (LANES * AXI_BEAT_BYTES)},
};

struct burst {
    size_t offset;
    unsigned beats;
    enum axi_response response;
};

/* Bursts count on for ever; the one at `served` is being served if that is less than `taken`. */
struct lane {
    struct burst queue[QUEUE_DEPTH];
    unsigned taken;
    unsigned served;
    unsigned answered; /* of writes */

    unsigned beat;
    int credit; /* below zero during the idle cycles */
    bool offers_beat;
};

enum channel {
    AR,
    R,
    AW,
    W,
    B,
    CHANNELS
};

struct port {
    struct checker checker;
    uint64_t stalled_until[CHANNELS];
    struct axi_write_beat written[QUEUE_DEPTH][LONGEST_BURST];
};

struct bus {
    struct pace pace;
    uint8_t *memory;
    size_t memory_bytes;
    uint64_t address;

    uint64_t cycle;
    int allowance_bytes;
    unsigned next_lane;
    struct lane lanes[LANES];
    struct port ports[AXI_PORTS];

    uint32_t stall_odds; /* of 2^32 */
    struct tg_rng rng;
    enum sim_fault fault;
    uint64_t fault_cycle;
};

struct bus *bus_create(const struct sim_settings *settings, uint8_t *memory, size_t memory_bytes,
                       uint64_t address)
{
    struct bus *bus = TG_NEW(struct bus);
    bus->pace = paces[settings->bus];
    bus->memory = memory;
    bus->memory_bytes = memory_bytes;
    bus->address = address;
    bus->stall_odds = (uint32_t)(settings->stalls * UINT32_MAX);
    bus->rng = tg_rng_seeded(settings->seed);
    bus->fault = settings->fault;
    bus->fault_cycle = settings->fault_after_cycles;
    return bus;
}

void bus_destroy(struct bus *bus)
{
    free(bus);
}

static bool suffers(const struct bus *bus, enum sim_fault fault)
{
    return bus->fault == fault && bus->cycle >= bus->fault_cycle;
}

/* Now and then a stall is a long one, so that the design's queues fill and drain. */
static bool stalls(struct bus *bus, unsigned port, enum channel channel)
{
    if (suffers(bus, SIM_FAULT_HANG))
        return true;
    if (bus->stall_odds == 0)
        return false;
    uint64_t *until = &bus->ports[port].stalled_until[channel];
    if (bus->cycle < *until)
        return true;
    uint64_t draw = tg_rng_next(&bus->rng);
    if ((uint32_t)draw >= bus->stall_odds)
        return false;
    if ((draw >> 32) % LONG_STALL_CYCLES == 0)
        *until = bus->cycle + tg_rng_below(&bus->rng, 2 * LONG_STALL_CYCLES);
    return true;
}

static bool is_serving(const struct lane *lane)
{
    return lane->served != lane->taken;
}

static struct burst *current(struct lane *lane)
{
    return &lane->queue[lane->served % QUEUE_DEPTH];
}

static bool is_at_last_beat(struct lane *lane)
{
    return lane->beat + 1 == current(lane)->beats;
}

static void begin_burst(const struct bus *bus, struct lane *lane)
{
    lane->beat = 0;
    lane->credit = -bus->pace.idle_cycles * LONGEST_BURST;
}

static void take_command(struct bus *bus, struct lane *lane, const struct axi_command *command,
                         enum sim_fault error)
{
    struct burst burst = {.beats = command->length + 1U};
    uint64_t offset = command->address - bus->address;
    if (offset >= bus->memory_bytes || bus->memory_bytes - offset < burst.beats * AXI_BEAT_BYTES) {
        burst.response = AXI_DECERR;
    } else if (suffers(bus, error)) {
        burst.response = AXI_SLVERR;
        bus->fault = SIM_FAULT_NONE;
    } else {
        burst.offset = (size_t)offset;
    }
    if (!is_serving(lane))
        begin_burst(bus, lane);
    lane->queue[lane->taken++ % QUEUE_DEPTH] = burst;
}

static void finish_beat(const struct bus *bus, struct lane *lane)
{
    lane->offers_beat = false;
    if (++lane->beat < current(lane)->beats)
        return;
    lane->served++;
    begin_burst(bus, lane);
}

static void commit(struct bus *bus, const struct burst *burst, const struct axi_write_beat *beats)
{
    for (unsigned i = 0; burst->response == AXI_OKAY && i < burst->beats; i++) {
        uint8_t *to = bus->memory + burst->offset + i * AXI_BEAT_BYTES;
        for (int byte = 0; byte < AXI_BEAT_BYTES; byte++)
            if (beats[i].strobes >> byte & 1)
                to[byte] = beats[i].data[byte];
    }
}

static void follow_reads(struct bus *bus, unsigned port, const struct axi_master *master,
                         struct axi_slave *slave)
{
    struct lane *lane = &bus->lanes[port];
    if (slave->rvalid && master->rready) {
        slave->rvalid = false;
        finish_beat(bus, lane);
    }
    if (master->ar.valid && slave->arready)
        take_command(bus, lane, &master->ar, SIM_FAULT_READ_ERROR);
    slave->arready = lane->taken - lane->served < QUEUE_DEPTH && !stalls(bus, port, AR);
}

static void answer_writes(struct bus *bus, unsigned port, const struct axi_master *master,
                          struct axi_slave *slave)
{
    struct lane *lane = &bus->lanes[AXI_PORTS + port];
    if (slave->bvalid && master->bready) {
        slave->bvalid = false;
        lane->answered++;
    }
    if (slave->bvalid || lane->answered == lane->served || stalls(bus, port, B))
        return;
    unsigned slot = lane->answered % QUEUE_DEPTH;
    commit(bus, &lane->queue[slot], bus->ports[port].written[slot]);
    slave->bvalid = true;
    slave->bresp = lane->queue[slot].response;
}

static const char *follow_writes(struct bus *bus, unsigned port, const struct axi_master *master,
                                 struct axi_slave *slave)
{
    struct lane *lane = &bus->lanes[AXI_PORTS + port];
    if (master->w.valid && slave->wready) {
        if (master->w.last != is_at_last_beat(lane))
            return "WLAST does not mark the last beat of a burst";
        bus->ports[port].written[lane->served % QUEUE_DEPTH][lane->beat] = master->w;
        slave->wready = false;
        finish_beat(bus, lane);
    }
    if (master->aw.valid && slave->awready)
        take_command(bus, lane, &master->aw, SIM_FAULT_WRITE_ERROR);
    answer_writes(bus, port, master, slave);
    slave->awready = lane->taken - lane->answered < QUEUE_DEPTH && !stalls(bus, port, AW);
    return NULL;
}

static void offer_read(struct bus *bus, struct lane *lane, struct axi_slave *slave)
{
    const struct burst *burst = current(lane);
    slave->rvalid = true;
    slave->rlast = is_at_last_beat(lane);
    slave->rresp = burst->response;
    if (burst->response == AXI_OKAY)
        memcpy(slave->rdata, bus->memory + burst->offset + lane->beat * AXI_BEAT_BYTES,
               AXI_BEAT_BYTES);
}

/* A lane that waits for its turn keeps earning, up to a second beat, so that lanes which merely
 * fall due in the same cycle lose nothing. */
static bool is_due(const struct bus *bus, struct lane *lane)
{
    if (!is_serving(lane) || lane->offers_beat)
        return false;
    lane->credit = TG_MIN(lane->credit + LONGEST_BURST, 2 * bus->pace.beat_cost + LONGEST_BURST);
    return lane->credit >= bus->pace.beat_cost;
}

static void offer_beats(struct bus *bus, struct axi_slave slaves[AXI_PORTS])
{
    /* Only what falls short of a beat is carried over: an idle bus saves nothing up. */
    bus->allowance_bytes =
        TG_MIN(bus->allowance_bytes, AXI_BEAT_BYTES - 1) + bus->pace.bytes_per_cycle;

    unsigned first = bus->next_lane;
    for (unsigned turn = 0; turn < LANES; turn++) {
        unsigned index = (first + turn) % LANES;
        unsigned port = index % AXI_PORTS;
        bool is_read = index < AXI_PORTS;
        struct lane *lane = &bus->lanes[index];
        if (!is_due(bus, lane) || bus->allowance_bytes < AXI_BEAT_BYTES ||
            stalls(bus, port, is_read ? R : W))
            continue;

        bus->allowance_bytes -= AXI_BEAT_BYTES;
        bus->next_lane = index + 1;
        lane->credit -= bus->pace.beat_cost;
        lane->offers_beat = true;
        if (is_read)
            offer_read(bus, lane, &slaves[port]);
        else
            slaves[port].wready = true;
    }
}

int bus_cycle(struct bus *bus, const struct axi_master masters[AXI_PORTS],
              struct axi_slave slaves[AXI_PORTS], struct tg_error *err)
{
    bus->cycle++;
    for (unsigned port = 0; port < AXI_PORTS; port++) {
        const char *broken =
            checker_watch(&bus->ports[port].checker, &masters[port], &slaves[port]);
        if (!broken)
            broken = follow_writes(bus, port, &masters[port], &slaves[port]);
        if (broken)
            return tg_fail(err, EPROTO,
                           "the design broke a rule of AXI on port %u in cycle %" PRIu64 ": %s",
                           port, bus->cycle, broken);
        follow_reads(bus, port, &masters[port], &slaves[port]);
    }
    offer_beats(bus, slaves);
    return 0;
}
