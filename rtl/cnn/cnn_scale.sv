// (a + b) times a multiplier, exactly as infer_scale() gives it, in cnn_pkg::ScaleLatency cycles.
// It rounds twice: the product to 31 fewer bits with ties upwards, then the right shift with ties
// away from zero.
//
// The product is 32 by 31 bits. Two DSPs take the value's top 27 bits, and the fabric its bottom
// five, so no value needs to be saturated and no layer refused for its range.
module cnn_scale (
  input  logic                 clk_i,
  input  logic [31:0]          a_i,
  input  logic [31:0]          b_i,
  input  cnn_pkg::multiplier_t multiplier_i,
  output logic [31:0]          value_o
);
  logic [5:0] exponent;
  logic unused;

  assign exponent = multiplier_i.exponent;
  assign unused   = ^{multiplier_i.spare_exponent, multiplier_i.spare_mantissa};

  // Cycles 1 and 2: the sum and the left shift, which both wrap.
  logic [31:0] sum_q, value_q;
  logic [4:0] left_q, right;
  logic [30:0] mantissa;

  always_ff @(posedge clk_i) begin
    sum_q   <= a_i + b_i;
    left_q  <= exponent[5] ? '0 : exponent[4:0];
    value_q <= sum_q << left_q;
  end

  delay_line #(.Width(31), .Cycles(2)) u_mantissa (
    .clk_i,
    .data_i(multiplier_i.mantissa),
    .data_o(mantissa)
  );

  delay_line #(.Width(5), .Cycles(6)) u_right (
    .clk_i,
    .data_i(exponent[5] ? 5'(-exponent[4:0]) : 5'b0),
    .data_o(right)
  );

  // Cycles 3 and 4: the partial products.
  logic signed [44:0] by_low;
  logic signed [41:0] by_high;
  logic [32:0] bits_01_q, bits_23_q;
  logic [31:0] bit_4_q;
  logic [34:0] bits_0123_q;
  logic [30:0] early_bit_4_q;

  cnn_multiplier #(.BBits(18)) u_low (
    .clk_i,
    .a_i      (value_q[31:5]),
    .b_i      ({1'b0, mantissa[16:0]}),
    .product_o(by_low)
  );

  cnn_multiplier #(.BBits(15)) u_high (
    .clk_i,
    .a_i      (value_q[31:5]),
    .b_i      ({1'b0, mantissa[30:17]}),
    .product_o(by_high)
  );

  always_ff @(posedge clk_i) begin
    bits_01_q     <= (value_q[0] ? 33'(mantissa) : '0) + (value_q[1] ? 33'({mantissa, 1'b0}) : '0);
    bits_23_q     <= (value_q[2] ? 33'(mantissa) : '0) + (value_q[3] ? 33'({mantissa, 1'b0}) : '0);
    early_bit_4_q <= value_q[4] ? mantissa : '0;

    // Half of the first rounding's unit, 2^30, joins bit 4's product, which counts sixteens.
    bits_0123_q   <= 35'(bits_01_q) + {bits_23_q, 2'b0};
    bit_4_q       <= 32'(early_bit_4_q) + (32'd1 << 26);
  end

  // Cycles 5 to 7 add them up. Bits below those that a later sum needs are dropped on the way.
  logic [32:0] bottom_q;  // in sixteens
  logic signed [44:0] by_low_q;
  logic signed [41:0] late_by_high;
  logic [44:0] lower_q;  // in units of 2^5
  logic [41:0] whole_q;  // in units of 2^22
  logic [31:0] product;
  logic unused_bits;

  assign product     = whole_q[40:9];
  assign unused_bits = ^{bits_0123_q[3:0], bottom_q[0], lower_q[16:0], whole_q[41], whole_q[8:0]};

  always_ff @(posedge clk_i) begin
    bottom_q <= 33'(bits_0123_q[34:4]) + 33'(bit_4_q);
    by_low_q <= by_low;
    lower_q  <= by_low_q + 45'(bottom_q[32:1]);
    whole_q  <= late_by_high + {{14{lower_q[44]}}, lower_q[44:17]};
  end

  delay_line #(.Width(42), .Cycles(2)) u_by_high (.clk_i, .data_i(by_high), .data_o(late_by_high));

  // Cycles 8 and 9: the second rounding. Below zero, half a unit is one short, to round ties down.
  logic [31:0] below_unit_q;  // 2^right - 1
  logic [31:0] nudge;
  logic [4:0] right_q, late_right_q;
  logic signed [32:0] nudged_q;

  assign nudge = product[31] ? below_unit_q >> 1 : below_unit_q ^ (below_unit_q >> 1);

  always_ff @(posedge clk_i) begin
    below_unit_q <= ~(32'hffffffff << right);
    right_q      <= right;

    nudged_q     <= {product[31], product} + 33'(nudge);
    late_right_q <= right_q;

    value_o      <= 32'(nudged_q >>> late_right_q);
  end
endmodule
