// The life of one run.
//
//   Idle --start--> Running --finished, a fault or abort--> Stopping --bus idle--> Idle
//
// Bursts that have begun always end, so that the interconnect stays usable. On the way back to
// Idle, a run that was not aborted raises either done or error.
module run_control (
  input  logic       clk_i,
  input  logic       rst_ni,
  input  logic       start_i,
  input  logic       abort_i,
  input  logic       clear_done_i,
  input  logic       clear_error_i,
  input  logic       finished_i,
  input  logic [7:0] faults_i,
  input  logic       bus_idle_i,
  output logic       busy_o,         // while it is low, the design holds its engines in reset
  output logic       halt_o,         // no new burst may begin
  output logic       done_o,
  output logic       error_o,
  output logic [7:0] causes_o        // the faults that ended the last run
);
  logic aborted_q;
  logic starts, ends;

  assign starts = start_i && !abort_i && !busy_o;
  assign ends   = busy_o && halt_o && bus_idle_i;

  always_ff @(posedge clk_i) begin
    if (!rst_ni) begin
      busy_o <= 1'b0;
      halt_o <= 1'b1;
    end else if (starts) begin
      busy_o <= 1'b1;
      halt_o <= 1'b0;
    end else begin
      if (finished_i || abort_i || faults_i != '0) halt_o <= 1'b1;
      if (ends) busy_o <= 1'b0;
    end
  end

  always_ff @(posedge clk_i) begin
    if (!rst_ni || starts || abort_i) begin
      aborted_q <= abort_i;
      done_o    <= 1'b0;
      error_o   <= 1'b0;
      causes_o  <= '0;
    end else begin
      if (!halt_o) causes_o <= faults_i;
      if (clear_done_i) done_o <= 1'b0;
      if (clear_error_i) error_o <= 1'b0;
      if (ends && !aborted_q) begin
        done_o  <= causes_o == '0;
        error_o <= causes_o != '0;
      end
    end
  end

`ifdef FORMAL
  always_ff @(posedge clk_i) begin
    if (rst_ni) begin
      assert (busy_o || halt_o);
      assert (!(done_o && error_o) && !(busy_o && (done_o || error_o)));
      if (done_o) assert (causes_o == '0);
      if (error_o) assert (causes_o != '0);
      if ($past(rst_ni && busy_o) && !busy_o) assert ($past(halt_o && bus_idle_i));
      if ($past(rst_ni && busy_o && (abort_i || faults_i != '0))) assert (halt_o);
      cover (done_o);
      cover (error_o);
    end
  end
`endif
endmodule
