// Counts the cycles in which each event is high, two cycles late. The counts wrap at 32 bits.
module event_counters #(
  parameter int Count = 4
) (
  input  logic                clk_i,
  input  logic                clear_i,
  input  logic [   Count-1:0] events_i,
  output logic [Count*32-1:0] counts_o
);
  logic [Count-1:0] events_q;

  always_ff @(posedge clk_i) events_q <= clear_i ? '0 : events_i;

  for (genvar i = 0; i < Count; i++) begin : g_counter
    logic [31:0] count_q;

    assign counts_o[i*32+:32] = count_q;

    always_ff @(posedge clk_i) begin
      if (clear_i) count_q <= '0;
      else if (events_q[i]) count_q <= count_q + 1'b1;
    end
  end
endmodule
