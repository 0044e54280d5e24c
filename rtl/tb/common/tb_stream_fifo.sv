module tb_stream_fifo import tb_pkg::*; (input logic clk_i, rst_ni);
  localparam int Depth = 16;

  bit in_valid_i, in_ready_o, out_valid_o, out_ready_i;
  bit [15:0] in_data_i, out_data_o;
  int held;

  stream_fifo #(.Width(16), .Depth(Depth)) u_dut (.*);

  tb_scoreboard #(.Width(16)) u_words (
    .*,
    .expects_i (in_valid_i && in_ready_o),
    .expected_i(in_data_i),
    .arrives_i (out_valid_o && out_ready_i),
    .actual_i  (out_data_o)
  );
  tb_progress u_full (.*, .made_i(!in_ready_o));

  always @(posedge clk_i) begin
    if (rst_ni) begin
      `EXPECT(in_ready_o, held <= Depth);
      if (held > 1) assert (out_valid_o);
      held += int'(in_valid_i && in_ready_o) - int'(out_valid_o && out_ready_i);
    end
    if (!in_valid_i || in_ready_o) {in_valid_i, in_data_i} <= {willing(0), 16'($urandom)};
    out_ready_i <= willing(1);
  end
endmodule
