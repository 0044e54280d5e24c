// One program after another, with a reset before each. Some run past the end of the block.
module tb_axi_fetch import tb_pkg::*; (input logic clk_i, rst_ni);
  bit running, outside_o, burst_valid_o, burst_ready_i, beat_valid_i, word_valid_o, word_ready_i;
  bit [19:0] size_pages_i = 4;
  bit [27:0] offset_i;
  bit [26:0] words_i;
  bit [255:0] word_o;
  axi_pkg::burst_t burst_o;
  axi_pkg::beat_t beat_i;
  bit [144:0] beats[$];
  int received, rested;

  axi_fetch u_dut (.*, .rst_ni(running));
  tb_progress u_words (.*, .made_i(running && word_valid_o && word_ready_i));
  tb_progress u_outside (.*, .made_i(running && outside_o));

  always @(posedge clk_i) begin
    automatic int next = offset_i + 2 * received;
    automatic int limit = 256 * size_pages_i;

    beat_valid_i <= 0;
    if (!running) begin
      if (rested == 0) {offset_i, words_i} <= {28'(below(limit)), 27'(below(150))};
      running <= rested == 3;
      rested   = (rested + 1) % 4;
      received = 0;
    end else begin
      if (word_valid_o && word_ready_i) begin
        assert (received < words_i);
        `EXPECT(word_o, {pattern(next + 1), pattern(next)});
        received++;
      end
      if (beats.size() > 0 && willing(0)) begin
        {beat_valid_i, beat_i} <= {1'b1, beats[0]};
        beats.delete(0);
      end
      if (burst_valid_o && burst_ready_i) begin
        assert (burst_o.offset + burst_o.last_beat < limit);
        for (int i = 0; i <= burst_o.last_beat; i++)
          beats.push_back({i == burst_o.last_beat, 16'b0, pattern(burst_o.offset + i)});
      end
      if (outside_o) assert (offset_i + 2 * words_i > limit);
      if (beats.size() == 0 && (outside_o || received == words_i) && chance(10)) running <= 0;
    end
    {burst_ready_i, word_ready_i} <= {willing(1), willing(2)};
  end
endmodule
