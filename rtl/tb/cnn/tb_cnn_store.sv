// Each port pulls the beats of its bursts, and must get its own, though two share a RAM port.
module tb_cnn_store import tb_pkg::*; (input logic clk_i, rst_ni);
  localparam int Ports = axi_pkg::Ports, BankWords = 2048, Latency = cnn_pkg::OutputRamLatency;

  bit [19:0] size_pages_i = 16;
  bit outside_o, overrun_o, command_valid_i, command_ready_o, done_o, ports_idle_i;
  cnn_pkg::dma_t command_i, command;
  axi_pkg::burst_t burst_o;
  bit [Ports-1:0] burst_valid_o, burst_ready_i, pull_valid_i, pull_ready_o, pulls;
  bit [Ports-1:0][15:0] pull_positions_i;
  bit [Ports-1:0][127:0] pull_data_o;
  bit [1:0] owned_o, read_valid_o, overran;
  bit [1:0][15:0] read_positions_o;
  bit [1:0][127:0] read_data_i;
  bit all_moved, busy;
  int left[Ports];

  cnn_store #(.BankWords(BankWords)) u_dut (.*);

  tb_bursts u_bursts (
    .*,
    .starts_i   (command_valid_i && command_ready_o),
    .transfer_i (command_i.transfer),
    .moves_i    ((burst_valid_o & burst_ready_i) != 0),
    .burst_i    (burst_o),
    .all_moved_o(all_moved)
  );

  assign pulls        = pull_valid_i & pull_ready_o;
  assign ports_idle_i = left[0] + left[1] + left[2] + left[3] == 0;

  for (genvar r = 0; r < 2; r++) begin : g_ram
    delay_line #(.Width(128), .Cycles(Latency)) u_port (
      .clk_i,
      .data_i(read_valid_o[r] ? pattern(read_positions_o[r]) : '0),
      .data_o(read_data_i[r])
    );
  end

  for (genvar p = 0; p < Ports; p++) begin : g_port
    tb_pipeline #(128, Latency + 1) u_beats (
      .*,
      .expects_i (pulls[p]),
      .expected_i(pattern(pull_positions_i[p])),
      .actual_i  (pull_data_o[p])
    );

    always @(posedge clk_i) begin
      automatic bit takes = rst_ni && burst_valid_o[p] && burst_ready_i[p];
      automatic int remaining = takes ? burst_o.last_beat + 1 : left[p] - int'(pulls[p]);

      left[p]             <= remaining;
      pull_positions_i[p] <= takes ? burst_o.position : pull_positions_i[p] + 16'(pulls[p]);
      pull_valid_i[p]     <= remaining > 0 && willing(p);
      burst_ready_i[p]    <= remaining == 0 && willing(4 + p);
    end
  end

  always @(posedge clk_i) begin
    if (rst_ni) begin
      `EXPECT({owned_o, overrun_o, outside_o}, {2'(busy) << command.bank, overran[1], 1'b0});
      `EXPECT(done_o, busy && all_moved && ports_idle_i);
      assert ($onehot0(burst_valid_o) && (burst_valid_o & ~command.ports) == 0);
      if (done_o) busy = 0;
      if (command_valid_i && command_ready_o) {busy, command} = {1'b1, command_i};

      overran <<= 1;
      foreach (pulls[p]) overran[0] |= pulls[p] && pull_positions_i[p] >= BankWords / 2;

      if (!command_valid_i || command_ready_o) begin
        {command_valid_i, command_i.bank} <= {willing(8), chance(50)};
        command_i.ports                   <= 4'(1 + below(15));
        command_i.transfer                <= random_transfer();
      end
    end
  end
endmodule
