// The bus fills one bank while the datapath reads the other, or now and then the same one.
module tb_cnn_input_ram import tb_pkg::*; (input logic clk_i, rst_ni);
  localparam int Words = 8, BankWords = 64, Beats = BankWords / 2;

  bit conflict_o, read_bank_i;
  bit [1:0] owned_i, write_valid_i, read_valid_i;
  axi_pkg::beat_t [1:0] write_beats_i;
  bit [1:0][15:0] read_addresses_i;
  bit [1:0][Words-1:0][63:0] read_data_o;
  bit [1:0][BankWords-1:0][63:0] banks;
  bit [1:0][Beats-1:0] written;

  cnn_input_ram #(.Words(Words), .BankWords(BankWords), .Ports(2)) u_dut (.*);

  tb_pipeline #(1, 1) u_conflicts (
    .*,
    .expects_i (1'b1),
    .expected_i(read_valid_i != 0 && owned_i[read_bank_i]),
    .actual_i  (conflict_o)
  );

  for (genvar p = 0; p < 2; p++) begin : g_port
    bit [Words-1:0][63:0] expected;

    always_comb
      foreach (expected[w]) expected[w] = banks[read_bank_i][(read_addresses_i[p]+w)%BankWords];

    tb_pipeline #(Words * 64, cnn_pkg::InputRamLatency) u_reads (
      .*,
      .expects_i (read_valid_i[p] && !owned_i[read_bank_i] && &written[read_bank_i]),
      .expected_i(expected),
      .actual_i  (read_data_o[p])
    );
  end

  always @(posedge clk_i) begin
    automatic int first = below(Beats);
    automatic bit bank = chance(50);

    for (int p = 0; p < 2; p++) begin
      if (write_valid_i[p]) begin
        banks[owned_i[1]][2*write_beats_i[p].position+:2] <= write_beats_i[p].data;
        written[owned_i[1]][write_beats_i[p].position]    <= 1;
      end
      write_valid_i[p]    <= in_spell() && willing(p);
      write_beats_i[p]    <= {17'((first + p * (1 + below(Beats - 1))) % Beats), noise()};
      read_valid_i[p]     <= in_spell() && willing(2 + p);
      read_addresses_i[p] <= 16'($urandom);
    end
    if (between_spells()) {owned_i, read_bank_i} <= {2'b01 << bank, bank ^ chance(90)};
  end
endmodule
