// The five engines, each behind its queue, and the four ping-pong RAMs between them. In the vectors
// of commands and of reads, engine e has bit or slice e, as cnn_pkg numbers them.
module cnn_engines #(
  parameter  int Pixels    = 4,
  localparam int Loads     = 3,
  localparam int Engines   = cnn_pkg::Engines,
  localparam int Ports     = axi_pkg::Ports,
  localparam int DataBits  = axi_pkg::DataBits,
  localparam int BurstBits = axi_pkg::BurstBits,
  localparam int BeatBits  = axi_pkg::BeatBits
) (
  input  logic                               clk_i,
  input  logic                               rst_ni,
  input  logic [                       19:0] size_pages_i,
  output logic                               outside_o,
  output logic                               overrun_o,
  output logic                               conflict_o,
  output logic                               steps_o,    // the array takes one
  output logic [                Engines-2:0] starved_o,  // it is idle, waiting for that engine

  input  logic [                Engines-1:0] command_valid_i,
  output logic [                Engines-1:0] command_ready_o,
  input  logic [cnn_pkg::DescriptorBits-1:0] command_i,
  input  logic [      cnn_pkg::WaitBits-1:0] waits_i,
  output logic [                Engines-1:0] done_o,
  input  logic [      cnn_pkg::WaitBits-1:0] done_counts_i,

  // To axi_masters.
  output logic [                  Loads-1:0] read_valid_o,
  input  logic [                  Loads-1:0] read_ready_i,
  output logic [        Loads*BurstBits-1:0] read_bursts_o,
  output logic [                Loads*2-1:0] read_ports_o,
  input  logic [            Loads*Ports-1:0] beats_valid_i,
  input  logic [         Ports*BeatBits-1:0] beats_i,
  output logic [                  Ports-1:0] write_valid_o,
  input  logic [                  Ports-1:0] write_ready_i,
  output axi_pkg::burst_t                    write_burst_o,
  input  logic                               writes_idle_i,
  input  logic [                  Ports-1:0] pull_valid_i,
  output logic [                  Ports-1:0] pull_ready_o,
  input  logic [               Ports*16-1:0] pull_positions_i,
  output logic [         Ports*DataBits-1:0] pull_data_o
);
  localparam int Store = cnn_pkg::Store;
  localparam int Compute = cnn_pkg::Compute;

  logic [Store:0] outsides, overruns, conflicts;

  assign outside_o  = |outsides;
  assign overrun_o  = |overruns;
  assign conflict_o = |conflicts;

  for (genvar e = 0; e < Engines; e++) begin : g_queue
    logic valid, ready, unused;
    logic [cnn_pkg::DescriptorBits-1:0] command;
    logic [Engines-1:0] awaited;

    assign unused = ^awaited;

    cnn_queue u_queue (
      .clk_i,
      .rst_ni,
      .done_counts_i,
      .awaited_o       (awaited),
      .in_valid_i      (command_valid_i[e]),
      .in_ready_o      (command_ready_o[e]),
      .in_descriptor_i (command_i),
      .in_waits_i      (waits_i),
      .out_valid_o     (valid),
      .out_ready_i     (ready),
      .out_descriptor_o(command)
    );
  end

  for (genvar e = 0; e < Loads; e++) begin : g_load
    localparam int Buses = e == cnn_pkg::Residuals ? 1 : 2;
    localparam int Words =
        e == cnn_pkg::Features ? 2 * Pixels : e == cnn_pkg::Weights ? cnn_pkg::Lanes : Pixels;
    localparam int BankWords = e == cnn_pkg::Features ? cnn_pkg::FeatureWords :
                               e == cnn_pkg::Weights  ? cnn_pkg::WeightWords  :
                                                        cnn_pkg::ResidualWords;

    logic [1:0] owned;
    logic [Buses-1:0] write_valid, read_valid;
    logic [Buses*BeatBits-1:0] write_beats;
    logic read_bank;
    logic [Buses*16-1:0] read_addresses;
    logic [Buses*Words*cnn_pkg::WordBits-1:0] read_data;

    cnn_load #(.Buses(Buses), .BankWords(BankWords)) u_load (
      .clk_i,
      .rst_ni,
      .size_pages_i,
      .outside_o      (outsides[e]),
      .overrun_o      (overruns[e]),
      .command_valid_i(g_queue[e].valid),
      .command_ready_o(g_queue[e].ready),
      .command_i      (g_queue[e].command),
      .done_o         (done_o[e]),
      .burst_valid_o  (read_valid_o[e]),
      .burst_ready_i  (read_ready_i[e]),
      .burst_o        (read_bursts_o[e*BurstBits+:BurstBits]),
      .burst_port_o   (read_ports_o[e*2+:2]),
      .beats_valid_i  (beats_valid_i[e*Ports+:Ports]),
      .beats_i,
      .owned_o        (owned),
      .write_valid_o  (write_valid),
      .write_beats_o  (write_beats)
    );

    cnn_input_ram #(.Words(Words), .BankWords(BankWords), .Ports(Buses)) u_ram (
      .clk_i,
      .conflict_o      (conflicts[e]),
      .owned_i         (owned),
      .write_valid_i   (write_valid),
      .write_beats_i   (write_beats),
      .read_bank_i     (read_bank),
      .read_valid_i    (read_valid),
      .read_addresses_i(read_addresses),
      .read_data_o     (read_data)
    );
  end

  logic output_bank, output_valid;
  logic [15:0] output_address;
  logic [2:0] output_last;
  logic [Pixels*cnn_pkg::WordBits-1:0] output_data;

  assign steps_o   = g_load[cnn_pkg::Features].read_valid[0];
  assign starved_o = g_queue[Compute].ready ? g_queue[Compute].awaited[Store:0] : '0;

  cnn_compute #(.Pixels(Pixels)) u_compute (
    .clk_i,
    .rst_ni,
    .command_valid_i    (g_queue[Compute].valid),
    .command_ready_o    (g_queue[Compute].ready),
    .command_i          (g_queue[Compute].command),
    .done_o             (done_o[Compute]),
    .feature_bank_o     (g_load[cnn_pkg::Features].read_bank),
    .feature_valid_o    (g_load[cnn_pkg::Features].read_valid),
    .feature_addresses_o(g_load[cnn_pkg::Features].read_addresses),
    .feature_data_i     (g_load[cnn_pkg::Features].read_data),
    .weight_bank_o      (g_load[cnn_pkg::Weights].read_bank),
    .weight_valid_o     (g_load[cnn_pkg::Weights].read_valid),
    .weight_addresses_o (g_load[cnn_pkg::Weights].read_addresses),
    .weight_data_i      (g_load[cnn_pkg::Weights].read_data),
    .residual_bank_o    (g_load[cnn_pkg::Residuals].read_bank),
    .residual_valid_o   (g_load[cnn_pkg::Residuals].read_valid),
    .residual_address_o (g_load[cnn_pkg::Residuals].read_addresses),
    .residual_data_i    (g_load[cnn_pkg::Residuals].read_data),
    .output_bank_o      (output_bank),
    .output_valid_o     (output_valid),
    .output_address_o   (output_address),
    .output_last_o      (output_last),
    .output_data_o      (output_data)
  );

  logic [1:0] stored_banks, stored_valid;
  logic [31:0] stored_positions;
  logic [2*DataBits-1:0] stored_data;

  cnn_output_ram #(.Words(Pixels), .BankWords(cnn_pkg::OutputWords)) u_output_ram (
    .clk_i,
    .conflict_o      (conflicts[Store]),
    .write_valid_i   (output_valid),
    .write_bank_i    (output_bank),
    .write_address_i (output_address),
    .write_last_i    (output_last),
    .write_data_i    (output_data),
    .owned_i         (stored_banks),
    .read_valid_i    (stored_valid),
    .read_positions_i(stored_positions),
    .read_data_o     (stored_data)
  );

  cnn_store #(.BankWords(cnn_pkg::OutputWords)) u_store (
    .clk_i,
    .rst_ni,
    .size_pages_i,
    .outside_o       (outsides[Store]),
    .overrun_o       (overruns[Store]),
    .command_valid_i (g_queue[Store].valid),
    .command_ready_o (g_queue[Store].ready),
    .command_i       (g_queue[Store].command),
    .done_o          (done_o[Store]),
    .burst_valid_o   (write_valid_o),
    .burst_ready_i   (write_ready_i),
    .burst_o         (write_burst_o),
    .ports_idle_i    (writes_idle_i),
    .pull_valid_i,
    .pull_ready_o,
    .pull_positions_i,
    .pull_data_o,
    .owned_o         (stored_banks),
    .read_valid_o    (stored_valid),
    .read_positions_o(stored_positions),
    .read_data_i     (stored_data)
  );
endmodule
