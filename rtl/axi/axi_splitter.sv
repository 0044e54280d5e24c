// Cuts a transfer into bursts, one in three cycles at most. A burst ends with its run, at the
// longest length allowed, or at the end of a 4 KiB page, whichever comes first. At a burst outside
// the block it stops for good.
module axi_splitter (
  input  logic               clk_i,
  input  logic               rst_ni,
  input  logic [19:0]        size_pages_i,

  input  logic               transfer_valid_i,
  output logic               transfer_ready_o,  // high once every burst has been taken
  input  axi_pkg::transfer_t transfer_i,

  output logic               burst_valid_o,
  input  logic               burst_ready_i,
  output axi_pkg::burst_t    burst_o,

  output logic               outside_o
);
  typedef enum logic [2:0] {
    Idle,
    Measure,
    Cut,
    Offer,
    Outside
  } state_e;

  state_e state_q;
  logic [31:0] stride_q, run_last_beat_q;
  logic [7:0] last_burst_beat_q;

  logic [31:0] offset_q, next_run_q;
  logic [31:0] beats_after_q;  // in this run, after the one at offset_q
  logic [15:0] runs_after_q, position_q;
  logic [7:0] limit_q, last_beat_q;
  logic run_is_short_q, is_last_run_q, is_outside_q, ends_run_q;

  logic [7:0] beats_after_in_page;
  logic ends_run;
  logic [8:0] beats_q;

  assign transfer_ready_o    = state_q == Idle;
  assign burst_valid_o       = state_q == Offer;
  assign outside_o           = state_q == Outside;
  assign burst_o             = {position_q, last_beat_q, offset_q};
  assign beats_after_in_page = ~offset_q[7:0];
  assign ends_run            = run_is_short_q && beats_after_q[7:0] <= limit_q;

  always_ff @(posedge clk_i) begin
    case (state_q)
      Idle: begin
        stride_q          <= transfer_i.stride;
        run_last_beat_q   <= transfer_i.last_beat;
        last_burst_beat_q <= transfer_i.last_burst_beat;
        offset_q          <= transfer_i.offset;
        next_run_q        <= transfer_i.offset + transfer_i.stride;
        beats_after_q     <= transfer_i.last_beat;
        runs_after_q      <= transfer_i.last_run;
        position_q        <= transfer_i.position;
        if (transfer_valid_i) state_q <= Measure;
      end
      Measure: begin
        limit_q <= beats_after_in_page < last_burst_beat_q ? beats_after_in_page
                                                           : last_burst_beat_q;
        run_is_short_q <= beats_after_q[31:8] == '0;
        is_last_run_q  <= runs_after_q == '0;
        is_outside_q   <= offset_q[31:8] >= 24'(size_pages_i);
        state_q        <= Cut;
      end
      Cut: begin
        ends_run_q  <= ends_run;
        last_beat_q <= ends_run ? beats_after_q[7:0] : limit_q;
        beats_q     <= ends_run ? beats_after_q[7:0] + 9'd1 : limit_q + 9'd1;
        state_q     <= is_outside_q ? Outside : Offer;
      end
      Offer: begin
        if (burst_ready_i) begin
          position_q <= position_q + 16'(beats_q);
          if (ends_run_q) begin
            offset_q      <= next_run_q;
            next_run_q    <= next_run_q + stride_q;
            beats_after_q <= run_last_beat_q;
            runs_after_q  <= runs_after_q - 1'b1;
          end else begin
            offset_q      <= offset_q + 32'(beats_q);
            beats_after_q <= beats_after_q - 32'(beats_q);
          end
          state_q <= ends_run_q && is_last_run_q ? Idle : Measure;
        end
      end
      default: ;
    endcase
    if (!rst_ni) state_q <= Idle;
  end

`ifdef FORMAL
  logic burst_steady, burst_resumes;

  stream_monitor #(axi_pkg::BurstBits) u_burst (
    clk_i, rst_ni, burst_valid_o, burst_ready_i, burst_o, burst_steady, burst_resumes
  );

  always_ff @(posedge clk_i) begin
    if (rst_ni) begin
      assume ($stable(size_pages_i));
      assert (burst_steady);
      if (burst_valid_o) begin
        assert (axi_pkg::fits_page(burst_o.offset[7:0], burst_o.last_beat));
        assert (burst_o.offset[31:8] < size_pages_i);
        assert (burst_o.last_beat <= last_burst_beat_q && burst_o.last_beat <= beats_after_q);
        assert (beats_q == burst_o.last_beat + 1);
      end
      cover (burst_resumes && burst_o.last_beat == 8'hff);
      cover (burst_resumes && !ends_run_q && burst_o.last_beat < last_burst_beat_q);  // at a page
      cover (outside_o);
    end
  end
`endif
endmodule
