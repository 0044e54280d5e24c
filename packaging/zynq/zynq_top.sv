// The top of a bitstream: the design that DESIGN_TOP names, wired to the block design of build.tcl.
// Its port p is the Zynq's HP port p.
module zynq_top;
  logic clk, rst_n, irq;

  logic [39:0] lite_awaddr, lite_araddr;
  logic [31:0] lite_wdata, lite_rdata;
  logic [3:0]  lite_wstrb;
  logic [1:0]  lite_bresp, lite_rresp;
  logic        lite_awvalid, lite_awready, lite_wvalid, lite_wready, lite_bvalid, lite_bready;
  logic        lite_arvalid, lite_arready, lite_rvalid, lite_rready;

  logic [3:0][127:0] rdata, wdata;
  logic [3:0][39:0]  araddr, awaddr;
  logic [3:0][15:0]  wstrb;
  logic [3:0][7:0]   arlen, awlen;
  logic [3:0][2:0]   arsize, awsize;
  logic [3:0][1:0]   arburst, awburst, rresp, bresp;
  logic [3:0]        arvalid, arready, rlast, rvalid, rready;
  logic [3:0]        awvalid, awready, wlast, wvalid, wready, bvalid, bready;

  // The design uses one id. Its bursts are ordinary, bufferable and non-secure accesses to memory.
  `define HP_ADDRESS(p, ch) \
    .hp``p``_``ch``addr  (49'(ch``addr[p])), \
    .hp``p``_``ch``len   (ch``len[p]), \
    .hp``p``_``ch``size  (ch``size[p]), \
    .hp``p``_``ch``burst (ch``burst[p]), \
    .hp``p``_``ch``valid (ch``valid[p]), \
    .hp``p``_``ch``ready (ch``ready[p]), \
    .hp``p``_``ch``cache (4'b0011), \
    .hp``p``_``ch``prot  (3'b010), \
    .hp``p``_``ch``id    ('0), \
    .hp``p``_``ch``lock  ('0), \
    .hp``p``_``ch``qos   ('0), \
    .hp``p``_``ch``user  ('0)

  `define HP_PORT(p) \
    `HP_ADDRESS(p, ar), \
    `HP_ADDRESS(p, aw), \
    .hp``p``_rdata  (rdata[p]), \
    .hp``p``_rresp  (rresp[p]), \
    .hp``p``_rlast  (rlast[p]), \
    .hp``p``_rvalid (rvalid[p]), \
    .hp``p``_rready (rready[p]), \
    .hp``p``_wdata  (wdata[p]), \
    .hp``p``_wstrb  (wstrb[p]), \
    .hp``p``_wlast  (wlast[p]), \
    .hp``p``_wvalid (wvalid[p]), \
    .hp``p``_wready (wready[p]), \
    .hp``p``_bresp  (bresp[p]), \
    .hp``p``_bvalid (bvalid[p]), \
    .hp``p``_bready (bready[p])

  system_wrapper u_system (
    .clk, .rst_n, .irq,
    .lite_awaddr, .lite_awvalid, .lite_awready,
    .lite_wdata, .lite_wstrb, .lite_wvalid, .lite_wready,
    .lite_bresp, .lite_bvalid, .lite_bready,
    .lite_araddr, .lite_arvalid, .lite_arready,
    .lite_rdata, .lite_rresp, .lite_rvalid, .lite_rready,
    `HP_PORT(0), `HP_PORT(1), `HP_PORT(2), `HP_PORT(3)
  );

  `DESIGN_TOP u_design (
    .clk_i            (clk),
    .rst_ni           (rst_n),
    .irq_o            (irq),
    .s_axil_awaddr_i  (lite_awaddr[11:0]),
    .s_axil_awvalid_i (lite_awvalid),
    .s_axil_awready_o (lite_awready),
    .s_axil_wdata_i   (lite_wdata),
    .s_axil_wstrb_i   (lite_wstrb),
    .s_axil_wvalid_i  (lite_wvalid),
    .s_axil_wready_o  (lite_wready),
    .s_axil_bresp_o   (lite_bresp),
    .s_axil_bvalid_o  (lite_bvalid),
    .s_axil_bready_i  (lite_bready),
    .s_axil_araddr_i  (lite_araddr[11:0]),
    .s_axil_arvalid_i (lite_arvalid),
    .s_axil_arready_o (lite_arready),
    .s_axil_rdata_o   (lite_rdata),
    .s_axil_rresp_o   (lite_rresp),
    .s_axil_rvalid_o  (lite_rvalid),
    .s_axil_rready_i  (lite_rready),
    .m_axi_araddr_o   (araddr),
    .m_axi_arlen_o    (arlen),
    .m_axi_arsize_o   (arsize),
    .m_axi_arburst_o  (arburst),
    .m_axi_arvalid_o  (arvalid),
    .m_axi_arready_i  (arready),
    .m_axi_rdata_i    (rdata),
    .m_axi_rresp_i    (rresp),
    .m_axi_rlast_i    (rlast),
    .m_axi_rvalid_i   (rvalid),
    .m_axi_rready_o   (rready),
    .m_axi_awaddr_o   (awaddr),
    .m_axi_awlen_o    (awlen),
    .m_axi_awsize_o   (awsize),
    .m_axi_awburst_o  (awburst),
    .m_axi_awvalid_o  (awvalid),
    .m_axi_awready_i  (awready),
    .m_axi_wdata_o    (wdata),
    .m_axi_wstrb_o    (wstrb),
    .m_axi_wlast_o    (wlast),
    .m_axi_wvalid_o   (wvalid),
    .m_axi_wready_i   (wready),
    .m_axi_bresp_i    (bresp),
    .m_axi_bvalid_i   (bvalid),
    .m_axi_bready_o   (bready)
  );
endmodule
