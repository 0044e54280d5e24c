module tb_cnn_loop import tb_pkg::*; (input logic clk_i, rst_ni);
  bit start_i = 1, advance_i, last_o;
  bit [15:0] last_index_i, index;
  bit [1:0][15:0] origins_i, strides_i, sums_o;

  cnn_loop #(.Sums(2)) u_dut (.*);
  tb_progress u_rounds (.*, .made_i(advance_i && last_o));

  always @(posedge clk_i) begin
    if (!start_i) begin
      `EXPECT(last_o, index == last_index_i);
      foreach (sums_o[s]) `EXPECT(sums_o[s], origins_i[s] + index * strides_i[s]);
    end
    if (advance_i) index <= index == last_index_i ? '0 : index + 1'b1;
    if (start_i) index <= '0;

    {start_i, advance_i} <= {between_spells(), willing(0)};
    if (between_spells()) {last_index_i, origins_i, strides_i} <= {16'(below(9)), 64'(noise())};
  end
endmodule
