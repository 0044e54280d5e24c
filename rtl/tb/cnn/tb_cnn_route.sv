module tb_cnn_route import tb_pkg::*; (input logic clk_i, rst_ni);
  localparam int Pixels = 4, Window = 2 * Pixels, Lanes = cnn_pkg::Lanes;

  typedef bit [Pixels*Lanes*Lanes-1:0][7:0] features_t;

  bit depthwise_i, skips_i;
  bit [7:0] zero_i;
  bit [2*Window-1:0][7:0][7:0] windows_i;
  bit [2*Window-1:0] inside_i;
  features_t features_o, due[$];

  cnn_route #(.Pixels(Pixels)) u_dut (.*);
  tb_progress u_steps (.*, .made_i(in_spell()));

  function automatic features_t route();
    foreach (route[i]) begin
      int pixel = i / (Lanes * Lanes), channel = i / Lanes % Lanes, lane = i % Lanes;
      int word = (skips_i ? 2 * pixel : pixel) + (depthwise_i ? lane / 4 * Window + lane % 4 : 0);
      word %= 2 * Window;
      route[i] = inside_i[word] ? windows_i[word][depthwise_i ? channel : lane] : zero_i;
    end
  endfunction

  always @(posedge clk_i) begin
    due.push_back(route());
    if (due.size() > cnn_pkg::RouteLatency) begin
      automatic features_t expected = due[0];
      // When pixels skip, only two taps of each row have weights.
      automatic int taps = depthwise_i && skips_i ? 2 : 4;

      foreach (expected[i]) if (in_spell() && i % 4 < taps) `EXPECT(features_o[i], expected[i]);
      due.delete(0);
    end

    if (between_spells()) {depthwise_i, skips_i, zero_i} <= 10'($urandom);
    foreach (inside_i[w]) {inside_i[w], windows_i[w]} <= {chance(80), $urandom, $urandom};
  end
endmodule
