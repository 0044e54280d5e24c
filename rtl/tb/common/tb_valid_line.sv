module tb_valid_line import tb_pkg::*; (input logic clk_i, rst_ni);
  localparam int Cycles = 5;

  bit valid_i, valid_o;
  bit [30:0] tag_i, tag_o;

  valid_line #(.Width(31), .Cycles(Cycles)) u_dut (.*);

  tb_pipeline #(32, Cycles) u_tags (
    .*,
    .expects_i (1'b1),
    .expected_i({valid_i, tag_i}),
    .actual_i  ({valid_o, tag_o})
  );

  always @(posedge clk_i) begin
    if (rst_ni && cycle < Cycles) assert (!valid_o);
    {valid_i, tag_i} <= {willing(0), 31'($urandom)};
  end
endmodule
