// Rows are loaded, scored and updated at random, and read again as soon as the rule allows.
module tb_hdql_readout import tb_pkg::*, tb_hdql_pkg::*; (input logic clk_i, rst_ni);
  localparam int Rows = 8;
  localparam int ValueBits = hdql_pkg::ValueBits;
  localparam int ProductBits = hdql_pkg::ProductBits;

  typedef struct packed {
    bit                   scores, updates, loads;
    bit [11:0]            row;
    bit [1:0][7:0]        features;
    bit [23:0]            gain;
    bit [1:0][31:0]       elements;  // as they are read, or are to be loaded
    bit [ProductBits-1:0] product;
  } step_t;

  step_t [hdql_pkg::WriteLatency:0] steps;  // by their age
  bit [1:0][31:0] rows[Rows];
  int readable_at[Rows];
  bit [63:0] read_data_o;
  bit [ProductBits-1:0] product_o;

  hdql_readout u_dut (
    .*,
    .read_row_i (steps[0].row),
    .features_i (steps[1].features),
    .updates_i  (steps[1].updates),
    .gain_i     (steps[1].gain),
    .load_i     (steps[4].loads),
    .load_data_i(steps[4].elements),
    .write_i    (steps[5].updates || steps[5].loads),
    .write_row_i(steps[5].row)
  );

  tb_pipeline #(64, 1) u_reads (
    .*,
    .expects_i (steps[0].scores),
    .expected_i(steps[0].elements),
    .actual_i  (read_data_o)
  );

  tb_pipeline #(ProductBits, hdql_pkg::ProductLatency) u_products (
    .*,
    .expects_i (steps[0].scores),
    .expected_i(steps[0].product),
    .actual_i  (product_o)
  );

  function automatic step_t next_step();
    step_t step = '0;
    int row = below(Rows);
    if (cycle < readable_at[row]) return step;
    step.row     = 12'(row * 585);  // from the first of M to the last of T
    step.loads   = readable_at[row] == 0 || chance(10);
    step.updates = !step.loads && chance(40);
    step.scores  = !step.loads && !step.updates;
    step.gain    = 24'(awkward(hdql_pkg::GainBits));
    for (int i = 0; i < 2; i++) begin
      longint element = step.loads ? awkward(ValueBits) : int'(rows[row][i]);
      longint feature = awkward(8);
      longint change = step.updates ? rounded($signed(step.gain) * feature, 7) : 64'sd0;
      step.features[i] = 8'(feature);
      step.elements[i] = 32'(element);
      step.product += ProductBits'(element * feature);
      rows[row][i] = 32'(saturate(element + change, ValueBits));
    end
    if (!step.scores) readable_at[row] = cycle + hdql_pkg::WriteLatency + 1;
    return step;
  endfunction

  always @(posedge clk_i) steps <= {steps[hdql_pkg::WriteLatency-1:0], next_step()};
endmodule
