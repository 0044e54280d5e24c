module tb_axil_slave import tb_pkg::*; (input logic clk_i, rst_ni);
  bit awvalid_i, awready_o, wvalid_i, wready_o, bvalid_o, bready_i;
  bit arvalid_i, arready_o, rvalid_o, rready_i, write_o;
  bit [11:0] awaddr_i, araddr_i;
  bit [31:0] wdata_i, rdata_o, write_data_o, read_data_i;
  bit [3:0] wstrb_i;
  bit [1:0] bresp_o, rresp_o;
  bit [9:0] write_index_o, read_index_o;

  axil_slave u_dut (.*);

  delay_line #(.Width(32), .Cycles(axi_pkg::RegisterLatency)) u_registers (
    .clk_i,
    .data_i(32'(pattern(read_index_o))),
    .data_o(read_data_i)
  );

  tb_scoreboard #(.Width(34)) u_reads (
    .*,
    .expects_i (arvalid_i && arready_o),
    .expected_i({2'b00, 32'(pattern(araddr_i / 4))}),
    .arrives_i (rvalid_o && rready_i),
    .actual_i  ({rresp_o, rdata_o})
  );
  tb_progress u_writes (.*, .made_i(write_o));

  bit [9:0] indices[$];
  bit [32:0] values[$];  // with a bit for a whole word
  bit [41:0] written[$];

  always @(posedge clk_i) begin
    if (rst_ni) begin
      if (bvalid_o && bready_i) begin
        assert (indices.size() > 0 && values.size() > 0 && bresp_o == 2'b00);
        `EXPECT(written.size(), 32'(values[0][32]));
        if (values[0][32]) `EXPECT(written[0], {indices[0], values[0][31:0]});
        indices.delete(0);
        values.delete(0);
        written.delete();
      end
      if (write_o) written.push_back({write_index_o, write_data_o});
      if (awvalid_i && awready_o) indices.push_back(awaddr_i[11:2]);
      if (wvalid_i && wready_o) values.push_back({&wstrb_i, wdata_i});

      if (!awvalid_i || awready_o) {awvalid_i, awaddr_i} <= {willing(0), 12'($urandom)};
      if (!arvalid_i || arready_o) {arvalid_i, araddr_i} <= {willing(1), 12'($urandom)};
      if (!wvalid_i || wready_o) begin
        {wvalid_i, wdata_i} <= {willing(2), $urandom};
        wstrb_i             <= chance(80) ? 4'hf : 4'($urandom);
      end
      {bready_i, rready_i} <= {willing(3), willing(4)};
    end
  end
endmodule
