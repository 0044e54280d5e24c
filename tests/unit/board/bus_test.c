/* The bus's pace and its checks, with masters that the tests play. */
#include <criterion/criterion.h>

#include "sim/board/bus.h"

enum {
    BASE = 0x10000,
    PAGE_BYTES = 4096,
};

static uint8_t memory[2 * PAGE_BYTES];
static struct bus *bus;
static struct axi_master masters[AXI_PORTS];
static struct axi_slave slaves[AXI_PORTS];
static struct tg_error err;

static void destroy_bus(void)
{
    bus_destroy(bus);
}

TestSuite(bus, .fini = destroy_bus, .timeout = 60);

static void create_bus(struct sim_settings settings)
{
    bus_destroy(bus);
    bus = bus_create(&settings, memory, sizeof memory, BASE);
    memset(masters, 0, sizeof masters);
    memset(slaves, 0, sizeof slaves);
}

static struct axi_command burst(uint64_t offset, int beats)
{
    return (struct axi_command){true, BASE + offset, (uint8_t)(beats - 1), 4, 1};
}

static int cycle(void)
{
    return bus_cycle(bus, masters, slaves, &err);
}

/* The beats that masters which never wait get through, with bursts of that length. */
static int stream(enum sim_bus kind, int readers, int writers, int beats, int cycles)
{
    create_bus((struct sim_settings){.bus = kind});
    int written[AXI_PORTS] = {0};
    int moved = 0;
    cr_assert_eq(cycle(), 0);
    for (int port = 0; port < AXI_PORTS; port++) {
        masters[port] = (struct axi_master){burst(0, beats), burst(0, beats), {0}, true, true};
        masters[port].ar.valid = port < readers;
        masters[port].aw.valid = masters[port].w.valid = port < writers;
    }
    for (int now = 0; now <= cycles; now++) {
        for (int port = 0; port < AXI_PORTS; port++) {
            masters[port].w.last = written[port] % beats == beats - 1;
            written[port] += slaves[port].wready;
            moved += slaves[port].wready + slaves[port].rvalid;
        }
        cr_assert_eq(cycle(), 0, "%s", err.message);
    }
    return moved;
}

Test(bus, a_full_burst_takes_512_cycles_of_which_30_are_idle)
{
    for (int writers = 0; writers <= 1; writers++) {
        int readers = 1 - writers;
        cr_assert_eq(stream(SIM_BUS_REFERENCE, readers, writers, 256, 31), 0);
        cr_assert_eq(stream(SIM_BUS_REFERENCE, readers, writers, 256, 32), 1);
        cr_assert_eq(stream(SIM_BUS_REFERENCE, readers, writers, 256, 30 + 241), 128);
        cr_assert_eq(stream(SIM_BUS_REFERENCE, readers, writers, 256, 511), 255);
        cr_assert_eq(stream(SIM_BUS_REFERENCE, readers, writers, 256, 512), 256);
        cr_assert_eq(stream(SIM_BUS_REFERENCE, readers, writers, 256, 10 * 512), 10 * 256);
    }
}

Test(bus, every_short_burst_pays_the_idle_cycles)
{
    cr_assert_eq(stream(SIM_BUS_REFERENCE, 1, 0, 1, 3200), 100);
}

Test(bus, lanes_share_a_limit)
{
    enum {
        CYCLES = 20 * 512
    };
    const double bytes = (double)AXI_BEAT_BYTES / CYCLES;
    cr_assert_float_eq(stream(SIM_BUS_REFERENCE, 2, 1, 256, CYCLES) * bytes, 24, 0.1);
    cr_assert_geq(stream(SIM_BUS_REFERENCE, 2, 2, 256, CYCLES) * bytes, 30);
    cr_assert_leq(stream(SIM_BUS_REFERENCE, 4, 4, 256, CYCLES) * bytes, 32);
    cr_assert_geq(stream(SIM_BUS_REFERENCE, 4, 4, 256, CYCLES) * bytes, 30);
    cr_assert_float_eq(stream(SIM_BUS_SLOW, 1, 0, 256, CYCLES) * bytes, 8, 0.1);
    cr_assert_leq(stream(SIM_BUS_SLOW, 4, 4, 256, CYCLES) * bytes, 13);
    cr_assert_geq(stream(SIM_BUS_SLOW, 4, 4, 256, CYCLES) * bytes, 12);
    cr_assert_float_eq(stream(SIM_BUS_IDEAL, 4, 4, 256, CYCLES) * bytes, 128, 0.1);
}

Test(bus, only_strobed_bytes_are_written_and_only_with_the_response)
{
    create_bus((struct sim_settings){.stalls = 0.5, .seed = 3});
    masters[2].aw = burst(32, 1);
    masters[2].w = (struct axi_write_beat){true, true, 0x0005, {1, 2, 3, 4}};
    while (!slaves[2].bvalid) {
        cr_assert_eq(memory[32], 0);
        struct axi_slave before = slaves[2];
        cr_assert_eq(cycle(), 0, "%s", err.message);
        masters[2].aw.valid &= !before.awready;
        masters[2].w.valid &= !before.wready;
    }
    cr_assert_arr_eq(memory + 32, ((uint8_t[]){1, 0, 3, 0}), 4);
}

/* A hung bus takes nothing, so the second cycle must repeat the first. */
static void assert_breaks(struct axi_master first, struct axi_master second, const char *rule)
{
    create_bus((struct sim_settings){.fault = SIM_FAULT_HANG});
    masters[3] = first;
    cr_assert_eq(cycle(), 0, "%s", err.message);
    masters[3] = second;
    cr_assert_eq(cycle(), -1, "%s", rule);
    cr_assert(strstr(err.message, rule) && strstr(err.message, "port 3"), "%s", err.message);
}

Test(bus, broken_rules_are_named)
{
    const struct axi_master idle = {0};
    const struct axi_master reading = {.ar = burst(0, 256)};
    const struct axi_master writing = {.w = {.valid = true, .data = {1}}};
    assert_breaks(idle, (struct axi_master){.ar = burst(16, 256)}, "4 KiB");
    assert_breaks(idle, (struct axi_master){.aw = burst(PAGE_BYTES - 16, 2)}, "4 KiB");
    assert_breaks(idle, (struct axi_master){.aw = burst(8, 1)}, "not aligned");
    assert_breaks(idle, (struct axi_master){.ar = {true, BASE, 0, 3, 1}}, "whole beats");
    assert_breaks(idle, (struct axi_master){.ar = {true, BASE, 0, 4, 2}}, "incrementing");
    assert_breaks(reading, idle, "address was withdrawn");
    assert_breaks(reading, (struct axi_master){.ar = burst(0, 255)}, "address changed");
    assert_breaks(writing, idle, "data was withdrawn");
    assert_breaks(writing, (struct axi_master){.w = {.valid = true, .data = {2}}}, "data changed");
}
