module tb_stream_stage import tb_pkg::*; (input logic clk_i, rst_ni);
  bit in_valid_i, in_ready_o, out_valid_o, out_ready_i;
  bit [15:0] in_data_i, out_data_o;

  stream_stage #(.Width(16)) u_dut (.*);

  tb_scoreboard #(.Width(16)) u_words (
    .*,
    .expects_i (in_valid_i && in_ready_o),
    .expected_i(in_data_i),
    .arrives_i (out_valid_o && out_ready_i),
    .actual_i  (out_data_o)
  );

  always @(posedge clk_i) begin
    if (out_ready_i) assert (in_ready_o);
    if (!in_valid_i || in_ready_o) {in_valid_i, in_data_i} <= {willing(0), 16'($urandom)};
    out_ready_i <= willing(1);
  end
endmodule
