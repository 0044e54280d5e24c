// The pipeline, from a command that looks at a state to its result, and its RAMs' ports for copies.
module hdql_datapath #(
  localparam int DataBits = axi_pkg::DataBits
) (
  input  logic                clk_i,
  input  logic                rst_ni,
  input  hdql_pkg::settings_t settings_i,
  output logic                idle_o,
  output logic                overrun_o,
  output logic                steps_o,
  output logic                updated_o,

  input  logic                look_valid_i,
  output logic                look_ready_o,
  input  hdql_pkg::look_t     look_i,

  input  logic                load_valid_i,
  input  axi_pkg::beat_t      load_i,
  input  logic [         1:0] pull_ram_i,       // steady while any pull is under way
  input  logic [        15:0] pull_position_i,
  output logic [DataBits-1:0] pull_data_o       // hdql_pkg::PullLatency cycles later
);
  localparam int ValueBits = hdql_pkg::ValueBits;

  hdql_pkg::step_t step;
  hdql_pkg::tag_t step_tag, sum_tag, value_tag;
  logic sum_valid, value_valid, terminated, rows_overrun, results_overrun, unused;
  logic [hdql_pkg::ProductBits+$clog2(hdql_pkg::Lanes)-1:0] sum;
  logic [ValueBits-1:0] value, best;
  logic [hdql_pkg::GainBits-1:0] gain;
  logic [31:0] reward;
  logic [DataBits-1:0] readouts, results;

  assign overrun_o   = rows_overrun || results_overrun;
  assign pull_data_o = pull_ram_i == hdql_pkg::RamResults ? results : readouts;
  assign unused      = load_i.last;

  hdql_sequencer u_sequencer (
    .clk_i,
    .rst_ni,
    .settings_i,
    .idle_o,
    .overrun_o   (rows_overrun),
    .updated_o,
    .look_valid_i,
    .look_ready_o,
    .look_i,
    .step_valid_o(steps_o),
    .step_o      (step),
    .step_tag_o  (step_tag),
    .reward_o    (reward),
    .terminated_o(terminated)
  );

  hdql_array u_array (
    .clk_i,
    .rst_ni,
    .step_valid_i   (steps_o),
    .step_i         (step),
    .step_tag_i     (step_tag),
    .gain_i         (gain),
    .sum_valid_o    (sum_valid),
    .sum_o          (sum),
    .sum_tag_o      (sum_tag),
    .load_valid_i,
    .load_position_i(load_i.position),
    .load_data_i    (load_i.data),
    .pull_position_i,
    .pull_data_o    (readouts)
  );

  hdql_value u_value (
    .clk_i,
    .rst_ni,
    .shift_i      (settings_i.shift),
    .sum_valid_i  (sum_valid),
    .sum_i        (sum),
    .sum_tag_i    (sum_tag),
    .value_valid_o(value_valid),
    .value_o      (value),
    .value_tag_o  (value_tag)
  );

  hdql_choice u_choice (
    .clk_i,
    .rst_ni,
    .overrun_o    (results_overrun),
    .value_valid_i(value_valid),
    .value_i      (value),
    .value_tag_i  (value_tag),
    .best_o       (best),
    .pull_index_i (pull_position_i[hdql_pkg::ResultBits-1:0]),
    .pull_data_o  (results)
  );

  hdql_gain u_gain (
    .clk_i,
    .rst_ni,
    .discount_i   (settings_i.discount),
    .rate_i       (settings_i.rate),
    .reward_i     (reward),
    .terminated_i (terminated),
    .best_i       (best),
    .value_valid_i(value_valid && value_tag.pass == hdql_pkg::PassJudge),
    .value_i      (value),
    .gain_o       (gain)
  );
endmodule
