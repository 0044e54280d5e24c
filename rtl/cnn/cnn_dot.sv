// Two pixels' dot products with the same eight weights, on eight DSPs, in six cycles.
//
// Each DSP computes (high * 2^18 + low) * weight. An operand is a byte less its zero point, so it
// is within +-255 by construction; -256 would overflow the 27 bits. Two such products fit the 18
// bits of the low field, so pairs are added before they are taken apart. A negative low field has
// borrowed one from the high field, which gets it back.
module cnn_dot #(
  localparam int Lanes    = cnn_pkg::Lanes,
  localparam int WordBits = cnn_pkg::WordBits
) (
  input  logic                clk_i,
  input  logic [         7:0] feature_zero_i,
  input  logic [         7:0] weight_zero_i,
  input  logic [WordBits-1:0] low_i,
  input  logic [WordBits-1:0] high_i,
  input  logic [WordBits-1:0] weights_i,
  output logic signed [19:0]  low_o,
  output logic signed [19:0]  high_o
);
  for (genvar l = 0; l < Lanes; l++) begin : g_lane
    logic [35:0] product;

    cnn_multiplier #(.BBits(9)) u_multiplier (
      .clk_i,
      .a_i      (27'({high_i[l*8+:8], 18'(low_i[l*8+:8])}) -
                 27'({feature_zero_i, 18'(feature_zero_i)})),
      .b_i      (9'(weights_i[l*8+:8]) - 9'(weight_zero_i)),
      .product_o(product)
    );
  end

  for (genvar i = 0; i < Lanes / 2; i++) begin : g_two
    logic [35:0] packed_q;
    logic signed [17:0] low_q, high_q;

    always_ff @(posedge clk_i) begin
      packed_q <= g_lane[2*i].product + g_lane[2*i+1].product;
      low_q    <= packed_q[17:0];
      high_q   <= packed_q[35:18] + 18'(packed_q[17]);
    end
  end

  for (genvar i = 0; i < Lanes / 4; i++) begin : g_four
    logic signed [18:0] low_q, high_q;

    always_ff @(posedge clk_i) begin
      low_q  <= g_two[2*i].low_q + g_two[2*i+1].low_q;
      high_q <= g_two[2*i].high_q + g_two[2*i+1].high_q;
    end
  end

  always_ff @(posedge clk_i) begin
    low_o  <= g_four[0].low_q + g_four[1].low_q;
    high_o <= g_four[0].high_q + g_four[1].high_q;
  end
endmodule
