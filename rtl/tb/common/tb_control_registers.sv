// Reads and writes at random, during runs and between them, against the map in docs/fpga.md.
module tb_control_registers import tb_pkg::*; (input logic clk_i, rst_ni);
  localparam int Control = 'h10, Status = 'h14, Scratch = 'h18, BaseLow = 'h20, BaseHigh = 'h24;
  localparam int Size = 'h28, Program = 'h2c, Length = 'h30, Cycles = 'h100, Ports = 'h140;

  bit irq_o, write_i, busy_o, halt_o, finished_i, bus_idle_i = 1;
  bit [9:0] write_index_i, read_index_i;
  bit [31:0] write_data_i, read_data_o, program_offset_o, program_bytes_o;
  bit [27:0] base_page_o;
  bit [19:0] size_pages_o;
  bit [7:0] faults_i;
  bit [2:0] events_i;
  bit [15:0] port_events_i;
  bit [31:0] map[4096];  // by byte offset

  control_registers #(.Design(1), .Version(2), .Config(3), .Events(3)) u_dut (.*);

  initial {map[0], map[4], map[8], map[12]} = {"AGRT", 32'd1, 32'd2, 32'd3};

  function automatic void write(int offset, bit [31:0] value);
    if (offset == Control) map[offset] = value & 4;
    if (offset == Control && value[0]) begin
      map[Status] = 1;
      for (int i = 0; i < 32; i++) map[Cycles+4*i] = 0;
    end
    if (offset == Status) map[offset] &= ~(value & 6);
    if (offset == Scratch) map[offset] = value;
    if (!map[Status][0]) begin
      if (offset inside {BaseLow, Size}) map[offset] = value & ~32'hfff;
      if (offset == BaseHigh) map[offset] = value & 32'hff;
      if (offset inside {Program, Length}) map[offset] = value;
    end
  endfunction

  function automatic void count();
    map[Cycles] += 32'(busy_o);
    for (int i = 0; i < 3; i++) map[Cycles+4+4*i] += 32'(events_i[i]);
    for (int i = 0; i < 16; i++) if (port_events_i[i]) map[Ports+4*i] += i % 4 < 2 ? 16 : 1;
  endfunction

  // A round has a write, then some events or the end of the run, and a read once all has settled.
  int step, offset;

  tb_progress u_interrupts (.*, .made_i(irq_o));

  always @(posedge clk_i) begin
    {write_i, finished_i, faults_i, events_i, port_events_i} <= '0;
    if (rst_ni) begin
      count();
      if (write_i) write(4 * write_index_i, write_data_i);
      if (finished_i) map[Status] = faults_i == 0 ? 2 : 32'({faults_i, 8'd4});

      case (step)
        0: begin
          offset = chance(90) ? 4 * below(16) : 4 * below(1024);
          write_i       <= 1;
          write_index_i <= 10'(offset / 4);
          write_data_i  <= $urandom & ~(offset != Control ? 0 : busy_o ? 3 : 2);
          read_index_i  <= 10'(chance(50) ? below(16) : chance(80) ? 64 + below(32) : below(1024));
        end
        3: begin
          {events_i, port_events_i} <= 19'($urandom);
          if (busy_o && chance(20)) {finished_i, faults_i} <= {1'b1, 8'(below(2) * $urandom)};
        end
        11: begin
          if (!busy_o || 4 * read_index_i != Cycles) `EXPECT(read_data_o, map[4*read_index_i]);
          `EXPECT(irq_o, map[Control][2] && map[Status][2:1] != 0);
          `EXPECT({base_page_o, 12'b0}, {map[BaseHigh][7:0], map[BaseLow]});
          `EXPECT({size_pages_o, 12'b0}, map[Size]);
          `EXPECT({program_offset_o, program_bytes_o}, {map[Program], map[Length]});
        end
        default: ;
      endcase
      step = (step + 1) % 12;
    end
  end
endmodule
