// A queue of Depth words, and one more in its output register. A word takes two cycles to pass,
// and one can pass in every cycle. No output depends on an input in the same cycle.
module stream_fifo #(
  parameter int Width = 8,
  parameter int Depth = 16  // a power of two, from 2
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
  localparam int IndexBits = $clog2(Depth);

  (* ram_style = "distributed" *) logic [Width-1:0] words_q[Depth];
  logic [IndexBits-1:0] head_q, tail_q;
  logic [  IndexBits:0] count_q;
  logic head_valid, head_ready, push, pop;

  assign in_ready_o = !count_q[IndexBits];
  assign head_valid = count_q != '0;
  assign push       = in_valid_i && in_ready_o;
  assign pop        = head_valid && head_ready;

  always_ff @(posedge clk_i) begin
    if (push) words_q[tail_q] <= in_data_i;
  end

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      head_q  <= '0;
      tail_q  <= '0;
      count_q <= '0;
    end else begin
      if (push) tail_q <= tail_q + 1'b1;
      if (pop) head_q <= head_q + 1'b1;
      if (push && !pop) count_q <= count_q + 1'b1;
      if (pop && !push) count_q <= count_q - 1'b1;
    end
  end

  stream_stage #(.Width(Width)) u_output (
    .clk_i,
    .rst_ni,
    .in_valid_i(head_valid),
    .in_ready_o(head_ready),
    .in_data_i (words_q[head_q]),
    .out_valid_o,
    .out_ready_i,
    .out_data_o
  );

`ifdef FORMAL
  // The solver picks any word on its way in. It must come out unchanged, and in its turn.
  logic out_steady, out_resumes, leaves, watching_q;
  logic [Width-1:0] watched_q;
  logic [IndexBits:0] ahead_q;
  logic [IndexBits-1:0] place;
  (* anyseq *) logic picks;

  assign leaves = out_valid_o && out_ready_i;
  assign place  = head_q + ahead_q - out_valid_o;

  stream_monitor #(Width) u_out (
    clk_i, rst_ni, out_valid_o, out_ready_i, out_data_o, out_steady, out_resumes
  );

  always_ff @(posedge clk_i) begin
    if (!watching_q) begin
      watching_q <= push && picks;
      watched_q  <= in_data_i;
      ahead_q    <= count_q + out_valid_o - leaves;
    end else if (leaves) begin
      watching_q <= ahead_q != '0;
      ahead_q    <= ahead_q - 1'b1;
    end
    if (!rst_ni) watching_q <= 1'b0;
  end

  always_comb begin
    if (rst_ni) begin
      assert (out_steady);
      assert (count_q <= Depth && IndexBits'(head_q + count_q) == tail_q);
      if (watching_q) begin
        assert (ahead_q < count_q + out_valid_o);
        assert (watched_q == (out_valid_o && ahead_q == '0 ? out_data_o : words_q[place]));
      end
      cover (out_resumes && !in_ready_o && watching_q && ahead_q == '0);
    end
  end
`endif
endmodule
