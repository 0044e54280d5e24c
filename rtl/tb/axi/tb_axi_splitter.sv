module tb_axi_splitter import tb_pkg::*; (input logic clk_i, rst_ni);
  bit transfer_valid_i, transfer_ready_o, burst_valid_o, burst_ready_i, outside_o, all_moved;
  bit [19:0] size_pages_i = 16;
  axi_pkg::transfer_t transfer_i;
  axi_pkg::burst_t burst_o;

  axi_splitter u_dut (.*);

  tb_bursts u_bursts (
    .*,
    .starts_i   (transfer_valid_i && transfer_ready_o),
    .moves_i    (burst_valid_o && burst_ready_i),
    .burst_i    (burst_o),
    .all_moved_o(all_moved)
  );

  always @(posedge clk_i) begin
    if (rst_ni) begin
      `EXPECT({transfer_ready_o, outside_o}, {all_moved, 1'b0});
      if (!transfer_valid_i || transfer_ready_o) begin
        transfer_valid_i <= willing(0);
        transfer_i       <= random_transfer();
      end
      burst_ready_i <= willing(1);
    end
  end
endmodule
