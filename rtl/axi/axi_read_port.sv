// The read half of one AXI4 master. Beats come back in order, each with its burst's owner and its
// position on chip. They cannot be stalled: ask only for what there is room for.
module axi_read_port #(
  parameter int OwnerBits = 2
) (
  input  logic                            clk_i,
  input  logic                            rst_ni,
  input  logic [   axi_pkg::PageBits-1:0] base_page_i,
  input  logic                            halt_i,
  output logic                            idle_o,
  output logic                            error_o,       // with a beat that failed

  input  logic                            burst_valid_i,
  output logic                            burst_ready_o,
  input  axi_pkg::burst_t                 burst_i,
  input  logic [           OwnerBits-1:0] burst_owner_i,

  output logic                            beat_valid_o,
  output axi_pkg::beat_t                  beat_o,
  output logic [           OwnerBits-1:0] beat_owner_o,

  output logic                            arvalid_o,
  input  logic                            arready_i,
  output logic [axi_pkg::AddressBits-1:0] araddr_o,
  output logic [                     7:0] arlen_o,
  input  logic                            rvalid_i,
  output logic                            rready_o,
  input  logic [   axi_pkg::DataBits-1:0] rdata_i,
  input  logic [                     1:0] rresp_i,
  input  logic                            rlast_i
);
  logic arrives, unused_has_room;
  logic [OwnerBits-1:0] owner;
  logic [15:0] first_position;
  logic [7:0] index_q;

  assign arrives = rvalid_i && rready_o;

  axi_address_channel u_address (
    .clk_i,
    .rst_ni,
    .base_page_i,
    .halt_i,
    .burst_valid_i,
    .burst_ready_o,
    .offset_i   (burst_i.offset),
    .last_beat_i(burst_i.last_beat),
    .close_i    (arrives && rlast_i),
    .idle_o,
    .axvalid_o  (arvalid_o),
    .axready_i  (arready_i),
    .axaddr_o   (araddr_o),
    .axlen_o    (arlen_o)
  );

  stream_fifo #(.Width(OwnerBits + 16), .Depth(axi_pkg::OpenBursts)) u_open (
    .clk_i,
    .rst_ni,
    .in_valid_i (burst_valid_i && burst_ready_o),
    .in_ready_o (unused_has_room),
    .in_data_i  ({burst_owner_i, burst_i.position}),
    .out_valid_o(rready_o),
    .out_ready_i(rvalid_i && rlast_i),
    .out_data_o ({owner, first_position})
  );

  always_ff @(posedge clk_i) begin
    beat_valid_o <= arrives;
    error_o      <= arrives && rresp_i != 2'b00;
    if (arrives) begin
      beat_o       <= {rlast_i, first_position + 16'(index_q), rdata_i};
      beat_owner_o <= owner;
      index_q      <= rlast_i ? '0 : index_q + 1'b1;
    end
    if (!rst_ni) {beat_valid_o, error_o, index_q} <= '0;
  end

`ifdef FORMAL
  (* hierconn *) logic [axi_pkg::OpenBursts-1:0] \u_address.open_q ;
  (* hierconn *) logic [$clog2(axi_pkg::OpenBursts):0] \u_open.count_q ;

  // Whatever the slave does, the queue has an entry for each open burst, and so never overflows.
  always_comb begin
    if (rst_ni) begin
      if (burst_valid_i) assume (axi_pkg::fits_page(burst_i.offset[7:0], burst_i.last_beat));
      assert ($countones(\u_address.open_q ) == \u_open.count_q + rready_o);
      if (burst_ready_o) assert (unused_has_room);
      cover (beat_valid_o && beat_o.last && burst_valid_i && burst_ready_o);
    end
  end
`endif
endmodule
