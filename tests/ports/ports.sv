// The core with a set of signals for each AXI port, under the names that cocotbext-axi looks for.
// The core has no IDs, so they are all 0.

`define PORT(p) \
  logic m``p``_arvalid, m``p``_arready, m``p``_rvalid, m``p``_rready, m``p``_rlast; \
  logic m``p``_awvalid, m``p``_awready, m``p``_wvalid, m``p``_wready, m``p``_wlast; \
  logic m``p``_bvalid, m``p``_bready; \
  logic m``p``_arid = 0, m``p``_awid = 0, m``p``_rid, m``p``_bid; \
  logic [39:0] m``p``_araddr, m``p``_awaddr; \
  logic [7:0] m``p``_arlen, m``p``_awlen; \
  logic [2:0] m``p``_arsize, m``p``_awsize; \
  logic [1:0] m``p``_arburst, m``p``_awburst, m``p``_rresp, m``p``_bresp; \
  logic [127:0] m``p``_rdata, m``p``_wdata; \
  logic [15:0] m``p``_wstrb;

`define FROM(name) .m_axi_``name``_o({m3_``name, m2_``name, m1_``name, m0_``name})
`define TO(name) .m_axi_``name``_i({m3_``name, m2_``name, m1_``name, m0_``name})

module ports;
  logic clk, rst_n, irq;
  logic s_awvalid, s_awready, s_wvalid, s_wready, s_bvalid, s_bready;
  logic s_arvalid, s_arready, s_rvalid, s_rready;
  logic [11:0] s_awaddr, s_araddr;
  logic [31:0] s_wdata, s_rdata;
  logic [3:0] s_wstrb;
  logic [1:0] s_bresp, s_rresp;

  `PORT(0)
  `PORT(1)
  `PORT(2)
  `PORT(3)

  cnn_core u_core (
    .clk_i           (clk),
    .rst_ni          (rst_n),
    .irq_o           (irq),
    .s_axil_awvalid_i(s_awvalid),
    .s_axil_awready_o(s_awready),
    .s_axil_awaddr_i (s_awaddr),
    .s_axil_wvalid_i (s_wvalid),
    .s_axil_wready_o (s_wready),
    .s_axil_wdata_i  (s_wdata),
    .s_axil_wstrb_i  (s_wstrb),
    .s_axil_bvalid_o (s_bvalid),
    .s_axil_bready_i (s_bready),
    .s_axil_bresp_o  (s_bresp),
    .s_axil_arvalid_i(s_arvalid),
    .s_axil_arready_o(s_arready),
    .s_axil_araddr_i (s_araddr),
    .s_axil_rvalid_o (s_rvalid),
    .s_axil_rready_i (s_rready),
    .s_axil_rdata_o  (s_rdata),
    .s_axil_rresp_o  (s_rresp),

    `FROM(arvalid), `TO(arready), `FROM(araddr), `FROM(arlen), `FROM(arsize), `FROM(arburst),
    `TO(rvalid), `FROM(rready), `TO(rdata), `TO(rresp), `TO(rlast),
    `FROM(awvalid), `TO(awready), `FROM(awaddr), `FROM(awlen), `FROM(awsize), `FROM(awburst),
    `FROM(wvalid), `TO(wready), `FROM(wdata), `FROM(wstrb), `FROM(wlast),
    `TO(bvalid), `FROM(bready), `TO(bresp)
  );
endmodule
