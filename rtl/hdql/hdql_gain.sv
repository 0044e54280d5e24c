// The learning rule: gain = rate * (reward + discount * best - value), with each product rounded.
// The gain follows the judged value by hdql_pkg::GainLatency cycles, and stays until the next one.
// The other inputs must be steady meanwhile.
module hdql_gain #(
  localparam int ValueBits = hdql_pkg::ValueBits,
  localparam int GainBits  = hdql_pkg::GainBits
) (
  input  logic                        clk_i,
  input  logic                        rst_ni,
  input  logic        [         16:0] discount_i,
  input  logic        [         16:0] rate_i,
  input  logic signed [         31:0] reward_i,
  input  logic                        terminated_i,
  input  logic signed [ValueBits-1:0] best_i,

  input  logic                        value_valid_i,
  input  logic signed [ValueBits-1:0] value_i,
  output logic        [ GainBits-1:0] gain_o
);
  localparam int Fraction = 16;  // of the discount and the rate
  localparam int ProductBits = ValueBits + 18;
  localparam int ScaledBits = ProductBits - Fraction;
  localparam int ErrorBits = 33;

  logic signed [ValueBits-1:0] value_q, best_q, error_q;
  logic signed [ProductBits-1:0] future_q, change_q;
  logic signed [ErrorBits-1:0] surplus_q, wide_error_q;
  logic signed [ScaledBits-1:0] future, change, rounded_q;
  logic [ValueBits-1:0] error;
  logic [GainBits-1:0] gain;
  logic [hdql_pkg::GainLatency-2:0] due_q;
  logic unused;

  assign future = future_q[ProductBits-1:Fraction];
  assign change = change_q[ProductBits-1:Fraction];
  assign unused = ^{future_q[Fraction-2:0], change_q[Fraction-2:0]};

  hdql_saturate #(.From(ErrorBits), .To(ValueBits)) u_error (
    .value_i(wide_error_q),
    .value_o(error)
  );

  hdql_saturate #(.From(ScaledBits), .To(GainBits)) u_gain (.value_i(rounded_q), .value_o(gain));

  // A product is rounded by adding the highest of the bits that are dropped.
  always_ff @(posedge clk_i) begin
    if (value_valid_i) value_q <= value_i;
    best_q       <= terminated_i ? '0 : best_i;
    future_q     <= best_q * $signed({1'b0, discount_i});
    surplus_q    <= ErrorBits'(reward_i) - ErrorBits'(value_q);
    wide_error_q <= surplus_q + ErrorBits'(future) + ErrorBits'(future_q[Fraction-1]);
    error_q      <= error;
    change_q     <= error_q * $signed({1'b0, rate_i});
    rounded_q    <= change + ScaledBits'(change_q[Fraction-1]);
    if (due_q[hdql_pkg::GainLatency-2]) gain_o <= gain;
    due_q <= rst_ni ? {due_q[hdql_pkg::GainLatency-3:0], value_valid_i} : '0;
  end
endmodule
