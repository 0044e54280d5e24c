// A design for testing the board and its driver. A program is one beat: the offsets of a source
// and a target, a number of beats, and a rule of AXI to break. It copies one beat at a time, on
// port 0.
module copier (
  input  logic         clk_i,
  input  logic         rst_ni,
  output logic         irq_o,

  input  logic [11:0]  s_axil_awaddr_i,
  input  logic         s_axil_awvalid_i,
  output logic         s_axil_awready_o,
  input  logic [31:0]  s_axil_wdata_i,
  input  logic [3:0]   s_axil_wstrb_i,
  input  logic         s_axil_wvalid_i,
  output logic         s_axil_wready_o,
  output logic [1:0]   s_axil_bresp_o,
  output logic         s_axil_bvalid_o,
  input  logic         s_axil_bready_i,
  input  logic [11:0]  s_axil_araddr_i,
  input  logic         s_axil_arvalid_i,
  output logic         s_axil_arready_o,
  output logic [31:0]  s_axil_rdata_o,
  output logic [1:0]   s_axil_rresp_o,
  output logic         s_axil_rvalid_o,
  input  logic         s_axil_rready_i,

  output logic [159:0] m_axi_awaddr_o,
  output logic [31:0]  m_axi_awlen_o,
  output logic [11:0]  m_axi_awsize_o,
  output logic [7:0]   m_axi_awburst_o,
  output logic [3:0]   m_axi_awvalid_o,
  input  logic [3:0]   m_axi_awready_i,
  output logic [511:0] m_axi_wdata_o,
  output logic [63:0]  m_axi_wstrb_o,
  output logic [3:0]   m_axi_wlast_o,
  output logic [3:0]   m_axi_wvalid_o,
  input  logic [3:0]   m_axi_wready_i,
  input  logic [7:0]   m_axi_bresp_i,
  input  logic [3:0]   m_axi_bvalid_i,
  output logic [3:0]   m_axi_bready_o,
  output logic [159:0] m_axi_araddr_o,
  output logic [31:0]  m_axi_arlen_o,
  output logic [11:0]  m_axi_arsize_o,
  output logic [7:0]   m_axi_arburst_o,
  output logic [3:0]   m_axi_arvalid_o,
  input  logic [3:0]   m_axi_arready_i,
  input  logic [511:0] m_axi_rdata_i,
  input  logic [7:0]   m_axi_rresp_i,
  input  logic [3:0]   m_axi_rlast_i,
  input  logic [3:0]   m_axi_rvalid_i,
  output logic [3:0]   m_axi_rready_o
);
  typedef enum logic [2:0] {Idle, Ask, Read, Tell, Write, Answer} state_e;

  state_e       state_q;
  logic         has_program_q, abort_q, done_q, irq_enable_q, omit_last_q;
  logic [7:0]   cause_q;
  logic [39:0]  base_q;
  logic [31:0]  program_q, source_q, target_q, beats_q, cycles_q;
  logic [127:0] data_q;
  logic         writes, unused;

  assign writes           = s_axil_awvalid_i && s_axil_wvalid_i && !s_axil_bvalid_o;
  assign s_axil_awready_o = writes;
  assign s_axil_wready_o  = writes;
  assign s_axil_arready_o = !s_axil_rvalid_o;
  assign s_axil_bresp_o   = '0;
  assign s_axil_rresp_o   = '0;
  assign irq_o            = irq_enable_q && (done_q || cause_q != 0);

  assign m_axi_araddr_o  = {120'b0, base_q + 40'(source_q)};
  assign m_axi_arlen_o   = '0;
  assign m_axi_arsize_o  = 12'd4;
  assign m_axi_arburst_o = 8'd1;
  assign m_axi_arvalid_o = 4'(state_q == Ask);
  assign m_axi_rready_o  = '1;
  assign m_axi_awaddr_o  = {120'b0, base_q + 40'(target_q)};
  assign m_axi_awlen_o   = '0;
  assign m_axi_awsize_o  = 12'd4;
  assign m_axi_awburst_o = 8'd1;
  assign m_axi_awvalid_o = 4'(state_q == Tell);
  assign m_axi_wdata_o   = 512'(data_q);
  assign m_axi_wstrb_o   = '1;
  assign m_axi_wlast_o   = {3'b0, !omit_last_q};
  assign m_axi_wvalid_o  = 4'(state_q == Write);
  assign m_axi_bready_o  = '1;

  assign unused = ^{s_axil_wstrb_i, m_axi_awready_i, m_axi_wready_i, m_axi_bresp_i, m_axi_bvalid_i,
                    m_axi_arready_i, m_axi_rdata_i, m_axi_rresp_i, m_axi_rlast_i, m_axi_rvalid_i};

  task automatic stop(input logic [7:0] cause);
    state_q <= Idle;
    cause_q <= cause;
    done_q  <= cause == 0 && !abort_q;
  endtask

  always_ff @(posedge clk_i) begin
    if (state_q != Idle) cycles_q <= cycles_q + 1;

    case (state_q)
      Ask: if (m_axi_arready_i[0]) state_q <= Read;
      Read:
        if (m_axi_rvalid_i[0]) begin
          data_q        <= m_axi_rdata_i[127:0];
          has_program_q <= 1'b1;
          state_q       <= has_program_q ? Tell : Ask;
          if (!has_program_q) {omit_last_q, beats_q, target_q, source_q} <= m_axi_rdata_i[96:0];
          if (m_axi_rresp_i[1]) stop(1);
          else if (!has_program_q && m_axi_rdata_i[95:64] == 0) stop(4);
        end
      Tell:  if (m_axi_awready_i[0]) state_q <= Write;
      Write: if (m_axi_wready_i[0]) state_q <= Answer;
      Answer:
        if (m_axi_bvalid_i[0]) begin
          source_q <= source_q + 16;
          target_q <= target_q + 16;
          beats_q  <= beats_q - 1;
          state_q  <= Ask;
          if (m_axi_bresp_i[1]) stop(2);
          else if (beats_q == 1 || abort_q) stop(0);
        end
      default: ;
    endcase

    s_axil_bvalid_o <= writes || (s_axil_bvalid_o && !s_axil_bready_i);
    if (writes)
      case (s_axil_awaddr_i)
        'h10: begin
          {irq_enable_q, abort_q} <= s_axil_wdata_i[2:1];
          if (s_axil_wdata_i[0]) begin
            {has_program_q, done_q, cause_q, cycles_q} <= '0;
            source_q <= program_q;
            state_q  <= Ask;
          end
        end
        'h14: {done_q, cause_q} <= '0;
        'h20: base_q[31:0] <= s_axil_wdata_i;
        'h24: base_q[39:32] <= s_axil_wdata_i[7:0];
        'h2c: program_q <= s_axil_wdata_i;
        default: ;
      endcase

    s_axil_rvalid_o <= s_axil_rvalid_o ? !s_axil_rready_i : s_axil_arvalid_i;
    if (!s_axil_rvalid_o)
      case (s_axil_araddr_i)
        'h00:    s_axil_rdata_o <= "AGRT";
        'h04:    s_axil_rdata_o <= "COPY";
        'h08:    s_axil_rdata_o <= 32'h0001_0000;
        'h14:    s_axil_rdata_o <= {16'b0, cause_q, 5'b0, cause_q != 0, done_q, state_q != Idle};
        'h100:   s_axil_rdata_o <= cycles_q;
        default: s_axil_rdata_o <= '0;
      endcase

    if (!rst_ni) begin
      state_q <= Idle;
      {abort_q, done_q, irq_enable_q, cause_q, s_axil_bvalid_o, s_axil_rvalid_o} <= '0;
    end
  end
endmodule
