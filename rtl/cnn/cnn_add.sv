// Adds a residual to a result that is already bytes, as TensorFlow Lite's ADD does: both are
// rescaled, and then their sum. The bytes shift through a few lanes, so results must come
// cnn_pkg::AddCycles apart, or more.
module cnn_add #(
  parameter  int Pixels = 4,
  localparam int Bits   = Pixels * cnn_pkg::WordBits
) (
  input  logic             clk_i,
  input  logic             rst_ni,
  input  cnn_pkg::add_t    add_i,
  input  logic [     7:0]  own_zero_i,

  input  logic             valid_i,
  input  cnn_pkg::result_t result_i,
  input  logic [Bits-1:0]  words_i,
  input  logic [Bits-1:0]  residuals_i,  // cnn_pkg::InputRamLatency cycles after valid_i

  output logic             valid_o,
  output cnn_pkg::result_t result_o,
  output logic [Bits-1:0]  words_o
);
  localparam int StepBits = Bits / cnn_pkg::AddCycles;
  localparam int Shift = 20;
  localparam int Latency =
      1 + 2 * cnn_pkg::ScaleLatency + cnn_pkg::ClampLatency + cnn_pkg::AddCycles;

  logic arrives, unused;
  cnn_pkg::result_t result;
  logic [Bits-1:0] words_q, own_q, residuals_q;
  logic [StepBits-1:0] sums;
  logic [31:0] own_bias_q, residual_bias_q;

  assign unused = ^{add_i.spare, add_i.op};

  valid_line #(.Width(cnn_pkg::ResultBits), .Cycles(cnn_pkg::InputRamLatency)) u_arrival (
    .clk_i,
    .rst_ni,
    .valid_i,
    .tag_i  (result_i),
    .valid_o(arrives),
    .tag_o  (result)
  );

  valid_line #(.Width(cnn_pkg::ResultBits), .Cycles(Latency)) u_result (
    .clk_i,
    .rst_ni,
    .valid_i(arrives),
    .tag_i  (result),
    .valid_o,
    .tag_o  (result_o)
  );

  always_ff @(posedge clk_i) begin
    own_bias_q      <= -(32'(own_zero_i) << Shift);
    residual_bias_q <= -(32'(add_i.residual_zero) << Shift);

    if (valid_i) words_q <= words_i;
    own_q       <= arrives ? words_q : own_q >> StepBits;
    residuals_q <= arrives ? residuals_i : residuals_q >> StepBits;
    words_o     <= {sums, words_o[Bits-1:StepBits]};
  end

  for (genvar l = 0; l < StepBits / 8; l++) begin : g_lane
    logic [31:0] own, residual, sum;

    cnn_scale u_own (
      .clk_i,
      .a_i         (32'(own_q[l*8+:8]) << Shift),
      .b_i         (own_bias_q),
      .multiplier_i(add_i.own_multiplier),
      .value_o     (own)
    );

    cnn_scale u_residual (
      .clk_i,
      .a_i         (32'(residuals_q[l*8+:8]) << Shift),
      .b_i         (residual_bias_q),
      .multiplier_i(add_i.residual_multiplier),
      .value_o     (residual)
    );

    cnn_scale u_sum (
      .clk_i,
      .a_i         (own),
      .b_i         (residual),
      .multiplier_i(add_i.sum_multiplier),
      .value_o     (sum)
    );

    cnn_clamp u_clamp (.clk_i, .limits_i(add_i.limits), .value_i(sum), .byte_o(sums[l*8+:8]));
  end
endmodule
