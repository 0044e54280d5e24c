// Finds the best of a state's values, the first of equals. For OpChoose it also lists the action
// and its value among the run's results, from which a store pulls them.
module hdql_choice #(
  localparam int DataBits   = axi_pkg::DataBits,
  localparam int ValueBits  = hdql_pkg::ValueBits,
  localparam int ResultBits = hdql_pkg::ResultBits
) (
  input  logic                         clk_i,
  input  logic                         rst_ni,
  output logic                         overrun_o,     // a result found the list full

  input  logic                         value_valid_i,
  input  logic signed [ ValueBits-1:0] value_i,
  input  hdql_pkg::tag_t               value_tag_i,
  output logic signed [ ValueBits-1:0] best_o,        // a cycle later; zero at first

  input  logic        [ResultBits-1:0] pull_index_i,
  output logic        [  DataBits-1:0] pull_data_o    // hdql_pkg::PullLatency cycles later
);
  logic competes, chooses, chosen_q, unused;
  logic [7:0] action, next_action_q, best_action_q;

  assign competes = value_valid_i && value_tag_i.pass != hdql_pkg::PassJudge;
  assign chooses  = value_valid_i && value_tag_i.pass == hdql_pkg::PassChoose;
  assign action   = value_tag_i.first_action ? '0 : next_action_q;
  assign unused   = ^value_tag_i;

  always_ff @(posedge clk_i) begin
    if (competes) next_action_q <= action + 1'b1;
    if (competes && (value_tag_i.first_action || value_i > best_o)) begin
      best_o        <= value_i;
      best_action_q <= action;
    end
    chosen_q <= chooses && value_tag_i.last_action;
    if (!rst_ni) {best_o, chosen_q} <= '0;
  end

  logic [ValueBits+7:0] results[1 << ResultBits];
  logic [ValueBits+7:0] result_q, pulled;
  logic [ResultBits:0] count_q;

  always_ff @(posedge clk_i) begin
    if (chosen_q) results[count_q[ResultBits-1:0]] <= {best_o, best_action_q};
    result_q <= results[pull_index_i];
  end

  always_ff @(posedge clk_i) begin
    if (chosen_q) count_q <= count_q + 1'b1;
    overrun_o <= chosen_q && count_q[ResultBits];
    if (!rst_ni) {count_q, overrun_o} <= '0;
  end

  delay_line #(.Width(ValueBits + 8), .Cycles(hdql_pkg::PullLatency - 1)) u_pulled (
    .clk_i,
    .data_i(result_q),
    .data_o(pulled)
  );

  assign pull_data_o = {64'b0, 32'($signed(pulled[8+:ValueBits])), 32'(pulled[7:0])};
endmodule
