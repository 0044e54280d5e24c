module tb_cnn_array import tb_pkg::*; (input logic clk_i, rst_ni);
  localparam int Pixels = 2, Lanes = cnn_pkg::Lanes, Sums = Pixels * Lanes;

  bit [7:0] feature_zero_i, weight_zero_i;
  bit valid_i, first_i, last_i, valid_o, summing;
  cnn_pkg::result_t result_i, result_o;
  bit [Sums-1:0][63:0] features_i;
  bit [Lanes-1:0][63:0] weights_i;
  bit [Sums-1:0][31:0] sums_o, sums, expected;

  cnn_array #(.Pixels(Pixels)) u_dut (.*);

  tb_scoreboard #(.Width($bits({result_o, sums_o}))) u_results (
    .*,
    .expects_i (valid_i && last_i),
    .expected_i({result_i, expected}),
    .arrives_i (valid_o),
    .actual_i  ({result_o, sums_o})
  );

  always @(posedge clk_i) begin
    automatic bit steps = rst_ni && willing(0);
    automatic bit ends = chance(30);
    automatic bit [15:0] zeros = {awkward_byte(), awkward_byte()};
    automatic bit [Sums-1:0][63:0] features;
    automatic bit [Lanes-1:0][63:0] weights;

    for (int i = 0; i < Sums; i++) features[i] = {$urandom, $urandom};
    for (int i = 0; i < Lanes; i++) weights[i] = {$urandom, $urandom};
    if (steps) begin
      if (!summing) sums = '0;
      for (int i = 0; i < Sums; i++)
        sums[i] += dot(features[i], weights[i%Lanes], zeros[15:8], zeros[7:0]);
    end

    {valid_i, first_i, last_i}      <= {steps, !summing, ends};
    {feature_zero_i, weight_zero_i} <= zeros;
    features_i                      <= features;
    weights_i                       <= weights;
    result_i                        <= 36'(noise());
    expected                        <= sums;
    if (steps) summing = !ends;
  end
endmodule
