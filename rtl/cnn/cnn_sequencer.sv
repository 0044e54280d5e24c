// Walks a tile, one step of the array in each cycle:
//
//   for each output block, output row and group of Pixels columns      one result
//     for each input plane, tap row and tap column                     one step
//
// A step reads a row of weights and two windows of 2 * Pixels words. The second window is half a
// tap row below the first, and only depthwise layers use it. Nothing after the sequencer can
// stall, so it holds back the last step of a result until the later stages will have room.
module cnn_sequencer #(
  parameter  int Pixels = 4,
  localparam int Window = 2 * Pixels
) (
  input  logic                clk_i,
  input  logic                rst_ni,
  input  logic                start_i,
  input  cnn_pkg::layer_t     layer_i,      // both are steady from the cycle before start_i
  input  cnn_pkg::tile_t      tile_i,

  output logic                valid_o,
  output logic                first_o,      // of a result
  output logic                last_o,
  output logic [        31:0] addresses_o,  // of the two windows
  output logic [2*Window-1:0] inside_o,     // for each of their words: it is not padding
  output logic [        15:0] weight_row_o,
  output cnn_pkg::result_t    result_o
);
  localparam int TapColumn = 0, TapRow = 1, Plane = 2, Group = 3, Row = 4, Block = 5, Loops = 6;
  localparam int PixelBits = $clog2(Pixels);
  localparam logic [15:0] ParameterRows = 16'd2;  // they come before each block's weights

  logic [Loops-1:0] last;
  logic [Loops:0] advance;
  logic running_q, steps, ends_result, unused;
  logic [cnn_pkg::AddCycles-2:0] resting_q;  // a one for each cycle until a result may end

  assign ends_result = &last[Plane:TapColumn];
  assign steps       = running_q && !(ends_result && resting_q[0]);
  assign advance[0]  = steps;
  assign unused      = ^{layer_i, tile_i};

  for (genvar l = 1; l <= Loops; l++) begin : g_advance
    assign advance[l] = steps && &last[l-1:0];
  end

  logic [15:0] last_group_q, block_step_q;
  logic [2:0] last_pixel_q, ragged_last_pixel_q;  // of a whole group, and of a row's last

  always_ff @(posedge clk_i) begin
    last_group_q        <= layer_i.single ? tile_i.last_column : tile_i.last_column >> PixelBits;
    last_pixel_q        <= layer_i.single ? '0 : '1;
    ragged_last_pixel_q <= layer_i.single ? '0 : 3'(tile_i.last_column);
    block_step_q        <= layer_i.depthwise ? tile_i.plane_step : '0;
  end

  logic [15:0] tap_x, tap_y, tap_address, plane_address, group_x, row_y, row_address;
  logic [15:0] block_address, block_weight_row, block_output;

  cnn_loop #(.Sums(1)) u_tap_column (
    .clk_i,
    .start_i,
    .advance_i   (advance[TapColumn]),
    .last_index_i(16'(layer_i.last_tap_column)),
    .origins_i   (16'b0),
    .strides_i   (layer_i.tap_column_stride),
    .last_o      (last[TapColumn]),
    .sums_o      (tap_x)
  );

  cnn_loop #(.Sums(2)) u_tap_row (
    .clk_i,
    .start_i,
    .advance_i   (advance[TapRow]),
    .last_index_i(16'(layer_i.last_tap_row)),
    .origins_i   (32'b0),
    .strides_i   ({layer_i.tap_row_stride, layer_i.tap_row_step}),
    .last_o      (last[TapRow]),
    .sums_o      ({tap_y, tap_address})
  );

  cnn_loop #(.Sums(1)) u_plane (
    .clk_i,
    .start_i,
    .advance_i   (advance[Plane]),
    .last_index_i(layer_i.last_plane),
    .origins_i   (16'b0),
    .strides_i   (tile_i.plane_step),
    .last_o      (last[Plane]),
    .sums_o      (plane_address)
  );

  cnn_loop #(.Sums(1)) u_group (
    .clk_i,
    .start_i,
    .advance_i   (advance[Group]),
    .last_index_i(last_group_q),
    .origins_i   (layer_i.left),
    .strides_i   (layer_i.group_stride),
    .last_o      (last[Group]),
    .sums_o      (group_x)
  );

  cnn_loop #(.Sums(2)) u_row (
    .clk_i,
    .start_i,
    .advance_i   (advance[Row]),
    .last_index_i(tile_i.last_row),
    .origins_i   ({tile_i.top, 16'b0}),
    .strides_i   ({layer_i.row_stride, layer_i.row_step}),
    .last_o      (last[Row]),
    .sums_o      ({row_y, row_address})
  );

  cnn_loop #(.Sums(3)) u_block (
    .clk_i,
    .start_i,
    .advance_i   (advance[Block]),
    .last_index_i(tile_i.last_block),
    .origins_i   ({tile_i.feature_address, tile_i.weight_row, tile_i.output_address}),
    .strides_i   ({block_step_q, layer_i.weight_step, tile_i.output_step}),
    .last_o      (last[Block]),
    .sums_o      ({block_address, block_weight_row, block_output})
  );

  // These two run on across several loops.
  logic [15:0] step_row_q, pixel_q;
  logic [2:0] last_pixel;
  logic first_q;

  assign last_pixel = last[Group] ? ragged_last_pixel_q : last_pixel_q;

  always_ff @(posedge clk_i) begin
    if (steps) begin
      step_row_q <= ends_result ? ParameterRows : step_row_q + 1'b1;
      first_q    <= ends_result;
    end
    resting_q <= resting_q >> 1;
    if (advance[Group]) begin
      pixel_q   <= &last[Row:Group] ? '0 : pixel_q + 16'(last_pixel[PixelBits-1:0]) + 1'b1;
      resting_q <= layer_i.adds ? '1 : (1 << (cnn_pkg::RequantizeCycles - 1)) - 1;
    end
    if (advance[Loops]) running_q <= 1'b0;
    if (start_i) begin
      running_q  <= 1'b1;
      first_q    <= 1'b1;
      step_row_q <= ParameterRows;
      pixel_q    <= '0;
      resting_q  <= '0;
    end
    if (!rst_ni) running_q <= 1'b0;
  end

  // Three stages add the loops' sums up.
  logic [15:0] x_q, y_q, outer_q, inner_q, weight_row_q, output_address_q;
  logic [15:0] plane_q, left_q, below_q, room_q, upper_y_q, lower_y_q;
  logic [15:0] parameter_row, output_address;
  logic [2:0] result_last_pixel;
  logic ends_tile;

  always_ff @(posedge clk_i) begin
    x_q              <= group_x + tap_x;
    y_q              <= row_y + tap_y;
    outer_q          <= block_address + row_address;
    inner_q          <= plane_address + tap_address;
    weight_row_q     <= block_weight_row + step_row_q;
    output_address_q <= block_output + pixel_q;

    plane_q          <= outer_q + inner_q;
    left_q           <= x_q;
    below_q          <= x_q + (layer_i.tap_row_step >> 1);
    room_q           <= layer_i.width - x_q;
    upper_y_q        <= y_q;
    lower_y_q        <= y_q + (layer_i.tap_row_stride >> 1);

    addresses_o      <= {plane_q + below_q, plane_q + left_q};
  end

  for (genvar w = 0; w < Window; w++) begin : g_inside
    logic column_inside;

    assign column_inside = $signed(left_q) >= $signed(16'(-w)) && $signed(room_q) > $signed(16'(w));

    always_ff @(posedge clk_i) begin
      inside_o[w]        <= column_inside && upper_y_q < tile_i.height;
      inside_o[Window+w] <= column_inside && lower_y_q < tile_i.height;
    end
  end

  delay_line #(.Width(32), .Cycles(2)) u_sums (
    .clk_i,
    .data_i({weight_row_q, output_address_q}),
    .data_o({weight_row_o, output_address})
  );

  valid_line #(.Width(22), .Cycles(3)) u_flags (
    .clk_i,
    .rst_ni,
    .valid_i(steps),
    .tag_i  ({first_q, ends_result, &last, last_pixel, block_weight_row}),
    .valid_o,
    .tag_o  ({first_o, last_o, ends_tile, result_last_pixel, parameter_row})
  );

  assign result_o = {ends_tile, result_last_pixel, output_address, parameter_row};
endmodule
