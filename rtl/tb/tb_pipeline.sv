// What is expected must arrive exactly Cycles later.
module tb_pipeline #(
  parameter int Width  = 8,
  parameter int Cycles = 1
) (
  input logic             clk_i,
  input logic             rst_ni,
  input logic             expects_i,
  input logic [Width-1:0] expected_i,
  input logic [Width-1:0] actual_i
);
  bit [Cycles-1:0] expects_q;

  always @(posedge clk_i) expects_q <= Cycles'({expects_q, rst_ni && expects_i});

  tb_scoreboard #(.Width(Width)) u_scoreboard (.*, .arrives_i(expects_q[Cycles-1]));
endmodule
