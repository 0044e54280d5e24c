// Against the loop nest written out, with multiplications.
module tb_cnn_sequencer import tb_pkg::*; (input logic clk_i, rst_ni);
  localparam int Pixels = 4, Window = 2 * Pixels;

  typedef struct packed {
    bit                first;
    bit                last;
    bit [1:0][15:0]    addresses;
    bit [2*Window-1:0] is_inside;
    bit [15:0]         weight_row;
    cnn_pkg::result_t  result;  // only with the last step
  } step_t;

  bit start_i, valid_o, first_o, last_o;
  cnn_pkg::layer_t layer_i;
  cnn_pkg::tile_t tile_i;
  bit [31:0] addresses_o;
  bit [2*Window-1:0] inside_o;
  bit [15:0] weight_row_o;
  cnn_pkg::result_t result_o;
  step_t due[$];
  int idle, ended_at;

  cnn_sequencer #(.Pixels(Pixels)) u_dut (.*);
  tb_progress u_steps (.*, .made_i(valid_o));

  function automatic void expect_result(int block, int row, int column, int pixels, bit ends_tile);
    int tap_columns = layer_i.last_tap_column + 1, tap_rows = layer_i.last_tap_row + 1;
    int steps = (layer_i.last_plane + 1) * tap_rows * tap_columns;
    int group = layer_i.single ? column : column / Pixels;
    bit [15:0] parameter_row = tile_i.weight_row + block * layer_i.weight_step;
    bit [15:0] output_address = tile_i.output_address + block * tile_i.output_step +
        row * (tile_i.last_column + 1) + column;

    for (int s = 0; s < steps; s++) begin
      int plane = s / (tap_rows * tap_columns) + (layer_i.depthwise ? block : 0);
      int tap_row = s / tap_columns % tap_rows;
      shortint x = layer_i.left + group * layer_i.group_stride +
          s % tap_columns * layer_i.tap_column_stride;
      step_t step = '0;

      for (int half = 0; half < 2; half++) begin
        shortint y = tile_i.top + row * layer_i.row_stride +
            (2 * tap_row + half) * layer_i.tap_row_stride / 2;
        step.addresses[half] = tile_i.feature_address + plane * tile_i.plane_step +
            row * layer_i.row_step + (2 * tap_row + half) * layer_i.tap_row_step / 2 + x;
        for (int w = 0; w < Window; w++) begin
          step.is_inside[half*Window+w] =
              x + w >= 0 && x + w < int'(layer_i.width) && y >= 0 && y < int'(tile_i.height);
        end
      end
      {step.first, step.last} = {s == 0, s == steps - 1};
      step.weight_row = parameter_row + 2 + s;
      if (step.last) step.result = {ends_tile, 3'(pixels - 1), output_address, parameter_row};
      due.push_back(step);
    end
  endfunction

  function automatic void expect_tile();
    int stride = layer_i.single ? 1 : Pixels;

    for (int block = 0; block <= tile_i.last_block; block++) begin
      for (int row = 0; row <= tile_i.last_row; row++) begin
        for (int column = 0; column <= tile_i.last_column; column += stride) begin
          int rest = tile_i.last_column + 1 - column;
          expect_result(block, row, column, rest < stride ? rest : stride,
                        block == tile_i.last_block && row == tile_i.last_row && rest <= stride);
        end
      end
    end
  endfunction

  task automatic choose_tile();
    cnn_pkg::layer_t layer = {noise(), noise()};
    cnn_pkg::tile_t tile = {noise(), noise()};

    {layer.last_tap_row, layer.last_tap_column} = {8'(below(2) * below(3)), 8'(below(2))};
    {layer.last_plane, tile.last_block}         = {16'(below(2) * below(3)), 16'(below(3))};
    {tile.last_row, tile.last_column}           = {16'(below(3)), 16'(below(10))};
    {layer.left, layer.width}                   = {16'(-below(10)), 16'(1 + below(20))};
    {tile.top, tile.height}                     = {16'(-below(4)), 16'(1 + below(8))};
    {layer.row_stride, layer.tap_row_stride}    = {16'(below(4)), 16'(below(5))};
    layer.group_stride                          = 16'(below(9));
    layer.tap_column_stride                     = 16'(below(5));
    {layer_i, tile_i} <= {layer, tile};
  endtask

  always @(posedge clk_i) begin
    automatic cnn_pkg::result_t result = last_o ? result_o : '0;

    result.last_pixel %= Pixels;
    if (rst_ni && valid_o) begin
      assert (due.size() > 0);
      `EXPECT({first_o, last_o, addresses_o, inside_o, weight_row_o, result}, due[0]);
      due.delete(0);
    end
    if (rst_ni && valid_o && last_o) begin
      assert (cycle - ended_at >= (layer_i.adds ? cnn_pkg::AddCycles : cnn_pkg::RequantizeCycles));
      ended_at = cycle;
    end

    idle = due.size() == 0 ? idle + 1 : 0;
    if (idle == cnn_pkg::AddCycles) choose_tile();
    start_i <= idle == cnn_pkg::AddCycles + 1;
    if (start_i) expect_tile();
  end
endmodule
