// Chunks of one to four groups are encoded, or recalled, one straight after another.
module tb_hdql_encoder import tb_pkg::*, tb_hdql_pkg::*; (input logic clk_i, rst_ni);
  localparam int Rows = 64;
  localparam int Chunks = 8;

  typedef struct packed {
    bit        encodes, first_group, last_group;
    bit [9:0]  chunk;
    bit [10:0] row;
    bit [63:0] inputs;
    bit [15:0] features;
  } step_t;

  step_t [7:0] steps;  // by their age
  bit load_i;
  bit [10:0] load_row_i;
  bit [63:0] load_data_i, weights[Rows];
  bit [15:0] features_o, kept[Chunks];
  bit [Chunks-1:0] is_kept;
  int angle, groups_left;

  hdql_encoder u_dut (
    .*,
    .weight_row_i (steps[0].row),
    .inputs_i     (steps[2].inputs),
    .first_group_i(steps[4].first_group),
    .keeps_i      (steps[6].encodes && steps[6].last_group),
    .chunk_i      (steps[6].chunk),
    .encodes_i    (steps[7].encodes)
  );

  tb_pipeline #(16, hdql_pkg::EncodeLatency) u_features (
    .*,
    .expects_i (steps[0].last_group),
    .expected_i(steps[0].features),
    .actual_i  (features_o)
  );

  function automatic bit [63:0] awkward_group();
    return {16'(awkward(16)), 16'(awkward(16)), 16'(awkward(16)), 16'(awkward(16))};
  endfunction

  function automatic bit [7:0] entry(real value);
    return 8'(int'(127 * value));
  endfunction

  function automatic step_t next_step();
    step_t step = '0;
    real radians;
    step.chunk       = 10'(below(Chunks));
    step.first_group = groups_left == 0;
    step.encodes     = !step.first_group || !is_kept[step.chunk] || chance(60);
    if (step.first_group) {angle, groups_left} = {32'd0, step.encodes ? 1 + below(4) : 32'd1};
    groups_left--;
    step.last_group = groups_left == 0;
    step.row        = 11'(below(Rows));
    step.inputs     = awkward_group();
    for (int i = 0; i < 4; i++)
      angle += int'($signed(weights[step.row][i*16+:16])) * int'($signed(step.inputs[i*16+:16]));

    radians = 2 * 3.141592653589793 * real'(rounded(longint'(angle), 16)) / 256;
    if (step.encodes && step.last_group) begin
      kept[step.chunk]    = {entry($sin(radians)), entry($cos(radians))};
      is_kept[step.chunk] = 1'b1;
    end
    step.features = kept[step.chunk];
    return step;
  endfunction

  always @(posedge clk_i) begin
    load_i <= cycle < Rows;
    if (cycle < Rows) begin
      weights[cycle] = awkward_group();
      {load_row_i, load_data_i} <= {11'(cycle), weights[cycle]};
    end
    if (cycle > Rows) steps <= {steps[6:0], next_step()};
  end
endmodule
