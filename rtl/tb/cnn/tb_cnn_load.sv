// Every beat of a transfer must be written once, while the bus owns the bank.
module tb_cnn_load import tb_pkg::*; (input logic clk_i, rst_ni);
  localparam int Ports = axi_pkg::Ports, BankWords = 2048;

  bit [19:0] size_pages_i = 16;
  bit outside_o, overrun_o, command_valid_i, command_ready_o, done_o, burst_valid_o, burst_ready_i;
  cnn_pkg::dma_t command_i, command;
  axi_pkg::burst_t burst_o;
  bit [1:0] burst_port_o, owned_o, write_valid_o;
  bit [Ports-1:0] beats_valid_i;
  axi_pkg::beat_t [Ports-1:0] beats_i;
  axi_pkg::beat_t [1:0] write_beats_o;
  bit all_moved, overran, busy;
  bit [127:0] due[int];  // by position

  cnn_load #(.Buses(2), .BankWords(BankWords)) u_dut (.*);

  tb_bursts u_bursts (
    .*,
    .starts_i   (command_valid_i && command_ready_o),
    .transfer_i (command_i.transfer),
    .moves_i    (burst_valid_o && burst_ready_i),
    .burst_i    (burst_o),
    .all_moved_o(all_moved)
  );
  tb_progress u_both_buses (.*, .made_i(&write_valid_o));

  bit [144:0] beats[Ports][$];

  always @(posedge clk_i) begin
    if (rst_ni) begin
      `EXPECT({owned_o, overrun_o, outside_o}, {2'(busy) << command.bank, overran, 1'b0});
      if (done_o) assert (busy && all_moved && due.num() == 0);
      if (done_o) busy = 0;
      if (command_valid_i && command_ready_o) {busy, command} = {1'b1, command_i};

      overran = 0;
      for (int b = 0; b < 2; b++) begin
        automatic int position = write_beats_o[b].position;
        if (write_valid_o[b]) begin
          assert (due.exists(position) != 0);
          `EXPECT(write_beats_o[b].data, due[position]);
          due.delete(position);
          overran |= position >= BankWords / 2;
        end
      end

      for (int p = 0; p < Ports; p++) begin
        beats_valid_i[p] <= 0;
        if (beats[p].size() > 0 && willing(p)) begin
          {beats_valid_i[p], beats_i[p]} <= {1'b1, beats[p][0]};
          beats[p].delete(0);
        end
      end
      if (burst_valid_o && burst_ready_i) begin
        assert (command.ports[burst_port_o]);
        for (int i = 0; i <= burst_o.last_beat; i++) begin
          automatic int position = burst_o.position + i;
          due[position] = noise();
          beats[burst_port_o].push_back({i == burst_o.last_beat, 16'(position), due[position]});
        end
      end

      if (!command_valid_i || command_ready_o) begin
        {command_valid_i, command_i.bank} <= {willing(4), chance(50)};
        command_i.ports                   <= 4'(1 << below(4) | 1 << below(4));
        command_i.transfer                <= random_transfer();
      end
      // The ports keep no more bursts open than this.
      burst_ready_i <= willing(5) && u_dut.open_q < 2 * axi_pkg::OpenBursts;
    end
  end
endmodule
