// Adds up the sums of a pass, and scales the total down to an action's value, which follows the
// last chunk by hdql_pkg::ValueLatency cycles.
module hdql_value #(
  localparam int SumBits   = hdql_pkg::ProductBits + $clog2(hdql_pkg::Lanes),
  localparam int ValueBits = hdql_pkg::ValueBits
) (
  input  logic                        clk_i,
  input  logic                        rst_ni,
  input  logic        [          4:0] shift_i,

  input  logic                        sum_valid_i,
  input  logic signed [  SumBits-1:0] sum_i,
  input  hdql_pkg::tag_t              sum_tag_i,

  output logic                        value_valid_o,
  output logic signed [ValueBits-1:0] value_o,
  output hdql_pkg::tag_t              value_tag_o
);
  localparam int TotalBits = SumBits + hdql_pkg::ChunkBits;

  logic signed [TotalBits-1:0] total_q, scaled_q;
  logic [ValueBits-1:0] saturated;

  hdql_saturate #(.From(TotalBits), .To(ValueBits)) u_saturate (
    .value_i(scaled_q),
    .value_o(saturated)
  );

  always_ff @(posedge clk_i) begin
    if (sum_valid_i) total_q <= (sum_tag_i.first_chunk ? '0 : total_q) + TotalBits'(sum_i);
    scaled_q <= total_q >>> shift_i;
    value_o  <= saturated;
  end

  valid_line #(.Width(hdql_pkg::TagBits), .Cycles(hdql_pkg::ValueLatency)) u_valid (
    .clk_i,
    .rst_ni,
    .valid_i(sum_valid_i && sum_tag_i.last_chunk),
    .tag_i  (sum_tag_i),
    .valid_o(value_valid_o),
    .tag_o  (value_tag_o)
  );
endmodule
