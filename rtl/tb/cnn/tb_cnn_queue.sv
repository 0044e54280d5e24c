// The counts begin just before they wrap.
module tb_cnn_queue import tb_pkg::*; (input logic clk_i, rst_ni);
  localparam int Engines = cnn_pkg::Engines;

  bit [Engines-1:0][15:0] done_counts_i = {Engines{-16'd200}}, in_waits_i;
  bit [Engines-1:0] awaited_o;
  bit in_valid_i, in_ready_o, out_valid_o, out_ready_i;
  bit [15:0][15:0] in_descriptor_i, out_descriptor_o;

  cnn_queue #(.Depth(4)) u_dut (.*);

  tb_scoreboard #(.Width(256)) u_commands (
    .*,
    .expects_i (in_valid_i && in_ready_o),
    .expected_i(in_descriptor_i),
    .arrives_i (out_valid_o && out_ready_i),
    .actual_i  (out_descriptor_o)
  );
  tb_progress u_held (.*, .made_i(awaited_o != 0));

  // Each descriptor carries a copy of its waits.
  assign in_waits_i = in_descriptor_i[Engines-1:0];

  always @(posedge clk_i) begin
    foreach (done_counts_i[e]) begin
      if (rst_ni && out_valid_o) assert (shortint'(done_counts_i[e] - out_descriptor_o[e]) >= 0);
      if (chance(10)) done_counts_i[e] <= done_counts_i[e] + 1'b1;
    end
    if (!in_valid_i || in_ready_o) begin
      {in_valid_i, in_descriptor_i} <= {willing(0), noise(), noise()};
      foreach (done_counts_i[e]) in_descriptor_i[e] <= done_counts_i[e] + 16'(below(12) - 6);
    end
    out_ready_i <= willing(1);
  end
endmodule
