// The DMA engine that empties one bank of the output RAM, a command at a time. Each burst goes to
// the next of the command's ports that is free. Two AXI ports share each of the RAM's two ports.
// A command is done when its last response has arrived.
module cnn_store #(
  parameter  int BankWords = 1024,
  localparam int Ports     = axi_pkg::Ports,
  localparam int DataBits  = axi_pkg::DataBits
) (
  input  logic                      clk_i,
  input  logic                      rst_ni,
  input  logic [              19:0] size_pages_i,
  output logic                      outside_o,
  output logic                      overrun_o,       // a beat came from past the end of the bank

  input  logic                      command_valid_i,
  output logic                      command_ready_o,
  input  cnn_pkg::dma_t             command_i,
  output logic                      done_o,

  output logic [         Ports-1:0] burst_valid_o,
  input  logic [         Ports-1:0] burst_ready_i,
  output axi_pkg::burst_t           burst_o,
  input  logic                      ports_idle_i,
  input  logic [         Ports-1:0] pull_valid_i,
  output logic [         Ports-1:0] pull_ready_o,
  input  logic [      Ports*16-1:0] pull_positions_i,
  output logic [Ports*DataBits-1:0] pull_data_o,     // a cycle later than the RAM's

  output logic [               1:0] owned_o,         // a bit for each bank
  output logic [               1:0] read_valid_o,
  output logic [              31:0] read_positions_o,
  input  logic [    2*DataBits-1:0] read_data_i
);
  logic [Ports-1:0] ports_q, turn_q;
  logic starts, all_asked, burst_valid, unused;
  logic [1:0] overruns;

  assign command_ready_o = owned_o == '0;
  assign starts          = command_valid_i && command_ready_o;
  assign burst_valid_o   = burst_valid ? turn_q & ports_q : '0;
  assign done_o          = !command_ready_o && all_asked && ports_idle_i;
  assign unused          = ^command_i;

  axi_splitter u_splitter (
    .clk_i,
    .rst_ni,
    .size_pages_i,
    .transfer_valid_i(starts),
    .transfer_ready_o(all_asked),
    .transfer_i      (command_i.transfer),
    .burst_valid_o   (burst_valid),
    .burst_ready_i   (|(turn_q & ports_q & burst_ready_i)),
    .burst_o,
    .outside_o
  );

  // An offer moves on to the next port after a cycle, so it is a poll rather than a stream.
  always_ff @(posedge clk_i) begin
    if (burst_valid || (turn_q & ports_q) == '0) turn_q <= {turn_q[Ports-2:0], turn_q[Ports-1]};
    if (starts) begin
      owned_o <= command_i.bank ? 2'b10 : 2'b01;
      ports_q <= command_i.ports;
      turn_q  <= Ports'(1);
    end
    if (done_o) owned_o <= '0;
    overrun_o <= |overruns;
    if (!rst_ni) {owned_o, overrun_o} <= '0;
  end

  for (genvar r = 0; r < 2; r++) begin : g_read
    logic [1:0] wanted;
    logic odd_first_q, odd, valid_q;
    logic [15:0] position_q;

    assign wanted                     = pull_valid_i[2*r+:2];
    assign odd                        = wanted[1] && (odd_first_q || !wanted[0]);
    assign pull_ready_o[2*r+:2]       = {odd, !odd};
    assign read_valid_o[r]            = valid_q;
    assign read_positions_o[r*16+:16] = position_q;
    assign overruns[r]                = valid_q && position_q >= 16'(BankWords / 2);
    assign pull_data_o[2*r*DataBits+:2*DataBits] = {2{read_data_i[r*DataBits+:DataBits]}};

    always_ff @(posedge clk_i) begin
      odd_first_q <= rst_ni && !odd;
      valid_q     <= rst_ni && wanted != '0;
      position_q  <= odd ? pull_positions_i[(2*r+1)*16+:16] : pull_positions_i[2*r*16+:16];
    end
  end
endmodule
