// Passes of a few chunks, with gaps. Now and then one has every chunk there can be, at an extreme.
module tb_hdql_value import tb_pkg::*, tb_hdql_pkg::*; (input logic clk_i, rst_ni);
  localparam int SumBits = hdql_pkg::ProductBits + $clog2(hdql_pkg::Lanes);
  localparam int ValueBits = hdql_pkg::ValueBits;

  bit [4:0] shift_i;
  bit sum_valid_i, value_valid_o, is_extreme;
  bit signed [SumBits-1:0] sum_i;
  bit [ValueBits-1:0] value_o, expected;
  hdql_pkg::tag_t sum_tag_i, value_tag_o;
  longint total;
  int chunks_left;

  hdql_value u_dut (.*);

  tb_scoreboard #(ValueBits + hdql_pkg::TagBits) u_values (
    .*,
    .expects_i (sum_valid_i && sum_tag_i.last_chunk),
    .expected_i({expected, sum_tag_i}),
    .arrives_i (value_valid_o),
    .actual_i  ({value_o, value_tag_o})
  );

  task automatic add_chunk();
    longint sum = longint'(awkward_int()) << below(SumBits - 31);
    sum_tag_i <= {4'($urandom), chunks_left == 0, 1'b0};
    if (chunks_left == 0) begin
      is_extreme  = below(1000) == 0;
      chunks_left = is_extreme ? 1 << hdql_pkg::ChunkBits : 1 + below(4);
      total       = 0;
    end
    if (is_extreme) sum = -(64'sd1 << SumBits - 1);
    total += sum;
    chunks_left--;
    sum_valid_i          <= 1'b1;
    sum_i                <= SumBits'(sum);
    sum_tag_i.last_chunk <= chunks_left == 0;
    expected             <= ValueBits'(saturate(total >>> shift_i, ValueBits));
  endtask

  always @(posedge clk_i) begin
    sum_valid_i <= 1'b0;
    if (between_spells()) shift_i <= 5'($urandom);
    if (in_spell() && willing(0)) add_chunk();
  end
endmodule
