module tb_cnn_clamp import tb_pkg::*; (input logic clk_i, rst_ni);
  cnn_pkg::limits_t limits_i;
  bit [31:0] value_i;
  bit [7:0] byte_o;

  cnn_clamp u_dut (.*);

  tb_pipeline #(8, cnn_pkg::ClampLatency) u_bytes (
    .*,
    .expects_i (in_spell()),
    .expected_i(clamp(value_i, limits_i)),
    .actual_i  (byte_o)
  );

  always @(posedge clk_i) begin
    if (between_spells()) limits_i <= random_limits();
    value_i <= chance(50) ? below(600) - 300 : awkward_int();
  end
endmodule
