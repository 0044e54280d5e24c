// Checks bursts against their transfer, which it cuts up a beat at a time.
module tb_bursts (
  input  logic               clk_i,
  input  logic               rst_ni,
  input  logic               starts_i,
  input  axi_pkg::transfer_t transfer_i,
  input  logic               moves_i,
  input  axi_pkg::burst_t    burst_i,
  output bit                 all_moved_o
);
  axi_pkg::burst_t due[$];

  function automatic void cut(axi_pkg::transfer_t transfer);
    axi_pkg::burst_t burst;
    bit [15:0] position = transfer.position;
    bit open = 0;

    for (int run = 0; run <= transfer.last_run; run++) begin
      for (int beat = 0; beat <= transfer.last_beat; beat++) begin
        int offset = transfer.offset + run * transfer.stride + beat;
        if (open) burst.last_beat++;
        else burst = {position, 8'd0, offset};
        position++;
        open = beat != transfer.last_beat && burst.last_beat != transfer.last_burst_beat &&
            (offset + 1) * 16 % 4096 != 0;
        if (!open) due.push_back(burst);
      end
    end
  endfunction

  tb_progress u_checked (.*, .made_i(moves_i));

  always @(posedge clk_i) begin
    if (rst_ni && starts_i) begin
      `EXPECT(due.size(), 0);
      cut(transfer_i);
    end
    if (rst_ni && moves_i) begin
      assert (due.size() > 0);
      `EXPECT(burst_i, due[0]);
      due.delete(0);
    end
    all_moved_o <= due.size() == 0;
  end
endmodule
