// Drives AR or AW, and counts the bursts that are open: taken here, and not yet closed by their
// last beat or their response. Invariant: at most axi_pkg::OpenBursts are.
module axi_address_channel (
  input  logic                            clk_i,
  input  logic                            rst_ni,
  input  logic [   axi_pkg::PageBits-1:0] base_page_i,
  input  logic                            halt_i,       // take no more bursts

  input  logic                            burst_valid_i,
  output logic                            burst_ready_o,
  input  logic [                    31:0] offset_i,
  input  logic [                     7:0] last_beat_i,
  input  logic                            close_i,
  output logic                            idle_o,

  output logic                            axvalid_o,
  input  logic                            axready_i,
  output logic [axi_pkg::AddressBits-1:0] axaddr_o,
  output logic [                     7:0] axlen_o
);
  localparam int Open = axi_pkg::OpenBursts;
  localparam int PageBits = axi_pkg::PageBits;

  logic [Open-1:0] open_q;  // a one for each open burst, from bit 0 up
  logic opens;

  assign burst_ready_o = !axvalid_o && !open_q[Open-1] && !halt_i;
  assign opens         = burst_valid_i && burst_ready_o;
  assign idle_o        = !open_q[0];

  always_ff @(posedge clk_i) begin
    if (!axvalid_o) begin
      axaddr_o <= {base_page_i + PageBits'(offset_i[31:8]), offset_i[7:0], 4'b0};
      axlen_o  <= last_beat_i;
    end

    if (!rst_ni) begin
      axvalid_o <= 1'b0;
      open_q    <= '0;
    end else begin
      axvalid_o <= opens || (axvalid_o && !axready_i);
      if (opens && !close_i) open_q <= {open_q[Open-2:0], 1'b1};
      if (close_i && !opens) open_q <= open_q >> 1;
    end
  end

`ifdef FORMAL
  logic steady, resumes;

  stream_monitor #(axi_pkg::AddressBits + 8) u_address (
    clk_i, rst_ni, axvalid_o, axready_i, {axaddr_o, axlen_o}, steady, resumes
  );

  always_ff @(posedge clk_i) begin
    if (rst_ni) begin
      if (burst_valid_i) assume (axi_pkg::fits_page(offset_i[7:0], last_beat_i));
      assert (steady);
      if (axvalid_o) assert (axaddr_o[11:0] + 16 * (axlen_o + 1) <= 4096);  // AXI's 4 KiB rule
      if ($past(halt_i && !axvalid_o)) assert (!axvalid_o);
      assert ((open_q & (open_q + 1'b1)) == '0);
      cover (resumes && axlen_o == 8'hff && &open_q);
    end
  end
`endif
endmodule
