// One level of a loop nest. It counts from 0 to last_index_i and round again, and keeps Sums
// values of origin + index * stride, so that nothing has to multiply.
module cnn_loop #(
  parameter int Sums = 1
) (
  input  logic               clk_i,
  input  logic               start_i,
  input  logic               advance_i,
  input  logic [       15:0] last_index_i,
  input  logic [Sums*16-1:0] origins_i,
  input  logic [Sums*16-1:0] strides_i,
  output logic               last_o,
  output logic [Sums*16-1:0] sums_o
);
  logic [15:0] remaining_q;

  always_ff @(posedge clk_i) begin
    if (start_i || advance_i) begin
      if (start_i || last_o) begin
        remaining_q <= last_index_i;
        last_o      <= last_index_i == '0;
        sums_o      <= origins_i;
      end else begin
        remaining_q <= remaining_q - 1'b1;
        last_o      <= remaining_q == 16'd1;
        for (int s = 0; s < Sums; s++) sums_o[s*16+:16] <= sums_o[s*16+:16] + strides_i[s*16+:16];
      end
    end
  end
endmodule
