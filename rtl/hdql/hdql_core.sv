// The HDQL core: it keeps a hyperdimensional Q model on chip, and runs a program of commands from
// memory that choose actions with it and teach it. docs/hdql-core.md has the block diagram and the
// formats.
//
// The ports are those of every design, of which it uses AXI port 0 alone. The reset is synchronous,
// and must last four cycles. No output depends on an input in the same cycle.
module hdql_core #(
  localparam int Ports       = axi_pkg::Ports,
  localparam int AddressBits = axi_pkg::AddressBits,
  localparam int DataBits    = axi_pkg::DataBits
) (
  input  logic                         clk_i,
  input  logic                         rst_ni,
  output logic                         irq_o,

  input  logic                         s_axil_awvalid_i,
  output logic                         s_axil_awready_o,
  input  logic [                 11:0] s_axil_awaddr_i,
  input  logic                         s_axil_wvalid_i,
  output logic                         s_axil_wready_o,
  input  logic [                 31:0] s_axil_wdata_i,
  input  logic [                  3:0] s_axil_wstrb_i,
  output logic                         s_axil_bvalid_o,
  input  logic                         s_axil_bready_i,
  output logic [                  1:0] s_axil_bresp_o,
  input  logic                         s_axil_arvalid_i,
  output logic                         s_axil_arready_o,
  input  logic [                 11:0] s_axil_araddr_i,
  output logic                         s_axil_rvalid_o,
  input  logic                         s_axil_rready_i,
  output logic [                 31:0] s_axil_rdata_o,
  output logic [                  1:0] s_axil_rresp_o,

  output logic [            Ports-1:0] m_axi_arvalid_o,
  input  logic [            Ports-1:0] m_axi_arready_i,
  output logic [Ports*AddressBits-1:0] m_axi_araddr_o,
  output logic [          Ports*8-1:0] m_axi_arlen_o,
  output logic [          Ports*3-1:0] m_axi_arsize_o,
  output logic [          Ports*2-1:0] m_axi_arburst_o,
  input  logic [            Ports-1:0] m_axi_rvalid_i,
  output logic [            Ports-1:0] m_axi_rready_o,
  input  logic [   Ports*DataBits-1:0] m_axi_rdata_i,
  input  logic [          Ports*2-1:0] m_axi_rresp_i,
  input  logic [            Ports-1:0] m_axi_rlast_i,
  output logic [            Ports-1:0] m_axi_awvalid_o,
  input  logic [            Ports-1:0] m_axi_awready_i,
  output logic [Ports*AddressBits-1:0] m_axi_awaddr_o,
  output logic [          Ports*8-1:0] m_axi_awlen_o,
  output logic [          Ports*3-1:0] m_axi_awsize_o,
  output logic [          Ports*2-1:0] m_axi_awburst_o,
  output logic [            Ports-1:0] m_axi_wvalid_o,
  input  logic [            Ports-1:0] m_axi_wready_i,
  output logic [   Ports*DataBits-1:0] m_axi_wdata_o,
  output logic [ Ports*DataBits/8-1:0] m_axi_wstrb_o,
  output logic [            Ports-1:0] m_axi_wlast_o,
  input  logic [            Ports-1:0] m_axi_bvalid_i,
  output logic [            Ports-1:0] m_axi_bready_o,
  input  logic [          Ports*2-1:0] m_axi_bresp_i
);
  localparam int BurstBits = axi_pkg::BurstBits;
  localparam int BeatBits = axi_pkg::BeatBits;

  // The two readers.
  localparam int Load = 0;
  localparam int Fetch = 1;

  localparam logic [31:0] Design = 32'h31514448;  // "HDQ1"
  localparam logic [31:0] Version = 32'h00010000;
  localparam logic [31:0] Config = {
    4'b0,
    5'(hdql_pkg::ResultBits),
    5'(hdql_pkg::RowBits),
    5'(hdql_pkg::GroupBits),
    5'(hdql_pkg::ChunkBits),
    8'(hdql_pkg::Lanes)
  };

  logic write;
  logic [9:0] write_index, read_index;
  logic [31:0] write_data, read_data;

  axil_slave u_slave (
    .clk_i,
    .rst_ni,
    .awvalid_i    (s_axil_awvalid_i),
    .awready_o    (s_axil_awready_o),
    .awaddr_i     (s_axil_awaddr_i),
    .wvalid_i     (s_axil_wvalid_i),
    .wready_o     (s_axil_wready_o),
    .wdata_i      (s_axil_wdata_i),
    .wstrb_i      (s_axil_wstrb_i),
    .bvalid_o     (s_axil_bvalid_o),
    .bready_i     (s_axil_bready_i),
    .bresp_o      (s_axil_bresp_o),
    .arvalid_i    (s_axil_arvalid_i),
    .arready_o    (s_axil_arready_o),
    .araddr_i     (s_axil_araddr_i),
    .rvalid_o     (s_axil_rvalid_o),
    .rready_i     (s_axil_rready_i),
    .rdata_o      (s_axil_rdata_o),
    .rresp_o      (s_axil_rresp_o),
    .write_o      (write),
    .write_index_o(write_index),
    .write_data_o (write_data),
    .read_index_o (read_index),
    .read_data_i  (read_data)
  );

  // What belongs to a run is in reset unless `busy` is high. The RAMs keep their contents.
  logic busy, halt, finished, reads_idle, writes_idle, dispatched, steps, updated, unused;
  logic read_error, write_error, bad_command, fetch_outside, copy_outside, copy_overrun, overrun;
  logic [7:0] faults_q;
  logic [axi_pkg::PageBits-1:0] base_page;
  logic [19:0] size_pages;
  logic [31:0] program_offset, program_bytes;
  logic [Ports*4-1:0] port_events;

  always_ff @(posedge clk_i) begin
    faults_q <= 8'({
      overrun || copy_overrun, fetch_outside || copy_outside, bad_command, write_error, read_error
    });
    if (halt) faults_q <= '0;
  end

  control_registers #(.Design(Design), .Version(Version), .Config(Config), .Events(3)) u_control (
    .clk_i,
    .rst_ni,
    .irq_o,
    .write_i         (write),
    .write_index_i   (write_index),
    .write_data_i    (write_data),
    .read_index_i    (read_index),
    .read_data_o     (read_data),
    .base_page_o     (base_page),
    .size_pages_o    (size_pages),
    .program_offset_o(program_offset),
    .program_bytes_o (program_bytes),
    .busy_o          (busy),
    .halt_o          (halt),
    .finished_i      (finished),
    .faults_i        (faults_q),
    .bus_idle_i      (reads_idle && writes_idle),
    .events_i        ({updated, steps, dispatched}),
    .port_events_i   ((Ports * 4)'(port_events[3:0]))
  );

  logic [Fetch:0] read_valid, read_ready;
  logic [(Fetch+1)*Ports-1:0] beats_valid;
  logic [Ports*BeatBits-1:0] beats;
  logic write_valid;
  logic [Ports-1:0] write_ready, pull_valid;
  logic [BurstBits-1:0] fetch_burst, copy_burst;
  logic [Ports*16-1:0] pull_positions;
  logic [DataBits-1:0] pull_data;

  axi_masters #(.Readers(Fetch + 1), .PullLatency(hdql_pkg::PullLatency)) u_masters (
    .clk_i,
    .rst_ni,
    .base_page_i     (base_page),
    .halt_i          (halt),
    .reads_idle_o    (reads_idle),
    .writes_idle_o   (writes_idle),
    .read_error_o    (read_error),
    .write_error_o   (write_error),
    .events_o        (port_events),
    .read_valid_i    (read_valid),
    .read_ready_o    (read_ready),
    .read_bursts_i   ({fetch_burst, copy_burst}),
    .read_ports_i    (4'b0),
    .beats_valid_o   (beats_valid),
    .beats_o         (beats),
    .write_valid_i   (Ports'(write_valid)),
    .write_ready_o   (write_ready),
    .write_burst_i   (copy_burst),
    .pull_valid_o    (pull_valid),
    .pull_ready_i    ({Ports{1'b1}}),
    .pull_positions_o(pull_positions),
    .pull_data_i     ((Ports * DataBits)'(pull_data)),
    .*
  );

  logic fetched_valid, fetched_ready, look_valid, look_ready, copy_valid, copy_ready, pipeline_idle;
  logic [hdql_pkg::CommandBits-1:0] fetched, command;
  logic [1:0] copied_ram;
  hdql_pkg::settings_t settings;

  assign unused = ^{
    program_offset[3:0], program_bytes[4:0], port_events, beats_valid, beats, write_ready,
    pull_valid, pull_positions
  };

  axi_fetch u_fetch (
    .clk_i,
    .rst_ni       (busy),
    .size_pages_i (size_pages),
    .offset_i     (program_offset[31:4]),
    .words_i      (program_bytes[31:5]),
    .outside_o    (fetch_outside),
    .burst_valid_o(read_valid[Fetch]),
    .burst_ready_i(read_ready[Fetch]),
    .burst_o      (fetch_burst),
    .beat_valid_i (beats_valid[Fetch*Ports]),
    .beat_i       (beats[BeatBits-1:0]),
    .word_valid_o (fetched_valid),
    .word_ready_i (fetched_ready),
    .word_o       (fetched)
  );

  hdql_dispatch u_dispatch (
    .clk_i,
    .rst_ni         (busy),
    .total_i        (program_bytes[31:5]),
    .finished_o     (finished),
    .bad_o          (bad_command),
    .overrun_o      (copy_overrun),
    .dispatched_o   (dispatched),
    .in_valid_i     (fetched_valid),
    .in_ready_o     (fetched_ready),
    .in_command_i   (fetched),
    .command_o      (command),
    .look_valid_o   (look_valid),
    .look_ready_i   (look_ready),
    .pipeline_idle_i(pipeline_idle),
    .copy_valid_o   (copy_valid),
    .copy_ready_i   (copy_ready),
    .settings_o     (settings)
  );

  hdql_dma u_dma (
    .clk_i,
    .rst_ni       (busy),
    .size_pages_i (size_pages),
    .outside_o    (copy_outside),
    .copy_valid_i (copy_valid),
    .copy_ready_o (copy_ready),
    .copy_i       (command),
    .ram_o        (copied_ram),
    .read_valid_o (read_valid[Load]),
    .read_ready_i (read_ready[Load]),
    .write_valid_o(write_valid),
    .write_ready_i(write_ready[0]),
    .burst_o      (copy_burst),
    .bus_idle_i   (reads_idle && writes_idle)
  );

  hdql_datapath u_datapath (
    .clk_i,
    .rst_ni         (busy),
    .settings_i     (settings),
    .idle_o         (pipeline_idle),
    .overrun_o      (overrun),
    .steps_o        (steps),
    .updated_o      (updated),
    .look_valid_i   (look_valid),
    .look_ready_o   (look_ready),
    .look_i         (command),
    .load_valid_i   (beats_valid[Load*Ports]),
    .load_i         (beats[BeatBits-1:0]),
    .pull_ram_i     (copied_ram),
    .pull_position_i(pull_positions[15:0]),
    .pull_data_o    (pull_data)
  );
endmodule
