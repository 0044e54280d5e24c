// Turns AXI4-Lite into reads and writes of 32-bit registers, one of each at a time. Every answer
// is OKAY, because an error would abort the ARM; a write of less than a whole word is dropped.
module axil_slave (
  input  logic        clk_i,
  input  logic        rst_ni,

  input  logic        awvalid_i,
  output logic        awready_o,
  input  logic [11:0] awaddr_i,
  input  logic        wvalid_i,
  output logic        wready_o,
  input  logic [31:0] wdata_i,
  input  logic [ 3:0] wstrb_i,
  output logic        bvalid_o,
  input  logic        bready_i,
  output logic [ 1:0] bresp_o,
  input  logic        arvalid_i,
  output logic        arready_o,
  input  logic [11:0] araddr_i,
  output logic        rvalid_o,
  input  logic        rready_i,
  output logic [31:0] rdata_o,
  output logic [ 1:0] rresp_o,

  output logic        write_o,
  output logic [ 9:0] write_index_o,
  output logic [31:0] write_data_o,
  output logic [ 9:0] read_index_o,
  input  logic [31:0] read_data_i     // axi_pkg::RegisterLatency cycles after read_index_o
);
  localparam int Latency = axi_pkg::RegisterLatency;

  logic has_address_q, has_data_q, whole_q, writes;
  logic unused_byte_offsets;

  assign unused_byte_offsets = ^{awaddr_i[1:0], araddr_i[1:0]};

  assign awready_o = !has_address_q;
  assign wready_o  = !has_data_q;
  assign bresp_o   = 2'b00;
  assign writes    = has_address_q && has_data_q && !bvalid_o;
  assign write_o   = writes && whole_q;

  always_ff @(posedge clk_i) begin
    if (awvalid_i && awready_o) begin
      has_address_q <= 1'b1;
      write_index_o <= awaddr_i[11:2];
    end
    if (wvalid_i && wready_o) begin
      has_data_q   <= 1'b1;
      whole_q      <= &wstrb_i;
      write_data_o <= wdata_i;
    end
    if (bready_i) bvalid_o <= 1'b0;
    if (writes) {has_address_q, has_data_q, bvalid_o} <= 3'b001;
    if (!rst_ni) {has_address_q, has_data_q, bvalid_o} <= '0;
  end

  logic [Latency:0] reading_q;

  assign arready_o = reading_q == '0 && !rvalid_o;
  assign rresp_o   = 2'b00;

  always_ff @(posedge clk_i) begin
    reading_q <= {reading_q[Latency-1:0], arvalid_i && arready_o};
    if (arvalid_i && arready_o) read_index_o <= araddr_i[11:2];
    if (rready_i) rvalid_o <= 1'b0;
    if (reading_q[Latency]) begin
      rvalid_o <= 1'b1;
      rdata_o  <= read_data_i;
    end
    if (!rst_ni) {reading_q, rvalid_o} <= '0;
  end

`ifdef FORMAL
  // No answer comes before the whole of its request, and each request has one.
  logic b_steady, b_resumes, r_steady, r_resumes;
  logic [1:0] open_aw_q, open_w_q, open_ar_q;

  stream_monitor #(2) u_b (clk_i, rst_ni, bvalid_o, bready_i, bresp_o, b_steady, b_resumes);
  stream_monitor #(32) u_r (clk_i, rst_ni, rvalid_o, rready_i, rdata_o, r_steady, r_resumes);

  always_ff @(posedge clk_i) begin
    open_aw_q <= open_aw_q + (awvalid_i && awready_o) - (bvalid_o && bready_i);
    open_w_q  <= open_w_q + (wvalid_i && wready_o) - (bvalid_o && bready_i);
    open_ar_q <= open_ar_q + (arvalid_i && arready_o) - (rvalid_o && rready_i);
    if (!rst_ni) {open_aw_q, open_w_q, open_ar_q} <= '0;
  end

  always_comb begin
    if (rst_ni) begin
      assert (b_steady && r_steady);
      assert (open_aw_q == 2'(has_address_q) + 2'(bvalid_o));
      assert (open_w_q == 2'(has_data_q) + 2'(bvalid_o));
      assert (open_ar_q <= 2'd1 && open_ar_q == $countones({reading_q, rvalid_o}));
      cover (b_resumes && r_resumes && open_aw_q == 2'd2);
    end
  end
`endif
endmodule
