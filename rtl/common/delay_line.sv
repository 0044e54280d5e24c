// Repeats its input Cycles later. It has no reset, so that it fits a shift-register LUT.
module delay_line #(
  parameter int Width  = 8,
  parameter int Cycles = 2   // at least 1
) (
  input  logic             clk_i,
  input  logic [Width-1:0] data_i,
  output logic [Width-1:0] data_o
);
  for (genvar i = 0; i < Cycles; i++) begin : g_stage
    logic [Width-1:0] data_q;
    if (i == 0) begin : g_first
      always_ff @(posedge clk_i) data_q <= data_i;
    end else begin : g_later
      always_ff @(posedge clk_i) data_q <= g_stage[i-1].data_q;
    end
  end

  assign data_o = g_stage[Cycles-1].data_q;
endmodule
