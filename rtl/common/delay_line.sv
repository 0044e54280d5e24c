// Repeats its input Cycles later. It has no reset, so that it fits shift-register LUTs. Their
// outputs are five times slower than a flip-flop's, so the last stage is kept out of them.
module delay_line #(
  parameter int Width  = 8,
  parameter int Cycles = 2   // at least 2
) (
  input  logic             clk_i,
  input  logic [Width-1:0] data_i,
  output logic [Width-1:0] data_o
);
  for (genvar i = 0; i < Cycles - 1; i++) begin : g_stage
    logic [Width-1:0] data_q;
    if (i == 0) begin : g_first
      always_ff @(posedge clk_i) data_q <= data_i;
    end else begin : g_later
      always_ff @(posedge clk_i) data_q <= g_stage[i-1].data_q;
    end
  end

  (* keep *) always_ff @(posedge clk_i) data_o <= g_stage[Cycles-2].data_q;
endmodule
