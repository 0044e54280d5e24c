// Against infer_scale(), with each channel's own bias and multiplier.
module tb_cnn_requantize import tb_pkg::*; (input logic clk_i, rst_ni);
  localparam int Pixels = 2, Lanes = cnn_pkg::Lanes, Rows = 8;

  cnn_pkg::limits_t limits_i;
  bit valid_i, read_valid_o, valid_o;
  cnn_pkg::result_t result_i, result_o;
  bit [Pixels*Lanes-1:0][31:0] sums_i;
  bit [Pixels*Lanes-1:0][7:0] words_o, expected;
  bit [15:0] read_row_o;
  bit [511:0] read_data_i;
  bit [3:0][127:0] rows[Rows];

  cnn_requantize #(.Pixels(Pixels)) u_dut (.*);

  delay_line #(.Width(512), .Cycles(cnn_pkg::InputRamLatency)) u_ram (
    .clk_i,
    .data_i(read_valid_o ? rows[read_row_o%Rows] : '0),
    .data_o(read_data_i)
  );

  tb_scoreboard #(.Width($bits({result_o, words_o}))) u_results (
    .*,
    .expects_i (valid_i),
    .expected_i({result_i, expected}),
    .arrives_i (valid_o),
    .actual_i  ({result_o, words_o})
  );

  always @(posedge clk_i) begin
    automatic int row = below(Rows - 1);

    if (between_spells()) begin
      limits_i <= random_limits();
      foreach (rows[r, c]) rows[r][c] = 128'({random_multiplier(-12, 1), below(2000) - 1000});
    end
    valid_i  <= in_spell() && !valid_i && willing(0);
    result_i <= {20'($urandom), 16'(row)};
    foreach (sums_i[i]) begin
      automatic int sum = awkward_int() >>> below(24);
      automatic bit [127:0] parameters = rows[row+i%Lanes/4][i%4];

      sums_i[i]   <= sum;
      expected[i] <= clamp(scale(sum + parameters[31:0], parameters[71:32]), limits_i);
    end
  end
endmodule
