// Reads a program from memory, once after each reset, as a stream of words of two beats.
// It asks for a burst only when its queue has room for the longest.
module axi_fetch (
  input  logic                           clk_i,
  input  logic                           rst_ni,
  input  logic [                   19:0] size_pages_i,
  input  logic [                   27:0] offset_i,      // in beats
  input  logic [                   26:0] words_i,
  output logic                           outside_o,

  output logic                           burst_valid_o,
  input  logic                           burst_ready_i,
  output axi_pkg::burst_t                burst_o,
  input  logic                           beat_valid_i,
  input  axi_pkg::beat_t                 beat_i,

  output logic                           word_valid_o,
  input  logic                           word_ready_i,
  output logic [2*axi_pkg::DataBits-1:0] word_o
);
  localparam int DataBits = axi_pkg::DataBits;
  localparam int BurstBeats = 32;

  axi_pkg::transfer_t transfer;
  logic started_q, transfer_ready, burst_valid, may_ask;
  logic [27:0] last_beat_q;

  always_comb begin
    transfer                 = '0;
    transfer.offset          = 32'(offset_i);
    transfer.last_beat       = 32'(last_beat_q);
    transfer.last_burst_beat = 8'(BurstBeats - 1);
  end

  axi_splitter u_splitter (
    .clk_i,
    .rst_ni,
    .size_pages_i,
    .transfer_valid_i(!started_q && words_i != '0),
    .transfer_ready_o(transfer_ready),
    .transfer_i      (transfer),
    .burst_valid_o   (burst_valid),
    .burst_ready_i   (burst_ready_i && may_ask),
    .burst_o,
    .outside_o
  );

  // One burst is open at a time, and the queue holds two.
  logic asked_q, has_low_q, queued_valid, pops, unused;
  logic [$clog2(BurstBeats):0] queued_q;
  logic [DataBits-1:0] low_q, queued_data;
  logic has_room;

  assign may_ask       = !asked_q && !queued_q[$clog2(BurstBeats)];
  assign burst_valid_o = burst_valid && may_ask;
  assign pops          = queued_valid && (!has_low_q || word_ready_i);
  assign word_valid_o  = queued_valid && has_low_q;
  assign word_o        = {queued_data, low_q};
  assign unused        = ^{has_room, beat_i.position};

  stream_fifo #(.Width(DataBits), .Depth(2 * BurstBeats)) u_beats (
    .clk_i,
    .rst_ni,
    .in_valid_i (beat_valid_i),
    .in_ready_o (has_room),
    .in_data_i  (beat_i.data),
    .out_valid_o(queued_valid),
    .out_ready_i(!has_low_q || word_ready_i),
    .out_data_o (queued_data)
  );

  always_ff @(posedge clk_i) begin
    last_beat_q <= {words_i - 1'b1, 1'b1};
    if (transfer_ready) started_q <= 1'b1;
    if (burst_valid_o && burst_ready_i) asked_q <= 1'b1;
    if (beat_valid_i && beat_i.last) asked_q <= 1'b0;
    if (beat_valid_i && !pops) queued_q <= queued_q + 1'b1;
    if (pops && !beat_valid_i) queued_q <= queued_q - 1'b1;
    if (pops) has_low_q <= !has_low_q;
    if (!has_low_q) low_q <= queued_data;
    if (!rst_ni) {started_q, asked_q, has_low_q, queued_q} <= '0;
  end

`ifdef FORMAL
  (* hierconn *) logic [$clog2(2*BurstBeats):0] \u_beats.count_q ;
  (* hierconn *) logic [7:0] \u_splitter.last_burst_beat_q ;
  logic burst_steady, burst_resumes, word_steady, word_resumes;
  logic [8:0] owed_q;

  stream_monitor #(axi_pkg::BurstBits) u_burst (
    clk_i, rst_ni, burst_valid_o, burst_ready_i, burst_o, burst_steady, burst_resumes
  );
  stream_monitor #(2 * DataBits) u_word (
    clk_i, rst_ni, word_valid_o, word_ready_i, word_o, word_steady, word_resumes
  );

  always_ff @(posedge clk_i) begin
    if (beat_valid_i) owed_q <= owed_q - 1'b1;
    if (burst_valid_o && burst_ready_i) owed_q <= burst_o.last_beat + 1'b1;
    if (!rst_ni) owed_q <= '0;

    if (rst_ni) begin
      assume ($stable(size_pages_i));
      if (beat_valid_i) assume (owed_q != '0 && beat_i.last == (owed_q == 9'd1));
      assert (burst_steady && word_steady);
      if (!transfer_ready) assert (\u_splitter.last_burst_beat_q == BurstBeats - 1);
      assert (asked_q == (owed_q != '0) && queued_q + owed_q < 2 * BurstBeats);
      assert (queued_q == 32'(\u_beats.count_q ) + queued_valid);
      assert (has_room);
      cover (burst_resumes);
      cover (word_resumes);
    end
  end
`endif
endmodule
