// Watches a stream for the proofs. Its sender asserts steady_o, and its receiver may assume it.
module stream_monitor #(
  parameter int Width = 8
) (
  input  logic             clk_i,
  input  logic             rst_ni,
  input  logic             valid_i,
  input  logic             ready_i,
  input  logic [Width-1:0] data_i,
  output logic             steady_o,  // a word that was stalled is still there, unchanged
  output logic             resumes_o  // and moves now; covered, to show that stalls do happen
);
  logic stalled_q;
  logic [Width-1:0] data_q;

  assign steady_o  = !stalled_q || (valid_i && data_i == data_q);
  assign resumes_o = stalled_q && valid_i && ready_i;

  always_ff @(posedge clk_i) begin
    stalled_q <= rst_ni && valid_i && !ready_i;
    data_q    <= data_i;
  end
endmodule
