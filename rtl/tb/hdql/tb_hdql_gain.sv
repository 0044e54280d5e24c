// Each gain is checked when it is due, and again as the next is about to replace it.
module tb_hdql_gain import tb_pkg::*, tb_hdql_pkg::*; (input logic clk_i, rst_ni);
  localparam int ValueBits = hdql_pkg::ValueBits;
  localparam int GainBits = hdql_pkg::GainBits;
  localparam int Period = hdql_pkg::GainLatency + 2;

  bit [16:0] discount_i, rate_i;
  int reward_i;
  bit terminated_i, value_valid_i;
  bit signed [ValueBits-1:0] best_i, value_i;
  bit [GainBits-1:0] gain_o, expected;

  hdql_gain u_dut (.*);

  tb_pipeline #(GainBits, hdql_pkg::GainLatency) u_due (
    .*,
    .expects_i (value_valid_i),
    .expected_i(expected),
    .actual_i  (gain_o)
  );

  tb_pipeline #(GainBits, hdql_pkg::GainLatency + Period - 1) u_held (
    .*,
    .expects_i (value_valid_i),
    .expected_i(expected),
    .actual_i  (gain_o)
  );

  always_comb begin
    longint future, error;
    future   = terminated_i ? 64'sd0 : rounded(best_i * longint'(discount_i), 16);
    error    = saturate(longint'(reward_i) + future - longint'(value_i), ValueBits);
    expected = GainBits'(saturate(rounded(error * longint'(rate_i), 16), GainBits));
  end

  always @(posedge clk_i) begin
    value_valid_i <= cycle % Period == 0;
    value_i       <= ValueBits'(awkward(ValueBits));
    if (cycle % Period == 0) begin
      {discount_i, rate_i} <= {17'(awkward_int()), 17'(awkward_int())};
      reward_i             <= awkward_int();
      terminated_i         <= chance(20);
      best_i               <= ValueBits'(awkward(ValueBits));
    end
  end
endmodule
