// The datapath fills one bank while the bus reads the other, or now and then the same one.
module tb_cnn_output_ram import tb_pkg::*; (input logic clk_i, rst_ni);
  localparam int Words = 4, BankWords = 32;

  bit conflict_o, write_valid_i, write_bank_i;
  bit [15:0] write_address_i;
  bit [2:0] write_last_i;
  bit [Words-1:0][63:0] write_data_i;
  bit [1:0] owned_i, read_valid_i;
  bit [1:0][15:0] read_positions_i;
  bit [1:0][127:0] read_data_o;
  bit [1:0][BankWords-1:0][63:0] banks;
  bit [1:0][BankWords-1:0] written;

  cnn_output_ram #(.Words(Words), .BankWords(BankWords)) u_dut (.*);

  tb_pipeline #(1, 1) u_conflicts (
    .*,
    .expects_i (1'b1),
    .expected_i(write_valid_i && owned_i[write_bank_i]),
    .actual_i  (conflict_o)
  );

  for (genvar p = 0; p < 2; p++) begin : g_port
    tb_pipeline #(128, cnn_pkg::OutputRamLatency) u_reads (
      .*,
      .expects_i (read_valid_i[p] && &written[owned_i[1]]),
      .expected_i(banks[owned_i[1]][2*read_positions_i[p]+:2]),
      .actual_i  (read_data_o[p])
    );
  end

  always @(posedge clk_i) begin
    automatic bit bank = chance(50);

    for (int w = 0; w < Words; w++) begin
      if (write_valid_i && !owned_i[write_bank_i] && w <= write_last_i % Words) begin
        banks[write_bank_i][(write_address_i+w)%BankWords]   <= write_data_i[w];
        written[write_bank_i][(write_address_i+w)%BankWords] <= 1;
      end
    end

    write_valid_i                   <= in_spell() && willing(0);
    {write_address_i, write_last_i} <= 19'($urandom);
    write_data_i                    <= {noise(), noise()};
    read_valid_i                    <= in_spell() ? {willing(1), willing(2)} : '0;
    read_positions_i                <= {16'(below(BankWords / 2)), 16'(below(BankWords / 2))};
    if (between_spells()) {owned_i, write_bank_i} <= {2'b01 << bank, bank ^ chance(90)};
  end
endmodule
