// Every bench, side by side on one clock, because a Verilator build takes longer than a run.
module benches (
  input logic clk_i
);
  bit rst_ni;

  always @(posedge clk_i) begin
    tb_pkg::cycle <= tb_pkg::cycle + 1;
    rst_ni        <= tb_pkg::cycle >= 3;
  end

`ifdef ONLY
  `ONLY u_only (.*);
`else
  tb_stream_stage u_stream_stage (.*);
  tb_stream_fifo u_stream_fifo (.*);
  tb_delay_line u_delay_line (.*);
  tb_valid_line u_valid_line (.*);
  tb_dual_port_ram u_dual_port_ram (.*);
  tb_event_counters u_event_counters (.*);
  tb_run_control u_run_control (.*);
  tb_control_registers u_control_registers (.*);
  tb_axil_slave u_axil_slave (.*);
  tb_axi_splitter u_axi_splitter (.*);
  tb_axi_fetch u_axi_fetch (.*);
  tb_axi_masters u_axi_masters (.*);
  tb_cnn_multiplier u_cnn_multiplier (.*);
  tb_cnn_dot u_cnn_dot (.*);
  tb_cnn_array u_cnn_array (.*);
  tb_cnn_route u_cnn_route (.*);
  tb_cnn_scale u_cnn_scale (.*);
  tb_cnn_clamp u_cnn_clamp (.*);
  tb_cnn_requantize u_cnn_requantize (.*);
  tb_cnn_add u_cnn_add (.*);
  tb_cnn_loop u_cnn_loop (.*);
  tb_cnn_sequencer u_cnn_sequencer (.*);
  tb_cnn_queue u_cnn_queue (.*);
  tb_cnn_dispatch u_cnn_dispatch (.*);
  tb_cnn_load u_cnn_load (.*);
  tb_cnn_store u_cnn_store (.*);
  tb_cnn_input_ram u_cnn_input_ram (.*);
  tb_cnn_output_ram u_cnn_output_ram (.*);
  tb_cnn_compute u_cnn_compute (.*);
  tb_hdql_encoder u_hdql_encoder (.*);
  tb_hdql_readout u_hdql_readout (.*);
  tb_hdql_value u_hdql_value (.*);
  tb_hdql_gain u_hdql_gain (.*);
`endif
endmodule
