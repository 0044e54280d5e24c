/* fabric.h - the pins that every design has, and the Verilated design behind them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum {
    AXI_PORTS = 4,
    AXI_BEAT_BYTES = 16,
};

enum axi_response {
    AXI_OKAY = 0,
    AXI_SLVERR = 2,
    AXI_DECERR = 3,
};

struct axi_command {
    bool valid;
    uint64_t address;
    uint8_t length; /* the number of beats, less one */
    uint8_t size;   /* log2 of the bytes in a beat */
    uint8_t burst;
};

struct axi_write_beat {
    bool valid;
    bool last;
    uint16_t strobes;
    uint8_t data[AXI_BEAT_BYTES];
};

/* What the design drives on one port. */
struct axi_master {
    struct axi_command ar;
    struct axi_command aw;
    struct axi_write_beat w;
    bool rready;
    bool bready;
};

/* What the memory drives on one port. */
struct axi_slave {
    bool arready;
    bool awready;
    bool wready;
    bool rvalid;
    bool rlast;
    bool bvalid;
    uint8_t rresp;
    uint8_t bresp;
    uint8_t rdata[AXI_BEAT_BYTES];
};

/* The registers' AXI4-Lite port, with one access at a time. */
struct lite_master {
    bool arvalid;
    bool awvalid;
    bool wvalid;
    bool rready;
    bool bready;
    uint32_t address;
    uint32_t wdata;
};

struct lite_slave {
    bool arready;
    bool awready;
    bool wready;
    bool rvalid;
    bool bvalid;
    uint32_t rdata;
};

struct fabric_inputs {
    bool reset;
    struct lite_master control;
    struct axi_slave ports[AXI_PORTS];
};

struct fabric_outputs {
    bool interrupt;
    struct lite_slave control;
    struct axi_master ports[AXI_PORTS];
};

struct fabric;

/* Every register and RAM starts with noise from the seed. */
struct fabric *fabric_create(uint64_t seed);
void fabric_destroy(struct fabric *fabric);

/* One cycle: drives the inputs, notes the outputs that the rising edge will see, and clocks.
 * Returns what an assertion in the design has to say, or NULL. */
const char *fabric_cycle(struct fabric *fabric, const struct fabric_inputs *in,
                         struct fabric_outputs *out);

#ifdef __cplusplus
}
#endif
