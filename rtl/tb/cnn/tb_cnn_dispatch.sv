// One program after another, with a reset before each. Some have a bad descriptor.
module tb_cnn_dispatch import tb_pkg::*, cnn_pkg::*; (input logic clk_i, rst_ni);
  bit running, finished_o, bad_o, in_valid_i, in_ready_o;
  bit [26:0] total_i;
  dma_t in_descriptor_i, out_descriptor_o, held;
  bit [Engines-1:0] out_valid_o, out_ready_i, done_i;
  bit [Engines-1:0][15:0] out_waits_o, done_counts_o, issued, done, promised;
  int offered, dispatched;

  cnn_dispatch u_dut (.*, .rst_ni(running));
  tb_progress u_finished (.*, .made_i(running && finished_o));
  tb_progress u_refused (.*, .made_i(running && bad_o));

  function automatic bit is_sound(dma_t descriptor);
    int ports = $countones(descriptor.ports);

    if (descriptor.op inside {OpLayer, OpAdd}) return 1;
    foreach (issued[e]) if (shortint'(issued[e] - descriptor.waits[e*16+:16]) < 0) return 0;
    case (descriptor.op)
      OpFeatures, OpWeights: return ports inside {1, 2};
      OpResiduals:           return ports == 1;
      OpStore:               return ports > 0;
      default:               return descriptor.op == OpTile;
    endcase
  endfunction

  function automatic dma_t random_descriptor();
    dma_t descriptor = {noise(), noise()};

    if (chance(98)) descriptor.op = 8'(1 + below(7));
    if (chance(80)) descriptor.ports = 4'(1 << below(4));
    if (descriptor.op <= OpTile)
      foreach (issued[e]) descriptor.waits[e*16+:16] = issued[e] + 16'(chance(1) - below(2));
    return descriptor;
  endfunction

  always @(posedge clk_i) begin
    automatic int engine = held.op < OpTile ? held.op - 1 : Compute;

    {in_valid_i, done_i} <= '0;
    if (!running) begin
      {issued, done, promised, offered, dispatched} = '0;
      {running, total_i} <= {1'b1, 27'(below(20))};
    end else begin
      `EXPECT(done_counts_o, done);
      if (bad_o) assert (!is_sound(held));
      if (finished_o) assert (dispatched == total_i && done == issued);
      if (out_valid_o != 0) begin
        assert (is_sound(held));
        `EXPECT({out_valid_o, out_descriptor_o}, {Engines'(1 << engine), held});
        `EXPECT(out_waits_o, held.op <= OpTile ? held.waits : done);
      end
      if ((out_valid_o & out_ready_i) != 0) begin
        dispatched++;
        if (held.op <= OpTile) issued[engine]++;
      end

      foreach (done[e]) begin
        done[e] += 16'(done_i[e]);
        if (promised[e] != issued[e] && willing(e)) begin
          done_i[e] <= 1;
          promised[e]++;
        end
      end
      if (in_valid_i && in_ready_o) held = in_descriptor_i;
      if (in_valid_i && !in_ready_o) begin
        in_valid_i <= 1;
      end else if (offered < total_i && willing(5)) begin
        {in_valid_i, in_descriptor_i} <= {1'b1, random_descriptor()};
        offered++;
      end
      if ((finished_o || bad_o) && chance(20)) {running, in_valid_i, done_i} <= '0;
    end
    foreach (done[e]) out_ready_i[e] <= willing(6 + e);
  end
endmodule
