module tb_dual_port_ram import tb_pkg::*; (input logic clk_i, rst_ni);
  bit [1:0] enable_i, write_i;
  bit [1:0][3:0] address_i;
  bit [1:0][15:0] data_i, data_o;
  bit [15:0][16:0] words;  // with a bit that says that the word has been written
  bit [1:0][16:0] read;

  dual_port_ram #(.Width(16), .Depth(16)) u_dut (.*);
  tb_progress u_reads (.*, .made_i(read[0][16] && read[1][16]));

  always @(posedge clk_i) begin
    automatic bit [3:0] first = 4'($urandom);

    for (int p = 0; p < 2; p++) begin
      if (read[p][16]) `EXPECT(data_o[p], read[p][15:0]);
      if (enable_i[p] && write_i[p]) words[address_i[p]] <= {1'b1, data_i[p]};
      if (enable_i[p] && !write_i[p]) read[p] <= words[address_i[p]];
    end
    enable_i  <= {willing(0), willing(1)};
    write_i   <= 2'($urandom);
    address_i <= {first, first + 4'(1 + below(15))};
    data_i    <= $urandom;
  end
endmodule
