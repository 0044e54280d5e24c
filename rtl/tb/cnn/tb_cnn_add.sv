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

  always @(posedge clk_i) begin
    if (between_spells()) {own_zero_i, add_i} <= {awkward_byte(), random_add()};

    valid_i <= 0;
    rested++;
    if (rested >= cnn_pkg::AddCycles && in_spell() && willing(0)) begin
      rested = 0;
      {valid_i, result_i} <= {1'b1, 36'(noise())};
      foreach (words_i[i]) begin
        automatic bit [7:0] own = awkward_byte(), residual = awkward_byte();
        {words_i[i], residuals[i]} <= {own, residual};
        expected[i]                <= added(own, own_zero_i, residual, add_i);
      end
    end
  end
endmodule
