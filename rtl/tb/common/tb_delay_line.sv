module tb_delay_line (input logic clk_i, rst_ni);
  bit [31:0] data_i;

  always @(posedge clk_i) data_i <= $urandom;

  for (genvar cycles = 2; cycles <= 5; cycles += 3) begin : g_length
    bit [31:0] data_o;

    delay_line #(.Width(32), .Cycles(cycles)) u_dut (.*);
    tb_pipeline #(32, cycles) u_out (.*, .expects_i(1'b1), .expected_i(data_i), .actual_i(data_o));
  end
endmodule
