/* The only C++: Verilator's class for a design, behind fabric.h. Ports are little-endian words, in
 * which the field of port p follows that of port p - 1. */
#include "sim/board/fabric.h"

#include <cstring>
#include <string>

#include "Vdesign.h"
#include "verilated.h"

enum {
    ADDRESS_BYTES = 5
};

struct fabric {
    VerilatedContext context;
    Vdesign *top;
};

static thread_local std::string complaint;

/* Replaces Verilator's own, which would end the process at a failed assertion. */
void vl_stop(const char *file, int line, const char *)
{
    if (complaint.empty())
        complaint = std::string(file) + ":" + std::to_string(line);
}

struct fabric *fabric_create(uint64_t seed)
{
    auto *self = new fabric;
    self->context.randReset(2);
    self->context.randSeed(static_cast<int>(seed % INT32_MAX) + 1);
    self->top = new Vdesign(&self->context);
    complaint.clear();
    return self;
}

void fabric_destroy(struct fabric *self)
{
    delete self->top;
    delete self;
}

static unsigned field(unsigned signal, int port, int width)
{
    return signal >> (port * width) & ((1U << width) - 1);
}

static uint64_t address(const WData *signal, int port)
{
    uint64_t value = 0;
    memcpy(&value, reinterpret_cast<const char *>(signal) + port * ADDRESS_BYTES, ADDRESS_BYTES);
    return value;
}

static void drive_control(Vdesign *top, const lite_master &in)
{
    top->s_axil_arvalid_i = in.arvalid;
    top->s_axil_araddr_i = in.address;
    top->s_axil_rready_i = in.rready;
    top->s_axil_awvalid_i = in.awvalid;
    top->s_axil_awaddr_i = in.address;
    top->s_axil_wvalid_i = in.wvalid;
    top->s_axil_wdata_i = in.wdata;
    top->s_axil_wstrb_i = 0xf;
    top->s_axil_bready_i = in.bready;
}

static void sample_control(const Vdesign *top, lite_slave &out)
{
    out.arready = top->s_axil_arready_o;
    out.rvalid = top->s_axil_rvalid_o;
    out.rdata = top->s_axil_rdata_o;
    out.awready = top->s_axil_awready_o;
    out.wready = top->s_axil_wready_o;
    out.bvalid = top->s_axil_bvalid_o;
}

template <typename Member>
static CData gather(const axi_slave *ports, Member axi_slave::*member, int width = 1)
{
    CData signal = 0;
    for (int port = 0; port < AXI_PORTS; port++)
        signal |= ports[port].*member << (port * width);
    return signal;
}

static void drive_ports(Vdesign *top, const axi_slave *ports)
{
    top->m_axi_arready_i = gather(ports, &axi_slave::arready);
    top->m_axi_rvalid_i = gather(ports, &axi_slave::rvalid);
    top->m_axi_rlast_i = gather(ports, &axi_slave::rlast);
    top->m_axi_rresp_i = gather(ports, &axi_slave::rresp, 2);
    top->m_axi_awready_i = gather(ports, &axi_slave::awready);
    top->m_axi_wready_i = gather(ports, &axi_slave::wready);
    top->m_axi_bvalid_i = gather(ports, &axi_slave::bvalid);
    top->m_axi_bresp_i = gather(ports, &axi_slave::bresp, 2);
    for (int port = 0; port < AXI_PORTS; port++)
        memcpy(&top->m_axi_rdata_i[port * AXI_BEAT_BYTES / sizeof(WData)], ports[port].rdata,
               AXI_BEAT_BYTES);
}

static void sample_port(const Vdesign *top, int port, axi_master &out)
{
    out.rready = field(top->m_axi_rready_o, port, 1);
    out.bready = field(top->m_axi_bready_o, port, 1);

    out.ar.valid = field(top->m_axi_arvalid_o, port, 1);
    out.ar.address = address(top->m_axi_araddr_o, port);
    out.ar.length = field(top->m_axi_arlen_o, port, 8);
    out.ar.size = field(top->m_axi_arsize_o, port, 3);
    out.ar.burst = field(top->m_axi_arburst_o, port, 2);

    out.aw.valid = field(top->m_axi_awvalid_o, port, 1);
    out.aw.address = address(top->m_axi_awaddr_o, port);
    out.aw.length = field(top->m_axi_awlen_o, port, 8);
    out.aw.size = field(top->m_axi_awsize_o, port, 3);
    out.aw.burst = field(top->m_axi_awburst_o, port, 2);

    out.w.valid = field(top->m_axi_wvalid_o, port, 1);
    out.w.last = field(top->m_axi_wlast_o, port, 1);
    out.w.strobes = top->m_axi_wstrb_o >> (port * AXI_BEAT_BYTES);
    memcpy(out.w.data, &top->m_axi_wdata_o[port * AXI_BEAT_BYTES / sizeof(WData)], AXI_BEAT_BYTES);
}

const char *fabric_cycle(struct fabric *self, const struct fabric_inputs *in,
                         struct fabric_outputs *out)
{
    Vdesign *top = self->top;
    if (self->context.assertOn() == in->reset)
        self->context.assertOn(!in->reset);
    top->rst_ni = !in->reset;
    drive_control(top, in->control);
    drive_ports(top, in->ports);
    top->clk_i = 0;
    top->eval();

    out->interrupt = top->irq_o;
    sample_control(top, out->control);
    for (int port = 0; port < AXI_PORTS; port++)
        sample_port(top, port, out->ports[port]);

    top->clk_i = 1;
    top->eval();
    return complaint.empty() ? nullptr : complaint.c_str();
}
