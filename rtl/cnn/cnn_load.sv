// A DMA engine that fills one bank of an input RAM, a command at a time. The command names one
// AXI port or two. Each burst goes to the one that has been asked for less, so that they finish
// together. Each port's beats have a RAM port of their own, and so never wait.
module cnn_load #(
  parameter  int Buses     = 2,  // 1 or 2
  parameter  int BankWords = 1024,
  localparam int Ports     = axi_pkg::Ports,
  localparam int BeatBits  = axi_pkg::BeatBits
) (
  input  logic                      clk_i,
  input  logic                      rst_ni,
  input  logic [              19:0] size_pages_i,
  output logic                      outside_o,
  output logic                      overrun_o,       // a beat fell past the end of the bank

  input  logic                      command_valid_i,
  output logic                      command_ready_o,
  input  cnn_pkg::dma_t             command_i,
  output logic                      done_o,

  output logic                      burst_valid_o,
  input  logic                      burst_ready_i,
  output axi_pkg::burst_t           burst_o,
  output logic [               1:0] burst_port_o,
  input  logic [         Ports-1:0] beats_valid_i,
  input  logic [Ports*BeatBits-1:0] beats_i,

  output logic [               1:0] owned_o,         // a bit for each bank
  output logic [         Buses-1:0] write_valid_o,
  output logic [Buses*BeatBits-1:0] write_beats_o
);
  localparam int GapBeats = 16;  // what the pause before a burst is reckoned to be worth

  logic [3:0] ports;
  logic [1:0] lowest_q, highest_q;  // the same port, if there is only one
  logic [3:0] open_q;               // bursts that have not ended
  logic asked_q;                    // for a burst, in the cycle before
  logic [8:0] work_q;               // in that burst
  logic signed [9:0] lead_q;        // how much more work the highest port has had
  logic starts, all_asked, second, unused;
  logic [Buses-1:0] closes, overruns;

  assign ports           = command_i.ports;
  assign command_ready_o = owned_o == '0;
  assign starts          = command_valid_i && command_ready_o;
  assign second          = lead_q < 0;
  assign burst_port_o    = second ? highest_q : lowest_q;
  assign done_o          = !command_ready_o && all_asked && !asked_q && open_q == '0;
  assign unused          = ^command_i;

  axi_splitter u_splitter (
    .clk_i,
    .rst_ni,
    .size_pages_i,
    .transfer_valid_i(starts),
    .transfer_ready_o(all_asked),
    .transfer_i      (command_i.transfer),
    .burst_valid_o,
    .burst_ready_i,
    .burst_o,
    .outside_o
  );

  always_ff @(posedge clk_i) begin
    asked_q <= burst_valid_o && burst_ready_i;
    work_q  <= 9'(burst_o.last_beat) + 9'(GapBeats + 1);
    if (asked_q) lead_q <= second ? lead_q + 10'(work_q) : lead_q - 10'(work_q);
    if (starts) begin
      owned_o   <= command_i.bank ? 2'b10 : 2'b01;
      lowest_q  <= ports[0] ? 2'd0 : ports[1] ? 2'd1 : ports[2] ? 2'd2 : 2'd3;
      highest_q <= ports[3] ? 2'd3 : ports[2] ? 2'd2 : ports[1] ? 2'd1 : 2'd0;
      lead_q    <= '0;
    end
    if (done_o) owned_o <= '0;
    open_q    <= open_q + 4'(asked_q) - 4'(closes[0]) - 4'(Buses > 1 && closes[Buses-1]);
    overrun_o <= |overruns;
    if (!rst_ni) {owned_o, asked_q, open_q, overrun_o} <= '0;
  end

  for (genvar b = 0; b < Buses; b++) begin : g_bus
    logic [1:0] port;
    logic valid_q, last_q;
    logic [15:0] position_q;
    logic [axi_pkg::DataBits-1:0] data_q;

    assign port             = b == 0 ? lowest_q : highest_q;
    assign closes[b]        = valid_q && last_q;
    assign overruns[b]      = valid_q && position_q >= 16'(BankWords / 2);
    assign write_valid_o[b] = valid_q;
    assign write_beats_o[b*BeatBits+:BeatBits] = {last_q, position_q, data_q};

    always_ff @(posedge clk_i) begin
      valid_q <= rst_ni && beats_valid_i[port] && (b == 0 || highest_q != lowest_q);
      for (int p = 0; p < Ports; p++) begin
        if (port == 2'(p)) {last_q, position_q, data_q} <= beats_i[p*BeatBits+:BeatBits];
      end
    end
  end

`ifdef FORMAL
  logic burst_steady, burst_resumes;

  stream_monitor #(axi_pkg::BurstBits + 2) u_burst (
    clk_i, rst_ni, burst_valid_o, burst_ready_i, {burst_port_o, burst_o}, burst_steady,
    burst_resumes
  );

  always_ff @(posedge clk_i) begin
    if (rst_ni) begin
      assume ($stable(size_pages_i));
      assert (burst_steady);
      assert (owned_o != 2'b11);
      if (command_ready_o) assert (all_asked);
      cover (burst_resumes && second && highest_q != lowest_q);
    end
  end
`endif
endmodule
