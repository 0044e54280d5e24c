// Fails a bench that stops getting anywhere, and says at the end how far it got.
module tb_progress #(
  parameter int Patience = 15000
) (
  input logic clk_i,
  input logic rst_ni,
  input logic made_i
);
  int total, waited;

  always @(posedge clk_i) begin
    if (rst_ni) begin
      total  <= total + int'(made_i);
      waited <= made_i ? 0 : waited + 1;
      assert (waited < Patience) else $fatal(1, "cycle %0d: no progress", tb_pkg::cycle);
    end
  end

  final $display("%8d %m", total);
endmodule
