// One DSP48E2: a signed product of 27 by 18 bits at most, with a register on either side. Every
// multiplication in the core is one of these, so a primitive can replace it.
module cnn_multiplier #(
  parameter int BBits = 18
) (
  input  logic                     clk_i,
  input  logic signed [      26:0] a_i,
  input  logic signed [ BBits-1:0] b_i,
  output logic signed [BBits+26:0] product_o  // two cycles later
);
  logic signed [     26:0] a_q;
  logic signed [BBits-1:0] b_q;

  always_ff @(posedge clk_i) begin
    a_q       <= a_i;
    b_q       <= b_i;
    product_o <= a_q * b_q;
  end
endmodule
