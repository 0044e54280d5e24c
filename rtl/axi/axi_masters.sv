// The four AXI4 masters, with the switch that lets any reader use any port, burst by burst.
// Readers take turns, a cycle each. In every vector, port or reader i has bit or slice i.
module axi_masters #(
  parameter  int Readers     = 4,  // a power of two, from 2
  parameter  int PullLatency = 3,
  localparam int Ports       = axi_pkg::Ports,
  localparam int AddressBits = axi_pkg::AddressBits,
  localparam int DataBits    = axi_pkg::DataBits,
  localparam int BurstBits   = axi_pkg::BurstBits,
  localparam int BeatBits    = axi_pkg::BeatBits
) (
  input  logic                         clk_i,
  input  logic                         rst_ni,
  input  logic [axi_pkg::PageBits-1:0] base_page_i,
  input  logic                         halt_i,
  output logic                         reads_idle_o,
  output logic                         writes_idle_o,
  output logic                         read_error_o,
  output logic                         write_error_o,
  output logic [          Ports*4-1:0] events_o,         // a read or write beat; a stall of either

  input  logic [          Readers-1:0] read_valid_i,
  output logic [          Readers-1:0] read_ready_o,
  input  logic [Readers*BurstBits-1:0] read_bursts_i,
  input  logic [        Readers*2-1:0] read_ports_i,
  output logic [    Readers*Ports-1:0] beats_valid_o,    // for each reader, a bit for each port
  output logic [   Ports*BeatBits-1:0] beats_o,

  input  logic [            Ports-1:0] write_valid_i,
  output logic [            Ports-1:0] write_ready_o,
  input  axi_pkg::burst_t              write_burst_i,
  output logic [            Ports-1:0] pull_valid_o,
  input  logic [            Ports-1:0] pull_ready_i,
  output logic [         Ports*16-1:0] pull_positions_o,
  input  logic [   Ports*DataBits-1:0] pull_data_i,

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
  localparam int ReaderBits = $clog2(Readers);
  localparam logic [2:0] WholeBeats = 3'($clog2(DataBits / 8));
  localparam logic [1:0] Incrementing = 2'b01;

  assign m_axi_arsize_o  = {Ports{WholeBeats}};
  assign m_axi_awsize_o  = {Ports{WholeBeats}};
  assign m_axi_arburst_o = {Ports{Incrementing}};
  assign m_axi_awburst_o = {Ports{Incrementing}};
  assign m_axi_wstrb_o   = '1;

  logic [Ports-1:0] port_ready, reads_idle, writes_idle, read_errors, write_errors;

  assign reads_idle_o  = &reads_idle;
  assign writes_idle_o = &writes_idle;
  assign read_error_o  = |read_errors;
  assign write_error_o = |write_errors;

  // A reader's offer is copied in one cycle and taken in the next, which its stream allows
  // because an offer does not change until it is taken.
  logic [ReaderBits-1:0] turn_q, reader_q;
  logic [Ports-1:0] offered_q;
  axi_pkg::burst_t burst_q;

  always_ff @(posedge clk_i) begin
    turn_q   <= turn_q + 1'b1;
    reader_q <= turn_q;
    for (int r = 0; r < Readers; r++) begin
      if (turn_q == ReaderBits'(r)) begin
        burst_q   <= read_bursts_i[r*BurstBits+:BurstBits];
        offered_q <= Ports'(read_valid_i[r]) << read_ports_i[r*2+:2];
      end
    end
    if (!rst_ni || halt_i) {turn_q, offered_q} <= '0;
  end

  assign read_ready_o = Readers'(|(offered_q & port_ready)) << reader_q;

  for (genvar p = 0; p < Ports; p++) begin : g_port
    logic beat_valid, reads, writes;
    logic [ReaderBits-1:0] owner;

    assign reads  = m_axi_rvalid_i[p] && m_axi_rready_o[p];
    assign writes = m_axi_wvalid_o[p] && m_axi_wready_i[p];
    assign events_o[p*4+:4] = {!writes_idle[p] && !writes, !reads_idle[p] && !reads, writes, reads};

    for (genvar r = 0; r < Readers; r++) begin : g_reader
      assign beats_valid_o[r*Ports+p] = beat_valid && owner == ReaderBits'(r);
    end

    axi_read_port #(.OwnerBits(ReaderBits)) u_read (
      .clk_i,
      .rst_ni,
      .base_page_i,
      .halt_i,
      .idle_o       (reads_idle[p]),
      .error_o      (read_errors[p]),
      .burst_valid_i(offered_q[p]),
      .burst_ready_o(port_ready[p]),
      .burst_i      (burst_q),
      .burst_owner_i(reader_q),
      .beat_valid_o (beat_valid),
      .beat_o       (beats_o[p*BeatBits+:BeatBits]),
      .beat_owner_o (owner),
      .arvalid_o    (m_axi_arvalid_o[p]),
      .arready_i    (m_axi_arready_i[p]),
      .araddr_o     (m_axi_araddr_o[p*AddressBits+:AddressBits]),
      .arlen_o      (m_axi_arlen_o[p*8+:8]),
      .rvalid_i     (m_axi_rvalid_i[p]),
      .rready_o     (m_axi_rready_o[p]),
      .rdata_i      (m_axi_rdata_i[p*DataBits+:DataBits]),
      .rresp_i      (m_axi_rresp_i[p*2+:2]),
      .rlast_i      (m_axi_rlast_i[p])
    );

    axi_write_port #(.Latency(PullLatency)) u_write (
      .clk_i,
      .rst_ni,
      .base_page_i,
      .halt_i,
      .idle_o         (writes_idle[p]),
      .error_o        (write_errors[p]),
      .burst_valid_i  (write_valid_i[p]),
      .burst_ready_o  (write_ready_o[p]),
      .burst_i        (write_burst_i),
      .pull_valid_o   (pull_valid_o[p]),
      .pull_ready_i   (pull_ready_i[p]),
      .pull_position_o(pull_positions_o[p*16+:16]),
      .pull_data_i    (pull_data_i[p*DataBits+:DataBits]),
      .awvalid_o      (m_axi_awvalid_o[p]),
      .awready_i      (m_axi_awready_i[p]),
      .awaddr_o       (m_axi_awaddr_o[p*AddressBits+:AddressBits]),
      .awlen_o        (m_axi_awlen_o[p*8+:8]),
      .wvalid_o       (m_axi_wvalid_o[p]),
      .wready_i       (m_axi_wready_i[p]),
      .wdata_o        (m_axi_wdata_o[p*DataBits+:DataBits]),
      .wlast_o        (m_axi_wlast_o[p]),
      .bvalid_i       (m_axi_bvalid_i[p]),
      .bready_o       (m_axi_bready_o[p]),
      .bresp_i        (m_axi_bresp_i[p*2+:2])
    );
  end

`ifdef FORMAL
  // What a port takes is what one reader is offering now, and that reader is told so.
  for (genvar r = 0; r < Readers; r++) begin : g_offer
    logic steady, resumes;
    logic [1:0] port;
    logic [15:0] position;
    logic [7:0] last_beat;
    logic [31:0] offset;

    assign port                          = read_ports_i[r*2+:2];
    assign {position, last_beat, offset} = read_bursts_i[r*BurstBits+:BurstBits];

    stream_monitor #(BurstBits + 2) u_offer (
      clk_i, rst_ni, read_valid_i[r], read_ready_o[r], {port, position, last_beat, offset},
      steady, resumes
    );

    always_comb begin
      if (rst_ni) begin
        assume (steady);
        if (read_valid_i[r]) assume (axi_pkg::fits_page(offset[7:0], last_beat));
        if (offered_q != '0 && reader_q == r) begin
          assert (read_valid_i[r] && offered_q == Ports'(1) << port);
          assert (burst_q == {position, last_beat, offset});
        end
        cover (resumes);
      end
    end
  end

  always_comb begin
    if (write_valid_i != '0)
      assume (axi_pkg::fits_page(write_burst_i.offset[7:0], write_burst_i.last_beat));
  end
`endif
endmodule
