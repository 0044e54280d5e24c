// Checks each command, and hands it on in order. Commands that look at a state follow each other
// through the pipeline; any other waits until that is empty, and runs alone. At a command that
// cannot be run it stops for good.
module hdql_dispatch #(
  localparam int CommandBits = hdql_pkg::CommandBits
) (
  input  logic                   clk_i,
  input  logic                   rst_ni,
  input  logic [           26:0] total_i,
  output logic                   finished_o,
  output logic                   bad_o,
  output logic                   overrun_o,     // a copy is longer than its RAM
  output logic                   dispatched_o,

  input  logic                   in_valid_i,
  output logic                   in_ready_o,
  input  logic [CommandBits-1:0] in_command_i,

  output logic [CommandBits-1:0] command_o,
  output logic                   look_valid_o,
  input  logic                   look_ready_i,
  input  logic                   pipeline_idle_i,
  output logic                   copy_valid_o,
  input  logic                   copy_ready_i,
  output hdql_pkg::settings_t    settings_o
);
  hdql_pkg::copy_t copy;
  logic configures, loads, stores, looks, is_results, fits, unused;

  assign copy       = in_command_i;
  assign configures = copy.op == hdql_pkg::OpConfigure;
  assign loads      = copy.op == hdql_pkg::OpLoad && !is_results;
  assign stores     = copy.op == hdql_pkg::OpStore && copy.ram != hdql_pkg::RamWeights;
  assign looks      = copy.op >= hdql_pkg::OpObserve && copy.op <= hdql_pkg::OpLearn;
  assign is_results = copy.ram == hdql_pkg::RamResults;
  assign fits       = is_results ? copy.last_beat[31:hdql_pkg::ResultBits] == '0
                                 : copy.last_beat[31:hdql_pkg::BeatBits] == '0;
  assign unused     = ^copy;

  logic held, is_settings, is_copy, is_long, is_look, is_configured_q, all_idle, sets;
  logic [26:0] count_q;

  stream_stage #(.Width(4 + CommandBits)) u_held (
    .clk_i,
    .rst_ni,
    .in_valid_i,
    .in_ready_o,
    .in_data_i  ({configures, loads || stores, !fits, looks, in_command_i}),
    .out_valid_o(held),
    .out_ready_i(dispatched_o),
    .out_data_o ({is_settings, is_copy, is_long, is_look, command_o})
  );

  assign all_idle     = pipeline_idle_i && copy_ready_i;
  assign sets         = held && is_settings && all_idle;
  assign copy_valid_o = held && is_copy && !is_long && pipeline_idle_i;
  assign look_valid_o = held && is_look && is_configured_q && copy_ready_i;
  assign dispatched_o = sets || (copy_valid_o && copy_ready_i) || (look_valid_o && look_ready_i);
  assign bad_o        = held && !is_settings && !is_copy && !(is_look && is_configured_q);
  assign overrun_o    = held && is_copy && is_long;

  always_ff @(posedge clk_i) begin
    if (sets) begin
      settings_o      <= command_o;
      is_configured_q <= 1'b1;
    end
    if (dispatched_o) count_q <= count_q + 1'b1;
    finished_o <= count_q == total_i && all_idle;
    if (!rst_ni) {is_configured_q, count_q, finished_o} <= '0;
  end
endmodule
