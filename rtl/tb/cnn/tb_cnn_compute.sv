// Whole convolutions, against their definition. The array has 8 pixels, a size that the compiler,
// and so the whole-core tests, never use.
module tb_cnn_compute import tb_pkg::*, cnn_pkg::*; (input logic clk_i, rst_ni);
  localparam int Pixels = 8, Window = 2 * Pixels, PlaneStep = 256;

  bit command_valid_i, command_ready_o, done_o, residual_valid_o, output_valid_o;
  bit feature_bank_o, weight_bank_o, residual_bank_o, output_bank_o;
  bit [255:0] command_i;
  bit [1:0] feature_valid_o, weight_valid_o;
  bit [1:0][15:0] feature_addresses_o, weight_addresses_o;
  bit [15:0] residual_address_o, output_address_o;
  bit [2:0] output_last_o;
  bit [1:0][Window-1:0][63:0] feature_data_i, features;
  bit [1:0][7:0][63:0] weight_data_i, weights;
  bit [Pixels-1:0][63:0] residual_data_i, residuals, output_data_o;

  cnn_compute #(.Pixels(Pixels)) u_dut (.*);
  tb_progress u_tiles (.*, .made_i(done_o));

  layer_t layer;
  add_t add;
  tile_t tile;
  int size, stride;  // of the window, in both directions
  bit [255:0] commands[$];
  bit [79:0] due[$];  // an address and its word

  // The RAMs' contents are functions of the address.

  function automatic bit [63:0] word_at(int ram, bit [15:0] address);
    return 64'(pattern({ram, 32'(address)}));
  endfunction

  function automatic bit [127:0] parameters_of(bit [15:0] row, int channel);
    bit [63:0] bits = word_at(Compute, row * 4 + channel);
    return 128'({-8'd9, 2'b01, bits[61:32], 32'($signed(bits[31:20]))});
  endfunction

  // A depthwise step has two rows of taps, with the rest of its lanes at the zero point.
  function automatic bit [63:0] weights_of(bit [15:0] row, int channel);
    bit [63:0] lanes = word_at(Weights, row * 8 + channel);
    for (int l = 0; l < Lanes; l++)
      if (layer.depthwise && l % 4 >= size) lanes[l*8+:8] = layer.weight_zero;
    return lanes;
  endfunction

  always @(posedge clk_i) begin
    for (int w = 0; w < 2 * Window && feature_valid_o[w/Window]; w++)
      features[w/Window][w%Window] <= word_at(Features, feature_addresses_o[w/Window] + w % Window);
    for (int c = 0; c < Lanes && weight_valid_o[0]; c++)
      weights[0][c] <= weights_of(weight_addresses_o[0] / 8, c);
    for (int c = 0; c < Lanes / 2 && weight_valid_o[1]; c++)
      weights[1][2*c+:2] <= parameters_of(weight_addresses_o[1] / 8, c);
    for (int p = 0; p < Pixels && residual_valid_o; p++)
      residuals[p] <= word_at(Residuals, residual_address_o + p);
  end

  delay_line #(.Width($bits({features, weights, residuals})), .Cycles(InputRamLatency - 1)) u_rams (
    .clk_i,
    .data_i({features, weights, residuals}),
    .data_o({feature_data_i, weight_data_i, residual_data_i})
  );

  function automatic bit [63:0] pixel_at(int plane, int y, int x);
    if (y < 0 || y >= int'(tile.height) || x < 0 || x >= int'(layer.width))
      return {Lanes{layer.input_zero}};
    return word_at(Features, plane * PlaneStep + y * layer.width + x);
  endfunction

  function automatic int sum_of(int block, int row, int column, int channel);
    int sum = 0, first_row = block * layer.weight_step + 2;

    for (int tap = 0; tap < (layer.last_plane + 1) * size * size; tap++) begin
      int plane = layer.depthwise ? block : tap / (size * size);
      int dy = tap / size % size, dx = tap % size;
      bit [63:0] pixel = pixel_at(plane, row * stride - 1 + dy, column * stride - 1 + dx);
      bit [63:0] lanes = weights_of(first_row + (layer.depthwise ? dy / 2 : tap), channel);

      if (layer.depthwise) begin
        sum += product(pixel[channel*8+:8], layer.input_zero, lanes[(dy%2*4+dx)*8+:8],
                       layer.weight_zero);
      end else begin
        sum += dot(pixel, lanes, layer.input_zero, layer.weight_zero);
      end
    end
    return sum;
  endfunction

  function automatic void expect_word(int block, int row, int column);
    bit [15:0] address = block * tile.output_step + row * (tile.last_column + 1) + column;
    bit [63:0] word, residual = word_at(Residuals, address);

    for (int c = 0; c < Lanes; c++) begin
      bit [127:0] parameters = parameters_of(block * layer.weight_step + c / 4, c % 4);
      int sum = sum_of(block, row, column, c) + parameters[31:0];
      bit [7:0] own = clamp(scale(sum, parameters[71:32]), layer.limits);

      word[c*8+:8] = layer.adds ? added(own, layer.limits.zero, residual[c*8+:8], add) : own;
    end
    due.push_back({address, word});
  endfunction

  // With a row and a column of padding before the input.
  function automatic void choose_layer();
    layer = '0;
    {layer.op, layer.depthwise, layer.adds} = {OpLayer, chance(50), chance(30)};
    {layer.input_zero, layer.weight_zero}   = {8'(96 + below(64)), 8'(96 + below(64))};
    layer.limits                            = random_limits();
    stride                                  = 1 + below(3);
    size                                    = layer.depthwise ? 2 : 1 + below(2);

    {layer.skips, layer.single} = {stride == 2, stride > 2};
    {layer.width, layer.left}   = {16'(1 + below(24)), -16'd1};
    layer.last_plane            = layer.depthwise ? 0 : below(2);
    layer.last_tap_row          = layer.depthwise ? 0 : size - 1;
    layer.last_tap_column       = layer.last_tap_row;
    layer.row_stride            = stride;
    layer.row_step              = stride * layer.width;
    layer.tap_row_stride        = layer.depthwise ? 2 : 1;
    layer.tap_row_step          = layer.tap_row_stride * layer.width;
    layer.group_stride          = layer.single ? stride : stride * Pixels;
    layer.tap_column_stride     = 1;
    layer.weight_step           = 10;
  endfunction

  function automatic void choose_tile();
    tile = '0;
    {tile.op, tile.top, tile.height}    = {OpTile, -16'd1, 16'(1 + below(4))};
    {tile.last_block, tile.last_row}    = {16'(below(2)), 16'(below(2))};
    {tile.plane_step, tile.output_step} = {16'(PlaneStep), 16'd100};
    tile.last_column                    = layer.width / stride;
    tile.feature_address                = -layer.width;

    for (int block = 0; block <= tile.last_block; block++)
      for (int row = 0; row <= tile.last_row; row++)
        for (int column = 0; column <= tile.last_column; column++) expect_word(block, row, column);
  endfunction

  always @(posedge clk_i) begin
    if (rst_ni) begin
      for (int p = 0; p <= output_last_o && output_valid_o; p++) begin
        assert (due.size() > 0);
        `EXPECT({output_address_o + 16'(p), output_data_o[p]}, due[0]);
        due.delete(0);
      end
      `EXPECT(done_o, output_valid_o && due.size() == 0);

      if (command_valid_i && command_ready_o) commands.delete(0);
      if (due.size() == 0 && chance(2)) begin
        add = random_add();
        choose_layer();
        choose_tile();
        commands.push_back(layer);
        commands.push_back(add);
        commands.push_back(tile);
      end
      if (!command_valid_i || command_ready_o)
        {command_valid_i, command_i} <= {commands.size() > 0 && willing(0), commands[0]};
    end
  end
endmodule
