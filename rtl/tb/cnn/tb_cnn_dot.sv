// Two products share each DSP, so the extremes matter most. First every lane takes each mixture of
// 0, 1, 254 and 255 for its three operands and two zero points; then the lanes differ.
module tb_cnn_dot import tb_pkg::*; (input logic clk_i, rst_ni);
  bit [7:0] feature_zero_i, weight_zero_i;
  bit [7:0][7:0] low_i, high_i, weights_i;
  bit signed [19:0] low_o, high_o;

  cnn_dot u_dut (.*);

  tb_pipeline #(40, cnn_pkg::DotLatency) u_sums (
    .*,
    .expects_i (1'b1),
    .expected_i({20'(dot(low_i, weights_i, feature_zero_i, weight_zero_i)),
                 20'(dot(high_i, weights_i, feature_zero_i, weight_zero_i))}),
    .actual_i  ({low_o, high_o})
  );

  function automatic bit [7:0] operand(int which);
    return cycle < 2 * 4 ** 5 ? 8'((cycle >> 2 * which) % 4 - 2) : awkward_byte();
  endfunction

  always @(posedge clk_i) begin
    {feature_zero_i, weight_zero_i} <= {operand(0), operand(1)};
    for (int l = 0; l < cnn_pkg::Lanes; l++)
      {low_i[l], high_i[l], weights_i[l]} <= {operand(2), operand(3), operand(4)};
  end
endmodule
