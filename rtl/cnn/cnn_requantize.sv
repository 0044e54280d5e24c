// Turns a result's sums into bytes: bias, scale, zero point and clamp. It takes four channels of
// every pixel in one cycle and the other four in the next, each time with a row of parameters from
// the weight RAM. So results must come cnn_pkg::RequantizeCycles apart, or more.
module cnn_requantize #(
  parameter  int Pixels = 4,
  localparam int Lanes  = cnn_pkg::Lanes
) (
  input  logic                        clk_i,
  input  logic                        rst_ni,
  input  cnn_pkg::limits_t            limits_i,

  input  logic                        valid_i,
  input  cnn_pkg::result_t            result_i,
  input  logic [ Pixels*Lanes*32-1:0] sums_i,

  output logic                        read_valid_o,
  output logic [                15:0] read_row_o,
  input  logic [cnn_pkg::RowBits-1:0] read_data_i,

  output logic                        valid_o,
  output cnn_pkg::result_t            result_o,
  output logic [  Pixels*Lanes*8-1:0] words_o
);
  localparam int Half = Lanes / 2;
  localparam int ChannelBits = cnn_pkg::RowBits / Half;
  localparam int Latency =
      cnn_pkg::RequantizeCycles + cnn_pkg::InputRamLatency + cnn_pkg::ScaleLatency +
      cnn_pkg::ClampLatency;

  logic second_q;

  always_ff @(posedge clk_i) begin
    second_q     <= rst_ni && valid_i;
    read_valid_o <= rst_ni && (valid_i || second_q);
    read_row_o   <= second_q ? read_row_o + 1'b1 : result_i.parameter_row;
  end

  valid_line #(.Width(cnn_pkg::ResultBits), .Cycles(Latency)) u_result (
    .clk_i,
    .rst_ni,
    .valid_i,
    .tag_i(result_i),
    .valid_o,
    .tag_o(result_o)
  );

  for (genvar c = 0; c < Half; c++) begin : g_channel
    logic [31:0] bias;
    logic [39:0] multiplier;  // cnn_pkg::multiplier_t
    logic [55:0] unused_spare;

    assign {unused_spare, multiplier, bias} = read_data_i[c*ChannelBits+:ChannelBits];

    for (genvar p = 0; p < Pixels; p++) begin : g_pixel
      localparam int First = p * Lanes + c;
      localparam int Second = First + Half;

      logic [31:0] second_sum_q, sum, scaled;
      logic [7:0] clamped, first_byte_q;

      assign words_o[First*8+:8]  = first_byte_q;
      assign words_o[Second*8+:8] = clamped;

      always_ff @(posedge clk_i) begin
        second_sum_q <= sums_i[Second*32+:32];
        first_byte_q <= clamped;
      end

      delay_line #(.Width(32), .Cycles(cnn_pkg::InputRamLatency + 1)) u_sum (
        .clk_i,
        .data_i(second_q ? second_sum_q : sums_i[First*32+:32]),
        .data_o(sum)
      );

      cnn_scale u_scale (
        .clk_i,
        .a_i         (sum),
        .b_i         (bias),
        .multiplier_i(multiplier),
        .value_o     (scaled)
      );

      cnn_clamp u_clamp (.clk_i, .limits_i, .value_i(scaled), .byte_o(clamped));
    end
  end
endmodule
