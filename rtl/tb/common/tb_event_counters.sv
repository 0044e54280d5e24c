module tb_event_counters import tb_pkg::*; (input logic clk_i, rst_ni);
  bit clear_i = 1;
  bit [2:0] events_i;
  bit [2:0][31:0] counts_o, counts, late_counts;

  event_counters #(.Count(3)) u_dut (.*);
  tb_progress u_cleared (.*, .made_i(clear_i));

  always @(posedge clk_i) begin
    if (rst_ni) `EXPECT(counts_o, late_counts);
    late_counts <= clear_i ? '0 : counts;
    for (int i = 0; i < 3; i++) begin
      counts[i]   <= clear_i ? 0 : counts[i] + 32'(events_i[i]);
      events_i[i] <= willing(i);
    end
    clear_i <= below(500) == 0;
  end
endmodule
