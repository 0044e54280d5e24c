/* bus.h - the memory behind the four AXI ports, cycle by cycle.
 *
 * On the reference bus each port and direction, a lane, takes up to eight commands and serves one
 * burst at a time: 30 idle cycles, then beats spread evenly, so that 256 of them take 512 cycles in
 * all. Time that the design makes a lane wait is lost. The lanes take turns at a shared allowance
 * of bytes.
 *
 * A burst's writes reach the memory only with its response, so a design that reads them back
 * sooner gets the old bytes. A burst outside the memory is answered with DECERR. */
#pragma once

#include "agents/devices/fpga/plugin.h"
#include "sim/board/fabric.h"

struct bus;

/* The memory is borrowed, and starts at `address`. */
struct bus *bus_create(const struct sim_settings *settings, uint8_t *memory, size_t memory_bytes,
                       uint64_t address);
void bus_destroy(struct bus *bus);

/* `slaves` holds what the memory drove in this cycle, zeroed at first, and is updated for the next.
 * Fails if the design has broken a rule of AXI. */
int bus_cycle(struct bus *bus, const struct axi_master masters[AXI_PORTS],
              struct axi_slave slaves[AXI_PORTS], struct tg_error *err);
