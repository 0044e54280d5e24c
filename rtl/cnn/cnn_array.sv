// Pixels x 8 output channels x 8 lanes of multiply-accumulate, on half as many DSPs. Neighbouring
// pixels share a DSP, because they meet the same weights in every kind of convolution.
// A result's sums are valid for one cycle, and wrap at 32 bits.
module cnn_array #(
  parameter  int Pixels   = 4,
  localparam int Lanes    = cnn_pkg::Lanes,
  localparam int WordBits = cnn_pkg::WordBits
) (
  input  logic                             clk_i,
  input  logic                             rst_ni,
  input  logic [                      7:0] feature_zero_i,
  input  logic [                      7:0] weight_zero_i,

  input  logic                             valid_i,
  input  logic                             first_i,
  input  logic                             last_i,
  input  cnn_pkg::result_t                 result_i,
  input  logic [Pixels*Lanes*WordBits-1:0] features_i,  // [pixel][output channel][lane]
  input  logic [       Lanes*WordBits-1:0] weights_i,   // [output channel][lane]

  output logic                             valid_o,
  output cnn_pkg::result_t                 result_o,
  output logic [      Pixels*Lanes*32-1:0] sums_o       // [pixel][output channel]
);
  logic valid, first, last;
  cnn_pkg::result_t result;

  valid_line #(.Width(cnn_pkg::ResultBits + 2), .Cycles(cnn_pkg::DotLatency)) u_step (
    .clk_i,
    .rst_ni,
    .valid_i,
    .tag_i  ({first_i, last_i, result_i}),
    .valid_o(valid),
    .tag_o  ({first, last, result})
  );

  always_ff @(posedge clk_i) begin
    valid_o  <= rst_ni && valid && last;
    result_o <= result;
  end

  for (genvar p = 0; p < Pixels; p += 2) begin : g_pair
    for (genvar c = 0; c < Lanes; c++) begin : g_channel
      localparam int Low = p * Lanes + c;
      localparam int High = Low + Lanes;

      logic signed [19:0] low, high;
      logic [31:0] low_sum_q, high_sum_q;

      assign sums_o[Low*32+:32]  = low_sum_q;
      assign sums_o[High*32+:32] = high_sum_q;

      cnn_dot u_dot (
        .clk_i,
        .feature_zero_i,
        .weight_zero_i,
        .low_i    (features_i[Low*WordBits+:WordBits]),
        .high_i   (features_i[High*WordBits+:WordBits]),
        .weights_i(weights_i[c*WordBits+:WordBits]),
        .low_o    (low),
        .high_o   (high)
      );

      always_ff @(posedge clk_i) begin
        if (valid) begin
          low_sum_q  <= (first ? '0 : low_sum_q) + {{12{low[19]}}, low};
          high_sum_q <= (first ? '0 : high_sum_q) + {{12{high[19]}}, high};
        end
      end
    end
  end
endmodule
