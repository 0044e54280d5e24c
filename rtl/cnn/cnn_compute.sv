// The engine that computes tiles, from the three input RAMs to the output RAM:
//
//   sequencer -> RAMs -> route -> array -> requantize -> add, if the layer has a residual
//
// The pipeline never stalls. A tile drains before the next descriptor is taken, so every setting
// is steady while it is in use.
module cnn_compute #(
  parameter  int Pixels   = 4,
  localparam int Window   = 2 * Pixels,
  localparam int WordBits = cnn_pkg::WordBits,
  localparam int RowBits  = cnn_pkg::RowBits
) (
  input  logic                               clk_i,
  input  logic                               rst_ni,

  input  logic                               command_valid_i,
  output logic                               command_ready_o,
  input  logic [cnn_pkg::DescriptorBits-1:0] command_i,
  output logic                               done_o,

  output logic                               feature_bank_o,
  output logic [                        1:0] feature_valid_o,
  output logic [                       31:0] feature_addresses_o,
  input  logic [      2*Window*WordBits-1:0] feature_data_i,

  output logic                               weight_bank_o,
  output logic [                        1:0] weight_valid_o,      // weights, then parameters
  output logic [                       31:0] weight_addresses_o,
  input  logic [              2*RowBits-1:0] weight_data_i,

  output logic                               residual_bank_o,
  output logic                               residual_valid_o,
  output logic [                       15:0] residual_address_o,
  input  logic [        Pixels*WordBits-1:0] residual_data_i,

  output logic                               output_bank_o,
  output logic                               output_valid_o,
  output logic [                       15:0] output_address_o,
  output logic [                        2:0] output_last_o,
  output logic [        Pixels*WordBits-1:0] output_data_o
);
  localparam int Lanes = cnn_pkg::Lanes;
  localparam int RowShift = $clog2(RowBits / WordBits);

  cnn_pkg::layer_t layer_q;
  cnn_pkg::add_t add_q;
  cnn_pkg::tile_t tile_q;
  logic busy_q, takes;
  logic [1:0] starting_q;

  assign command_ready_o = !busy_q;
  assign takes           = command_valid_i && command_ready_o;
  assign feature_bank_o  = tile_q.feature_bank;
  assign weight_bank_o   = tile_q.weight_bank;
  assign residual_bank_o = tile_q.residual_bank;
  assign output_bank_o   = tile_q.output_bank;

  always_ff @(posedge clk_i) begin
    starting_q <= starting_q << 1;
    if (takes && command_i[7:0] == cnn_pkg::OpLayer) layer_q <= command_i;
    if (takes && command_i[7:0] == cnn_pkg::OpAdd) add_q <= command_i;
    if (takes && command_i[7:0] == cnn_pkg::OpTile) begin
      tile_q        <= command_i;
      busy_q        <= 1'b1;
      starting_q[0] <= 1'b1;
    end
    if (done_o) busy_q <= 1'b0;
    if (!rst_ni) {busy_q, starting_q} <= '0;
  end

  logic step_valid, step_first, step_last, routed_valid, routed_first, routed_last;
  cnn_pkg::result_t step_result, routed_result;
  logic [2*Window-1:0] step_inside, read_inside;
  logic [15:0] weight_row, parameter_row;
  logic [Pixels*Lanes*WordBits-1:0] features;
  logic [RowBits-1:0] weights;

  assign feature_valid_o    = {step_valid && layer_q.depthwise, step_valid};
  assign weight_valid_o[0]  = step_valid;
  assign weight_addresses_o = {parameter_row << RowShift, weight_row << RowShift};

  cnn_sequencer #(.Pixels(Pixels)) u_sequencer (
    .clk_i,
    .rst_ni,
    .start_i     (starting_q[1]),
    .layer_i     (layer_q),
    .tile_i      (tile_q),
    .valid_o     (step_valid),
    .first_o     (step_first),
    .last_o      (step_last),
    .addresses_o (feature_addresses_o),
    .inside_o    (step_inside),
    .weight_row_o(weight_row),
    .result_o    (step_result)
  );

  delay_line #(.Width(2 * Window), .Cycles(cnn_pkg::InputRamLatency)) u_inside (
    .clk_i,
    .data_i(step_inside),
    .data_o(read_inside)
  );

  cnn_route #(.Pixels(Pixels)) u_route (
    .clk_i,
    .depthwise_i(layer_q.depthwise),
    .skips_i    (layer_q.skips),
    .zero_i     (layer_q.input_zero),
    .windows_i  (feature_data_i),
    .inside_i   (read_inside),
    .features_o (features)
  );

  delay_line #(.Width(RowBits), .Cycles(cnn_pkg::RouteLatency)) u_weights (
    .clk_i,
    .data_i(weight_data_i[0+:RowBits]),
    .data_o(weights)
  );

  valid_line #(
    .Width (cnn_pkg::ResultBits + 2),
    .Cycles(cnn_pkg::InputRamLatency + cnn_pkg::RouteLatency)
  ) u_step (
    .clk_i,
    .rst_ni,
    .valid_i(step_valid),
    .tag_i  ({step_first, step_last, step_result}),
    .valid_o(routed_valid),
    .tag_o  ({routed_first, routed_last, routed_result})
  );

  logic summed_valid, scaled_valid, added_valid;
  cnn_pkg::result_t summed_result, scaled_result, added_result, result_q;
  logic [Pixels*Lanes*32-1:0] sums;
  logic [Pixels*WordBits-1:0] scaled_words, added_words;

  cnn_array #(.Pixels(Pixels)) u_array (
    .clk_i,
    .rst_ni,
    .feature_zero_i(layer_q.input_zero),
    .weight_zero_i (layer_q.weight_zero),
    .valid_i       (routed_valid),
    .first_i       (routed_first),
    .last_i        (routed_last),
    .result_i      (routed_result),
    .features_i    (features),
    .weights_i     (weights),
    .valid_o       (summed_valid),
    .result_o      (summed_result),
    .sums_o        (sums)
  );

  cnn_requantize #(.Pixels(Pixels)) u_requantize (
    .clk_i,
    .rst_ni,
    .limits_i    (layer_q.limits),
    .valid_i     (summed_valid),
    .result_i    (summed_result),
    .sums_i      (sums),
    .read_valid_o(weight_valid_o[1]),
    .read_row_o  (parameter_row),
    .read_data_i (weight_data_i[RowBits+:RowBits]),
    .valid_o     (scaled_valid),
    .result_o    (scaled_result),
    .words_o     (scaled_words)
  );

  cnn_pkg::limits_t own_limits;
  logic unused;

  assign own_limits         = layer_q.limits;
  assign residual_valid_o   = scaled_valid && layer_q.adds;
  assign residual_address_o = scaled_result.output_address;
  assign unused             = ^{own_limits, result_q.parameter_row};

  cnn_add #(.Pixels(Pixels)) u_add (
    .clk_i,
    .rst_ni,
    .add_i      (add_q),
    .own_zero_i (own_limits.zero),
    .valid_i    (residual_valid_o),
    .result_i   (scaled_result),
    .words_i    (scaled_words),
    .residuals_i(residual_data_i),
    .valid_o    (added_valid),
    .result_o   (added_result),
    .words_o    (added_words)
  );

  assign output_address_o = result_q.output_address;
  assign output_last_o    = result_q.last_pixel;
  assign done_o           = output_valid_o && result_q.ends_tile;

  always_ff @(posedge clk_i) begin
    output_valid_o <= rst_ni && (layer_q.adds ? added_valid : scaled_valid);
    result_q       <= layer_q.adds ? added_result : scaled_result;
    output_data_o  <= layer_q.adds ? added_words : scaled_words;
  end
endmodule
