// One AXI4 slave that stalls on every channel, and fails some beats and responses. A read returns
// the pattern of its address.
module tb_axi_slave import tb_pkg::*; #(
  parameter int Port = 0
) (
  input  logic         clk_i,
  input  logic         rst_ni,
  input  logic         arvalid_i,
  output bit           arready_o,
  input  logic [ 39:0] araddr_i,
  input  logic [  7:0] arlen_i,
  output bit           rvalid_o,
  input  logic         rready_i,
  output bit   [127:0] rdata_o,
  output bit   [  1:0] rresp_o,
  output bit           rlast_o,
  input  logic         awvalid_i,
  output bit           awready_o,
  input  logic         wvalid_i,
  output bit           wready_o,
  input  logic         wlast_i,
  output bit           bvalid_o,
  input  logic         bready_i,
  output bit   [  1:0] bresp_o
);
  bit [128:0] beats[$];
  int addressed, written;  // bursts that have had no response

  always @(posedge clk_i) begin
    if (rst_ni && arvalid_i && arready_o) begin
      for (int i = 0; i <= arlen_i; i++)
        beats.push_back({i == arlen_i, pattern(araddr_i + 16 * i)});
    end
    if (!rvalid_o || rready_i) begin
      rvalid_o <= 0;
      if (beats.size() > 0 && willing(Port * 8)) begin
        {rvalid_o, rlast_o, rdata_o} <= {1'b1, beats[0]};
        rresp_o <= chance(2) ? 2'(below(4)) : 2'b00;
        beats.delete(0);
      end
    end

    if (rst_ni && awvalid_i && awready_o) addressed++;
    if (rst_ni && wvalid_i && wready_o && wlast_i) written++;
    if (!bvalid_o || bready_i) begin
      bvalid_o <= 0;
      if (addressed > 0 && written > 0 && willing(Port * 8 + 1)) begin
        bvalid_o <= 1;
        bresp_o  <= chance(10) ? 2'(below(4)) : 2'b00;
        addressed--;
        written--;
      end
    end

    // A slave may wait for valid before it is ready.
    arready_o <= willing(Port * 8 + 2) && (Port % 2 == 0 || arvalid_i);
    awready_o <= willing(Port * 8 + 3) && (Port % 2 == 0 || awvalid_i && wvalid_i || written > 0);
    wready_o  <= willing(Port * 8 + 4);
  end
endmodule
