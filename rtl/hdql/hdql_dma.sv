// Asks for the bursts that fill a RAM from memory or empty it there, a command at a time. The beats
// themselves pass between the ports and the RAMs. A command is over when its last burst is.
module hdql_dma (
  input  logic            clk_i,
  input  logic            rst_ni,
  input  logic [19:0]     size_pages_i,
  output logic            outside_o,

  input  logic            copy_valid_i,
  output logic            copy_ready_o,
  input  hdql_pkg::copy_t copy_i,
  output logic [1:0]      ram_o,          // of the command that is under way

  output logic            read_valid_o,
  input  logic            read_ready_i,
  output logic            write_valid_o,
  input  logic            write_ready_i,
  output axi_pkg::burst_t burst_o,
  input  logic            bus_idle_i      // of the fetch's bursts too
);
  axi_pkg::transfer_t transfer;
  logic busy_q, stores_q, starts, all_asked, burst_valid, unused;

  assign copy_ready_o  = !busy_q;
  assign starts        = copy_valid_i && copy_ready_o;
  assign read_valid_o  = burst_valid && !stores_q;
  assign write_valid_o = burst_valid && stores_q;
  assign unused        = ^copy_i;

  always_comb begin
    transfer                 = '0;
    transfer.offset          = copy_i.offset;
    transfer.last_beat       = copy_i.last_beat;
    transfer.position        = {copy_i.ram, {hdql_pkg::BeatBits{1'b0}}};
    transfer.last_burst_beat = '1;
  end

  axi_splitter u_splitter (
    .clk_i,
    .rst_ni,
    .size_pages_i,
    .transfer_valid_i(starts),
    .transfer_ready_o(all_asked),
    .transfer_i      (transfer),
    .burst_valid_o   (burst_valid),
    .burst_ready_i   (stores_q ? write_ready_i : read_ready_i),
    .burst_o,
    .outside_o
  );

  always_ff @(posedge clk_i) begin
    if (!busy_q) begin
      busy_q   <= starts;
      stores_q <= copy_i.op == hdql_pkg::OpStore;
      ram_o    <= copy_i.ram;
    end else if (all_asked && bus_idle_i) begin
      busy_q <= 1'b0;
    end
    if (!rst_ni) busy_q <= 1'b0;
  end
endmodule
