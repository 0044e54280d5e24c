// Checks each descriptor, in order, and hands it to its engine's queue. It also counts the
// commands that each engine has finished, which is all that the engines know of each other.
//
// A command may wait only for commands before it, so no program can deadlock. At a bad
// descriptor, dispatch stops for good.
module cnn_dispatch #(
  localparam int Engines        = cnn_pkg::Engines,
  localparam int DescriptorBits = cnn_pkg::DescriptorBits,
  localparam int WaitBits       = cnn_pkg::WaitBits
) (
  input  logic                      clk_i,
  input  logic                      rst_ni,
  input  logic [              26:0] total_i,     // descriptors in the program
  output logic                      finished_o,  // with all of them
  output logic                      bad_o,

  input  logic                      in_valid_i,
  output logic                      in_ready_o,
  input  logic [DescriptorBits-1:0] in_descriptor_i,

  output logic [       Engines-1:0] out_valid_o,
  input  logic [       Engines-1:0] out_ready_i,
  output logic [DescriptorBits-1:0] out_descriptor_o,
  output logic [      WaitBits-1:0] out_waits_o,

  input  logic [       Engines-1:0] done_i,
  output logic [      WaitBits-1:0] done_counts_o
);
  localparam int CountBits = cnn_pkg::CountBits;

  cnn_pkg::dma_t descriptor_q;
  logic holding_q, checked_q, is_setting_q, is_sound_q, leaves;
  logic [Engines-1:0] engine_q, waits_ahead, settled;
  logic [26:0] dispatched_q;
  logic [3:0] ports;
  logic has_one_port, has_too_many_ports;

  assign ports              = descriptor_q.ports;
  assign has_one_port       = ports == 4'd1 || ports == 4'd2 || ports == 4'd4 || ports == 4'd8;
  assign has_too_many_ports = (&ports[1:0] && |ports[3:2]) || (&ports[3:2] && |ports[1:0]);

  assign in_ready_o       = !holding_q;
  assign bad_o            = checked_q && !(is_sound_q && (is_setting_q || waits_ahead == '0));
  assign leaves           = |(out_valid_o & out_ready_i);
  assign out_descriptor_o = descriptor_q;

  // Settings have other fields in that place, and wait for nothing that has not happened.
  assign out_waits_o      = is_setting_q ? done_counts_o : descriptor_q.waits;

  always_ff @(posedge clk_i) begin
    is_setting_q <= descriptor_q.op == cnn_pkg::OpLayer || descriptor_q.op == cnn_pkg::OpAdd;
    engine_q     <= '0;
    case (descriptor_q.op)
      cnn_pkg::OpFeatures: begin
        engine_q[cnn_pkg::Features] <= 1'b1;
        is_sound_q <= ports != '0 && !has_too_many_ports;
      end
      cnn_pkg::OpWeights: begin
        engine_q[cnn_pkg::Weights] <= 1'b1;
        is_sound_q <= ports != '0 && !has_too_many_ports;
      end
      cnn_pkg::OpResiduals: begin
        engine_q[cnn_pkg::Residuals] <= 1'b1;
        is_sound_q <= has_one_port;
      end
      cnn_pkg::OpStore: begin
        engine_q[cnn_pkg::Store] <= 1'b1;
        is_sound_q <= ports != '0;
      end
      cnn_pkg::OpTile, cnn_pkg::OpLayer, cnn_pkg::OpAdd: begin
        engine_q[cnn_pkg::Compute] <= 1'b1;
        is_sound_q <= 1'b1;
      end
      default: is_sound_q <= 1'b0;
    endcase
  end

  always_ff @(posedge clk_i) begin
    if (in_valid_i && in_ready_o) begin
      descriptor_q <= in_descriptor_i;
      holding_q    <= 1'b1;
    end
    checked_q <= holding_q;
    if (checked_q && !bad_o) out_valid_o <= engine_q;
    if (leaves) begin
      {holding_q, checked_q, out_valid_o} <= '0;
      dispatched_q <= dispatched_q + 1'b1;
    end
    finished_o <= dispatched_q == total_i && &settled;
    if (!rst_ni) {holding_q, checked_q, out_valid_o, dispatched_q, finished_o} <= '0;
  end

  for (genvar e = 0; e < Engines; e++) begin : g_engine
    logic [CountBits-1:0] issued_q, done_q, slack;
    logic ahead_q;

    assign slack          = issued_q - out_descriptor_o[16+e*CountBits+:CountBits];  // its waits
    assign waits_ahead[e] = ahead_q;
    assign settled[e]     = issued_q == done_q;
    assign done_counts_o[e*CountBits+:CountBits] = done_q;

    always_ff @(posedge clk_i) begin
      ahead_q <= $signed(slack) < 0;
      if (out_valid_o[e] && out_ready_i[e] && !is_setting_q) issued_q <= issued_q + 1'b1;
      if (done_i[e]) done_q <= done_q + 1'b1;
      if (!rst_ni) {issued_q, done_q} <= '0;
    end
  end

`ifdef FORMAL
  logic out_steady, out_resumes;

  stream_monitor #(Engines + DescriptorBits) u_out (
    clk_i, rst_ni, out_valid_o != '0, leaves, {out_valid_o, out_descriptor_o}, out_steady,
    out_resumes
  );

  always_comb begin
    if (rst_ni) begin
      assert (out_steady && $onehot0(out_valid_o));
      if (checked_q) assert (holding_q);
      if (out_valid_o != '0) assert (checked_q && out_valid_o == engine_q && !bad_o);
      cover (out_resumes);
      cover (bad_o);
    end
  end
`endif
endmodule
