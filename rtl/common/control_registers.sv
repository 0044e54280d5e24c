// The registers that every design shares: identity, control, status, the block of memory and its
// program, and counters. docs/fpga.md has the map.
module control_registers #(
  parameter logic [31:0] Design  = 32'h0,
  parameter logic [31:0] Version = 32'h0,
  parameter logic [31:0] Config  = 32'h0,
  parameter int          Events  = 1       // the design's own counters, up to 15
) (
  input  logic                         clk_i,
  input  logic                         rst_ni,
  output logic                         irq_o,

  // From axil_slave. A read takes axi_pkg::RegisterLatency cycles.
  input  logic                         write_i,
  input  logic [                  9:0] write_index_i,
  input  logic [                 31:0] write_data_i,
  input  logic [                  9:0] read_index_i,
  output logic [                 31:0] read_data_o,

  // These four are steady while busy_o is high.
  output logic [axi_pkg::PageBits-1:0] base_page_o,
  output logic [                 19:0] size_pages_o,
  output logic [                 31:0] program_offset_o,
  output logic [                 31:0] program_bytes_o,

  output logic                         busy_o,
  output logic                         halt_o,
  input  logic                         finished_i,
  input  logic [                  7:0] faults_i,
  input  logic                         bus_idle_i,
  input  logic [           Events-1:0] events_i,
  input  logic [ axi_pkg::Ports*4-1:0] port_events_i     // from axi_masters
);
  localparam logic [31:0] Magic = 32'h41475254;  // "TRGA"

  // Byte offsets, divided by four. The map has pages of 16 registers.
  localparam logic [9:0] RegMagic    = 10'h0;
  localparam logic [9:0] RegDesign   = 10'h1;
  localparam logic [9:0] RegVersion  = 10'h2;
  localparam logic [9:0] RegConfig   = 10'h3;
  localparam logic [9:0] RegControl  = 10'h4;
  localparam logic [9:0] RegStatus   = 10'h5;
  localparam logic [9:0] RegScratch  = 10'h6;
  localparam logic [9:0] RegBaseLow  = 10'h8;
  localparam logic [9:0] RegBaseHigh = 10'h9;
  localparam logic [9:0] RegSize     = 10'ha;
  localparam logic [9:0] RegProgram  = 10'hb;
  localparam logic [9:0] RegLength   = 10'hc;
  localparam logic [5:0] PageSettings = 6'h0;
  localparam logic [5:0] PageCounters = 6'h4;
  localparam logic [5:0] PagePorts    = 6'h5;

  logic start_q, abort_q, clear_done_q, clear_error_q, irq_enable_q;
  logic [31:0] scratch_q;
  logic done, error;
  logic [7:0] causes;

  always_ff @(posedge clk_i) begin
    {abort_q, start_q}            <= '0;
    {clear_error_q, clear_done_q} <= '0;
    irq_o                         <= irq_enable_q && (done || error);

    if (write_i) begin
      case (write_index_i)
        RegControl: {irq_enable_q, abort_q, start_q} <= write_data_i[2:0];
        RegStatus:  {clear_error_q, clear_done_q} <= write_data_i[2:1];
        RegScratch: scratch_q <= write_data_i;
        default:    ;
      endcase
    end
    if (write_i && !busy_o) begin
      case (write_index_i)
        RegBaseLow:  base_page_o[19:0] <= write_data_i[31:12];
        RegBaseHigh: base_page_o[27:20] <= write_data_i[7:0];
        RegSize:     size_pages_o <= write_data_i[31:12];
        RegProgram:  program_offset_o <= write_data_i;
        RegLength:   program_bytes_o <= write_data_i;
        default:     ;
      endcase
    end

    if (!rst_ni) begin
      {irq_o, irq_enable_q, abort_q, start_q} <= '0;
      scratch_q        <= '0;
      base_page_o      <= '0;
      size_pages_o     <= '0;
      program_offset_o <= '0;
      program_bytes_o  <= '0;
    end
  end

  run_control u_run (
    .clk_i,
    .rst_ni,
    .start_i      (start_q),
    .abort_i      (abort_q),
    .clear_done_i (clear_done_q),
    .clear_error_i(clear_error_q),
    .finished_i,
    .faults_i,
    .bus_idle_i,
    .busy_o,
    .halt_o,
    .done_o       (done),
    .error_o      (error),
    .causes_o     (causes)
  );

  logic [16*32-1:0] counts, port_counts;

  event_counters #(.Count(32)) u_counters (
    .clk_i,
    .clear_i (!rst_ni || (start_q && !busy_o)),
    .events_i({port_events_i, 16'({events_i, busy_o})}),
    .counts_o({port_counts, counts})
  );

  // A read picks a register from each page, and then the page.
  logic [3:0] slot;
  logic [31:0] setting_q, count_q, port_count_q;

  assign slot = read_index_i[3:0];

  always_ff @(posedge clk_i) begin
    case (10'(slot))
      RegMagic:    setting_q <= Magic;
      RegDesign:   setting_q <= Design;
      RegVersion:  setting_q <= Version;
      RegConfig:   setting_q <= Config;
      RegControl:  setting_q <= 32'({irq_enable_q, 2'b0});
      RegStatus:   setting_q <= 32'({causes, 5'b0, error, done, busy_o});
      RegScratch:  setting_q <= scratch_q;
      RegBaseLow:  setting_q <= {base_page_o[19:0], 12'b0};
      RegBaseHigh: setting_q <= 32'(base_page_o[27:20]);
      RegSize:     setting_q <= {size_pages_o, 12'b0};
      RegProgram:  setting_q <= program_offset_o;
      RegLength:   setting_q <= program_bytes_o;
      default:     setting_q <= '0;
    endcase
    count_q      <= counts[slot*32+:32];
    port_count_q <= port_counts[slot*32+:32];

    // A port's first two counters count beats, and are read as bytes.
    case (read_index_i[9:4])
      PageSettings: read_data_o <= setting_q;
      PageCounters: read_data_o <= count_q;
      PagePorts:    read_data_o <= slot[1] ? port_count_q : port_count_q << 4;
      default:      read_data_o <= '0;
    endcase
  end
endmodule
