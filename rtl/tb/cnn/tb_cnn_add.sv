module tb_cnn_add import tb_pkg::*; (input logic clk_i, rst_ni);
  localparam int Pixels = 4, Bytes = Pixels * cnn_pkg::Lanes;

  cnn_pkg::add_t add_i;
  bit [7:0] own_zero_i;
  bit valid_i, valid_o;
  cnn_pkg::result_t result_i, result_o;
  bit [Bytes-1:0][7:0] words_i, residuals, residuals_i, words_o, expected;
  int rested;

  cnn_add #(.Pixels(Pixels)) u_dut (.*);

  delay_line #(.Width(Bytes * 8), .Cycles(cnn_pkg::InputRamLatency)) u_ram (
    .clk_i,
    .data_i(valid_i ? residuals : '0),
    .data_o(residuals_i)
  );

  tb_scoreboard #(.Width($bits({result_o, words_o}))) u_results (
    .*,
    .expects_i (valid_i),
    .expected_i({result_i, expected}),
    .arrives_i (valid_o),
    .actual_i  ({result_o, words_o})
  );

  function automatic bit [7:0] add(bit [7:0] own, residual);
    int sum = scale((int'(own) - int'(own_zero_i)) << 20, add_i.own_multiplier) +
        scale((int'(residual) - int'(add_i.residual_zero)) << 20, add_i.residual_multiplier);
    return clamp(scale(sum, add_i.sum_multiplier), add_i.limits);
  endfunction

  always @(posedge clk_i) begin
    if (between_spells()) begin
      {own_zero_i, add_i.residual_zero} <= {awkward_byte(), awkward_byte()};
      add_i.own_multiplier              <= random_multiplier(-3, 0);
      add_i.residual_multiplier         <= random_multiplier(-3, 0);
      add_i.sum_multiplier              <= random_multiplier(-20, -17);
      add_i.limits                      <= random_limits();
    end

    valid_i <= 0;
    rested++;
    if (rested >= cnn_pkg::AddCycles && in_spell() && willing(0)) begin
      rested = 0;
      {valid_i, result_i} <= {1'b1, 36'(noise())};
      foreach (words_i[i]) begin
        automatic bit [7:0] own = awkward_byte(), residual = awkward_byte();
        {words_i[i], residuals[i], expected[i]} <= {own, residual, add(own, residual)};
      end
    end
  end
endmodule
