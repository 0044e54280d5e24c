// Also the bench of its parts: axi_read_port, axi_write_port and axi_address_channel.
module tb_axi_masters import tb_pkg::*; (input logic clk_i, rst_ni);
  localparam int Readers = 4, Ports = axi_pkg::Ports, PullLatency = 4;

  bit [27:0] base_page_i = 28'h87fffff;
  bit halt_i, reads_idle_o, writes_idle_o, read_error_o, write_error_o;
  bit [Ports-1:0][3:0] events_o;
  bit [Readers-1:0] read_valid_i, read_ready_o;
  axi_pkg::burst_t [Readers-1:0] read_bursts_i;
  bit [Readers-1:0][1:0] read_ports_i;
  bit [Readers-1:0][Ports-1:0] beats_valid_o;
  axi_pkg::beat_t [Ports-1:0] beats_o;
  bit [Ports-1:0] write_valid_i, write_ready_o, pull_valid_o, pull_ready_i;
  axi_pkg::burst_t write_burst_i;
  bit [Ports-1:0][15:0] pull_positions_o, m_axi_wstrb_o;
  bit [Ports-1:0][127:0] pull_data_i, m_axi_rdata_i, m_axi_wdata_o;
  bit [Ports-1:0] m_axi_arvalid_o, m_axi_arready_i, m_axi_rvalid_i, m_axi_rready_o, m_axi_rlast_i;
  bit [Ports-1:0] m_axi_awvalid_o, m_axi_awready_i, m_axi_wvalid_o, m_axi_wready_i, m_axi_wlast_o;
  bit [Ports-1:0] m_axi_bvalid_i, m_axi_bready_o;
  bit [Ports-1:0][39:0] m_axi_araddr_o, m_axi_awaddr_o;
  bit [Ports-1:0][7:0] m_axi_arlen_o, m_axi_awlen_o;
  bit [Ports-1:0][2:0] m_axi_arsize_o, m_axi_awsize_o;
  bit [Ports-1:0][1:0] m_axi_arburst_o, m_axi_awburst_o, m_axi_rresp_i, m_axi_bresp_i;

  axi_masters #(.Readers(Readers), .PullLatency(PullLatency)) u_dut (.*);

  function automatic axi_pkg::burst_t random_burst();
    int last_beat = chance(98) ? below(12) : 255;
    return {16'($urandom), 8'(last_beat), 32'(256 * below(1 << 20) + below(256 - last_beat))};
  endfunction

  function automatic bit [39:0] address(axi_pkg::burst_t burst);
    return {base_page_i, 12'b0} + 16 * 40'(burst.offset);
  endfunction

  bit [Ports-1:0] reading, writing, read_failed, write_failed;

  for (genvar p = 0; p < Ports; p++) begin : g_port
    wire reads = m_axi_rvalid_i[p] && m_axi_rready_o[p];
    wire writes = m_axi_wvalid_o[p] && m_axi_wready_i[p];
    wire answers = m_axi_bvalid_i[p] && m_axi_bready_o[p];
    bit [Readers-1:0] receivers;
    bit [Readers+144:0] read_beats[$];
    bit [128:0] write_beats[$];
    int open_reads, open_writes;

    always_comb for (int r = 0; r < Readers; r++) receivers[r] = beats_valid_o[r][p];

    tb_axi_slave #(.Port(p)) u_slave (
      .*,
      .arvalid_i(m_axi_arvalid_o[p]),
      .arready_o(m_axi_arready_i[p]),
      .araddr_i (m_axi_araddr_o[p]),
      .arlen_i  (m_axi_arlen_o[p]),
      .rvalid_o (m_axi_rvalid_i[p]),
      .rready_i (m_axi_rready_o[p]),
      .rdata_o  (m_axi_rdata_i[p]),
      .rresp_o  (m_axi_rresp_i[p]),
      .rlast_o  (m_axi_rlast_i[p]),
      .awvalid_i(m_axi_awvalid_o[p]),
      .awready_o(m_axi_awready_i[p]),
      .wvalid_i (m_axi_wvalid_o[p]),
      .wready_o (m_axi_wready_i[p]),
      .wlast_i  (m_axi_wlast_o[p]),
      .bvalid_o (m_axi_bvalid_i[p]),
      .bready_i (m_axi_bready_o[p]),
      .bresp_o  (m_axi_bresp_i[p])
    );

    delay_line #(.Width(128), .Cycles(PullLatency)) u_ram (
      .clk_i,
      .data_i(pull_ready_i[p] ? pattern(pull_positions_o[p]) : '0),
      .data_o(pull_data_i[p])
    );

    tb_scoreboard #(.Width(48)) u_write_bursts (
      .*,
      .expects_i (write_valid_i[p] && write_ready_o[p]),
      .expected_i({address(write_burst_i), write_burst_i.last_beat}),
      .arrives_i (m_axi_awvalid_o[p] && m_axi_awready_i[p]),
      .actual_i  ({m_axi_awaddr_o[p], m_axi_awlen_o[p]})
    );
    tb_progress u_read_beats (.*, .made_i(receivers != 0));

    function automatic void expect_read(int reader, axi_pkg::burst_t burst);
      for (int i = 0; i <= burst.last_beat; i++) begin
        bit [127:0] data = pattern(address(burst) + 16 * i);
        bit last = i == burst.last_beat;
        read_beats.push_back({Readers'(1 << reader), last, burst.position + 16'(i), data});
      end
      open_reads++;
    endfunction

    function automatic void expect_write(axi_pkg::burst_t burst);
      for (int i = 0; i <= burst.last_beat; i++)
        write_beats.push_back({i == burst.last_beat, pattern(16'(burst.position + i))});
      open_writes++;
    endfunction

    always @(posedge clk_i) begin
      if (rst_ni) begin
        `EXPECT(events_o[p], {writing[p] && !writes, reading[p] && !reads, writes, reads});
        if (receivers != 0) begin
          `EXPECT({receivers, beats_o[p]}, read_beats[0]);
          read_beats.delete(0);
        end
        if (writes) begin
          `EXPECT({m_axi_wlast_o[p], m_axi_wdata_o[p]}, write_beats[0]);
          write_beats.delete(0);
        end

        for (int r = 0; r < Readers; r++)
          if (read_ready_o[r] && read_ports_i[r] == p) expect_read(r, read_bursts_i[r]);
        if (write_valid_i[p] && write_ready_o[p]) expect_write(write_burst_i);
        if (reads && m_axi_rlast_i[p]) open_reads--;
        if (answers) open_writes--;
        assert (open_reads <= axi_pkg::OpenBursts && open_writes <= axi_pkg::OpenBursts);
      end
      reading[p]      <= open_reads > 0;
      writing[p]      <= open_writes > 0;
      read_failed[p]  <= reads && m_axi_rresp_i[p] != 0;
      write_failed[p] <= answers && m_axi_bresp_i[p] != 0;
      pull_ready_i[p] <= willing(p * 8 + 5);
    end
  end

  tb_progress u_drained (.*, .made_i(halt_i && reads_idle_o && writes_idle_o));

  always @(posedge clk_i) begin
    if (rst_ni) begin
      `EXPECT({reads_idle_o, writes_idle_o}, {reading == 0, writing == 0});
      `EXPECT({read_error_o, write_error_o}, {read_failed != 0, write_failed != 0});
      `EXPECT(read_ready_o & ~read_valid_i, '0);
      if (halt_i) `EXPECT({read_ready_o, write_ready_o}, '0);

      for (int r = 0; r < Readers; r++) begin
        if (!read_valid_i[r] || read_ready_o[r]) begin
          read_valid_i[r]  <= willing(r * 8 + 6);
          read_bursts_i[r] <= random_burst();
          read_ports_i[r]  <= 2'($urandom);
        end
      end
      write_valid_i <= Ports'(willing(7)) << below(Ports);
      write_burst_i <= random_burst();
      halt_i        <= cycle % 4096 == 2000 || halt_i && (reading | writing) != 0;
    end
  end
endmodule
