// Routes two windows of features to the array's lanes, in cnn_pkg::RouteLatency cycles. This is
// all that differs between kinds of convolution. For output pixel p and output channel c:
//
//   dense      lane l is input channel l of the pixel under p
//   depthwise  lanes 0 to 3 are channel c of four neighbours in the upper window, from the pixel
//              under p on; lanes 4 to 7 are the same in the lower one
//
// Padding becomes the input's zero point. A lane that a layer does not need has a weight of zero.
module cnn_route #(
  parameter  int Pixels   = 4,
  localparam int Window   = 2 * Pixels,
  localparam int Lanes    = cnn_pkg::Lanes,
  localparam int WordBits = cnn_pkg::WordBits
) (
  input  logic                             clk_i,
  input  logic                             depthwise_i,
  input  logic                             skips_i,     // pixel p is over word 2p rather than p
  input  logic [                      7:0] zero_i,
  input  logic [    2*Window*WordBits-1:0] windows_i,
  input  logic [             2*Window-1:0] inside_i,
  output logic [Pixels*Lanes*WordBits-1:0] features_o   // [pixel][output channel][lane]
);
  localparam int Taps = Lanes / 2;

  (* mem2reg *) logic [WordBits-1:0] words[2*Window];

  for (genvar w = 0; w < 2 * Window; w++) begin : g_word
    logic [WordBits-1:0] word_q;

    assign words[w] = word_q;

    always_ff @(posedge clk_i)
      word_q <= inside_i[w] ? windows_i[w*WordBits+:WordBits] : {Lanes{zero_i}};
  end

  for (genvar p = 0; p < Pixels; p++) begin : g_pixel
    (* mem2reg *) logic [WordBits-1:0] taps[Lanes];

    // When pixels skip, the window has room for only two taps of the last one.
    for (genvar l = 0; l < Lanes; l++) begin : g_tap
      localparam int Start = l / Taps * Window + l % Taps;
      localparam int Skipped = l % Taps < 2 ? Start + 2 * p : Start + p;

      assign taps[l] = skips_i ? words[Skipped] : words[Start+p];
    end

    for (genvar c = 0; c < Lanes; c++) begin : g_channel
      logic [WordBits-1:0] neighbours, lanes_q;

      for (genvar l = 0; l < Lanes; l++) begin : g_lane
        assign neighbours[l*8+:8] = taps[l][c*8+:8];
      end
      assign features_o[(p*Lanes+c)*WordBits+:WordBits] = lanes_q;

      always_ff @(posedge clk_i) lanes_q <= depthwise_i ? neighbours : taps[0];
    end
  end
endmodule
