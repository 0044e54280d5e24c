module tb_cnn_multiplier import tb_pkg::*; (input logic clk_i, rst_ni);
  bit signed [26:0] a_i;
  bit signed [17:0] b_i;
  bit signed [44:0] product_o;

  cnn_multiplier u_dut (.*);

  tb_pipeline #(45, 2) u_products (
    .*,
    .expects_i (1'b1),
    .expected_i(45'(longint'(a_i) * longint'(b_i))),
    .actual_i  (product_o)
  );

  always @(posedge clk_i) {a_i, b_i} <= {27'(awkward_int()), 18'(awkward_int())};
endmodule
