// The write half of one AXI4 master. It pulls each burst's beats from a RAM that answers after
// Latency cycles, and pulls only as many as its queue has room for.
module axi_write_port #(
  parameter int Latency = 3
) (
  input  logic                            clk_i,
  input  logic                            rst_ni,
  input  logic [   axi_pkg::PageBits-1:0] base_page_i,
  input  logic                            halt_i,
  output logic                            idle_o,           // every burst has had its response
  output logic                            error_o,

  input  logic                            burst_valid_i,
  output logic                            burst_ready_o,
  input  axi_pkg::burst_t                 burst_i,

  output logic                            pull_valid_o,
  input  logic                            pull_ready_i,
  output logic [                    15:0] pull_position_o,
  input  logic [   axi_pkg::DataBits-1:0] pull_data_i,

  output logic                            awvalid_o,
  input  logic                            awready_i,
  output logic [axi_pkg::AddressBits-1:0] awaddr_o,
  output logic [                     7:0] awlen_o,
  output logic                            wvalid_o,
  input  logic                            wready_i,
  output logic [   axi_pkg::DataBits-1:0] wdata_o,
  output logic                            wlast_o,
  input  logic                            bvalid_i,
  output logic                            bready_o,
  input  logic [                     1:0] bresp_i
);
  localparam int QueueBeats = 16;

  logic address_ready, pulling_q, pulls, sends, pulled, pulled_last, unused_has_room;
  logic [7:0] beats_after_q;
  logic [$clog2(QueueBeats):0] promised_q;  // beats pulled and not yet sent

  assign burst_ready_o = address_ready && !pulling_q;
  assign pull_valid_o  = pulling_q && !promised_q[$clog2(QueueBeats)];
  assign pulls         = pull_valid_o && pull_ready_i;
  assign sends         = wvalid_o && wready_i;
  assign bready_o      = 1'b1;

  axi_address_channel u_address (
    .clk_i,
    .rst_ni,
    .base_page_i,
    .halt_i,
    .burst_valid_i(burst_valid_i && !pulling_q),
    .burst_ready_o(address_ready),
    .offset_i     (burst_i.offset),
    .last_beat_i  (burst_i.last_beat),
    .close_i      (bvalid_i),
    .idle_o,
    .axvalid_o    (awvalid_o),
    .axready_i    (awready_i),
    .axaddr_o     (awaddr_o),
    .axlen_o      (awlen_o)
  );

  always_ff @(posedge clk_i) begin
    if (!pulling_q) begin
      pulling_q       <= burst_valid_i && burst_ready_o;
      pull_position_o <= burst_i.position;
      beats_after_q   <= burst_i.last_beat;
    end else if (pulls) begin
      pulling_q       <= beats_after_q != '0;
      pull_position_o <= pull_position_o + 1'b1;
      beats_after_q   <= beats_after_q - 1'b1;
    end
    if (pulls && !sends) promised_q <= promised_q + 1'b1;
    if (sends && !pulls) promised_q <= promised_q - 1'b1;
    error_o <= bvalid_i && bresp_i != 2'b00;
    if (!rst_ni) {pulling_q, promised_q, error_o} <= '0;
  end

  valid_line #(.Width(1), .Cycles(Latency)) u_pulled (
    .clk_i,
    .rst_ni,
    .valid_i(pulls),
    .tag_i  (beats_after_q == '0),
    .valid_o(pulled),
    .tag_o  (pulled_last)
  );

  stream_fifo #(.Width(axi_pkg::DataBits + 1), .Depth(QueueBeats)) u_beats (
    .clk_i,
    .rst_ni,
    .in_valid_i (pulled),
    .in_ready_o (unused_has_room),
    .in_data_i  ({pulled_last, pull_data_i}),
    .out_valid_o(wvalid_o),
    .out_ready_i(wready_i),
    .out_data_o ({wlast_o, wdata_o})
  );

`ifdef FORMAL
  (* hierconn *) logic [Latency-1:0] \u_pulled.valid_q ;
  (* hierconn *) logic [$clog2(QueueBeats):0] \u_beats.count_q ;
  logic w_steady, w_resumes;
  logic [7:0] length_q, index_q;  // of the latest burst, and of its next beat

  stream_monitor #(axi_pkg::DataBits + 1) u_w (
    clk_i, rst_ni, wvalid_o, wready_i, {wlast_o, wdata_o}, w_steady, w_resumes
  );

  always_ff @(posedge clk_i) begin
    if (pulls) index_q <= index_q + 1'b1;
    if (burst_valid_i && burst_ready_o) {length_q, index_q} <= {burst_i.last_beat, 8'b0};
  end

  // A burst has as many beats as AWLEN says, the last is marked, and the queue drops none.
  always_comb begin
    if (rst_ni) begin
      if (burst_valid_i) assume (axi_pkg::fits_page(burst_i.offset[7:0], burst_i.last_beat));
      assert (w_steady);
      if (awvalid_o) assert (awlen_o == length_q);
      if (pulling_q) assert (index_q + beats_after_q == 9'(length_q));
      assert (promised_q <= QueueBeats);
      assert (promised_q == $countones(\u_pulled.valid_q ) + \u_beats.count_q + wvalid_o);
      if (pulled) assert (unused_has_room);
      cover (w_resumes && wlast_o && awvalid_o);
    end
  end
`endif
endmodule
