// What the AXI modules share. A design reaches memory only by offsets into one block, which
// begins and ends on a 4 KiB page. Offsets and lengths count 16-byte beats, and, as in AXI, a
// length is given as the index of the last item, so that none is empty.
package axi_pkg;
  localparam int Ports = 4;
  localparam int AddressBits = 40;
  localparam int PageBits = AddressBits - 12;
  localparam int DataBits = 128;
  localparam int OpenBursts = 4;  // the most on one port, in each direction
  localparam int RegisterLatency = 2;

  // Runs of equal length in memory, a stride apart, which follow each other on chip.
  typedef struct packed {
    logic [7:0]  last_burst_beat;  // no burst is longer
    logic [15:0] position;         // of the first beat on chip
    logic [15:0] last_run;
    logic [31:0] last_beat;        // of each run
    logic [31:0] stride;
    logic [31:0] offset;
  } transfer_t;

  // Invariant: it lies within one page of the block.
  typedef struct packed {
    logic [15:0] position;
    logic [7:0]  last_beat;
    logic [31:0] offset;
  } burst_t;

  typedef struct packed {
    logic                last;  // of its burst
    logic [15:0]         position;
    logic [DataBits-1:0] data;
  } beat_t;

  // Yosys 0.23 cannot take $bits of a type. Verilator's lint checks these wherever they are used.
  localparam int BurstBits = 56;
  localparam int BeatBits = 145;

`ifdef FORMAL
  function automatic logic fits_page(logic [7:0] beat_in_page, logic [7:0] last_beat);
    fits_page = beat_in_page + last_beat < 256;
  endfunction
`endif
endpackage
