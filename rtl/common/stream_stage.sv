// Registers one word of a stream. Invariant: a stalled output does not change.
//
// Here and in every stream, a word moves when valid and ready are both high, and valid never
// waits for ready.
module stream_stage #(
  parameter int Width = 8
) (
  input  logic             clk_i,
  input  logic             rst_ni,
  input  logic             in_valid_i,
  output logic             in_ready_o,
  input  logic [Width-1:0] in_data_i,
  output logic             out_valid_o,
  input  logic             out_ready_i,
  output logic [Width-1:0] out_data_o
);
  assign in_ready_o = !out_valid_o || out_ready_i;

  always_ff @(posedge clk_i) begin
    if (!rst_ni) out_valid_o <= 1'b0;
    else if (in_ready_o) out_valid_o <= in_valid_i;
    if (in_valid_i && in_ready_o) out_data_o <= in_data_i;
  end

`ifdef FORMAL
  logic out_steady, out_resumes;

  stream_monitor #(Width) u_out (
    clk_i, rst_ni, out_valid_o, out_ready_i, out_data_o, out_steady, out_resumes
  );

  always_ff @(posedge clk_i) begin
    if (rst_ni) begin
      assert (out_steady);
      if ($past(rst_ni && in_valid_i && in_ready_o))
        assert (out_valid_o && out_data_o == $past(in_data_i));
      if ($past(rst_ni && out_ready_i && !in_valid_i)) assert (!out_valid_o);
      cover (out_resumes && in_valid_i);
    end
  end
`endif
endmodule
