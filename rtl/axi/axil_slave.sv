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
endmodule
