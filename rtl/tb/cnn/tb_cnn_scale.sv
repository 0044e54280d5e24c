// Against infer_scale(), over every exponent.
module tb_cnn_scale import tb_pkg::*; (input logic clk_i, rst_ni);
  localparam int Copies = 4;

  for (genvar i = 0; i < Copies; i++) begin : g_copy
    bit [31:0] a_i, b_i, value_o;
    cnn_pkg::multiplier_t multiplier_i;

    cnn_scale u_dut (.*);

    tb_pipeline #(32, cnn_pkg::ScaleLatency) u_values (
      .*,
      .expects_i (1'b1),
      .expected_i(scale(a_i + b_i, multiplier_i)),
      .actual_i  (value_o)
    );

    always @(posedge clk_i) begin
      a_i          <= awkward_int();
      b_i          <= i % 2 == 0 ? 0 : awkward_int();
      multiplier_i <= i < 2 ? random_multiplier(-31, 31) : random_multiplier(-8, 0);
    end
  end
endmodule
