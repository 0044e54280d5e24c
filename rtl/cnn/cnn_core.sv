// The peak-shift core: it runs a program of descriptors from memory, each layer of a quantised
// network as tiles that are loaded, computed and stored at the same time. docs/fpga.md has the
// block diagram and the formats.
//
// AXI port p is bit or slice p of each m_axi vector. The reset is synchronous, and must last four
// cycles. No output depends on an input in the same cycle.
module cnn_core #(
  parameter  int Pixels      = 4,  // 4 or 8; the array has 32 DSPs for each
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
  localparam int Engines = cnn_pkg::Engines;
  localparam int BurstBits = axi_pkg::BurstBits;
  localparam int BeatBits = axi_pkg::BeatBits;
  localparam int Fetch = 3;  // the reader after the three that load
  localparam int FetchPort = 2;

  localparam logic [31:0] Design = 32'h314e4e43;  // "CNN1"
  localparam logic [31:0] Version = 32'h00010000;
  localparam logic [31:0] Config = {
    4'b0,
    5'($clog2(cnn_pkg::ResidualWords * cnn_pkg::Lanes)),
    5'($clog2(cnn_pkg::OutputWords * cnn_pkg::Lanes)),
    5'($clog2(cnn_pkg::WeightWords * cnn_pkg::Lanes)),
    5'($clog2(cnn_pkg::FeatureWords * cnn_pkg::Lanes)),
    8'(Pixels)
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

  // Everything that belongs to a run is in reset unless `busy` is high.
  logic busy, halt, finished, reads_idle, writes_idle, steps, unused;
  logic read_error, write_error, bad_descriptor, fetch_outside, outside, overrun, conflict;
  logic [7:0] faults_q;
  logic [axi_pkg::PageBits-1:0] base_page;
  logic [19:0] size_pages;
  logic [31:0] program_offset, program_bytes;
  logic [Engines-2:0] starved;
  logic [Ports*4-1:0] port_events;
  logic [Engines-1:0] command_valid, command_ready, done;

  always_ff @(posedge clk_i) begin
    faults_q <=
        8'({conflict, overrun, outside || fetch_outside, bad_descriptor, write_error, read_error});
    if (halt) faults_q <= '0;
  end

  control_registers #(.Design(Design), .Version(Version), .Config(Config), .Events(6)) u_control (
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
    .events_i        ({starved, steps, |(command_valid & command_ready)}),
    .port_events_i   (port_events)
  );

  logic [Fetch:0] read_valid, read_ready;
  logic [(Fetch+1)*BurstBits-1:0] read_bursts;
  logic [Fetch*2-1:0] load_ports;
  logic [(Fetch+1)*Ports-1:0] beats_valid;
  logic [Ports*BeatBits-1:0] beats;
  logic [Ports-1:0] write_valid, write_ready, pull_valid, pull_ready;
  axi_pkg::burst_t write_burst;
  logic [Ports*16-1:0] pull_positions;
  logic [Ports*DataBits-1:0] pull_data;

  axi_masters #(.Readers(Fetch + 1), .PullLatency(cnn_pkg::OutputRamLatency + 1)) u_masters (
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
    .read_bursts_i   (read_bursts),
    .read_ports_i    ({2'(FetchPort), load_ports}),
    .beats_valid_o   (beats_valid),
    .beats_o         (beats),
    .write_valid_i   (write_valid),
    .write_ready_o   (write_ready),
    .write_burst_i   (write_burst),
    .pull_valid_o    (pull_valid),
    .pull_ready_i    (pull_ready),
    .pull_positions_o(pull_positions),
    .pull_data_i     (pull_data),
    .*
  );

  logic fetched_valid, fetched_ready;
  logic [cnn_pkg::DescriptorBits-1:0] fetched, command;
  logic [cnn_pkg::WaitBits-1:0] waits, done_counts;

  assign unused = ^{program_offset[3:0], program_bytes[4:0], beats_valid[Fetch*Ports+:Ports]};

  axi_fetch u_fetch (
    .clk_i,
    .rst_ni       (busy),
    .size_pages_i (size_pages),
    .offset_i     (program_offset[31:4]),
    .words_i      (program_bytes[31:5]),
    .outside_o    (fetch_outside),
    .burst_valid_o(read_valid[Fetch]),
    .burst_ready_i(read_ready[Fetch]),
    .burst_o      (read_bursts[Fetch*BurstBits+:BurstBits]),
    .beat_valid_i (beats_valid[Fetch*Ports+FetchPort]),
    .beat_i       (beats[FetchPort*BeatBits+:BeatBits]),
    .word_valid_o (fetched_valid),
    .word_ready_i (fetched_ready),
    .word_o       (fetched)
  );

  cnn_dispatch u_dispatch (
    .clk_i,
    .rst_ni          (busy),
    .total_i         (program_bytes[31:5]),
    .finished_o      (finished),
    .bad_o           (bad_descriptor),
    .in_valid_i      (fetched_valid),
    .in_ready_o      (fetched_ready),
    .in_descriptor_i (fetched),
    .out_valid_o     (command_valid),
    .out_ready_i     (command_ready),
    .out_descriptor_o(command),
    .out_waits_o     (waits),
    .done_i          (done),
    .done_counts_o   (done_counts)
  );

  cnn_engines #(.Pixels(Pixels)) u_engines (
    .clk_i,
    .rst_ni          (busy),
    .size_pages_i    (size_pages),
    .outside_o       (outside),
    .overrun_o       (overrun),
    .conflict_o      (conflict),
    .steps_o         (steps),
    .starved_o       (starved),
    .command_valid_i (command_valid),
    .command_ready_o (command_ready),
    .command_i       (command),
    .waits_i         (waits),
    .done_o          (done),
    .done_counts_i   (done_counts),
    .read_valid_o    (read_valid[Fetch-1:0]),
    .read_ready_i    (read_ready[Fetch-1:0]),
    .read_bursts_o   (read_bursts[Fetch*BurstBits-1:0]),
    .read_ports_o    (load_ports),
    .beats_valid_i   (beats_valid[Fetch*Ports-1:0]),
    .beats_i         (beats),
    .write_valid_o   (write_valid),
    .write_ready_i   (write_ready),
    .write_burst_o   (write_burst),
    .writes_idle_i   (writes_idle),
    .pull_valid_i    (pull_valid),
    .pull_ready_o    (pull_ready),
    .pull_positions_i(pull_positions),
    .pull_data_o     (pull_data)
  );
endmodule
