// Carries a valid bit and its tag beside a pipeline that never stalls. Reset empties it.
module valid_line #(
  parameter int Width  = 8,
  parameter int Cycles = 2   // at least 2
) (
  input  logic             clk_i,
  input  logic             rst_ni,
  input  logic             valid_i,
  input  logic [Width-1:0] tag_i,
  output logic             valid_o,
  output logic [Width-1:0] tag_o
);
  logic [Cycles-1:0] valid_q;

  assign valid_o = valid_q[Cycles-1];

  always_ff @(posedge clk_i) begin
    if (!rst_ni) valid_q <= '0;
    else valid_q <= {valid_q[Cycles-2:0], valid_i};
  end

  delay_line #(.Width(Width), .Cycles(Cycles)) u_tag (.clk_i, .data_i(tag_i), .data_o(tag_o));
endmodule
