// Keeps the state, and turns each command that looks at it into passes over the chunks:
//
//   OpChoose, OpForesee   Idle -> Score, a pass for each action -> Idle
//   OpLearn               Idle -> Score, one pass -> Await -> Update -> Settle -> Idle
//
// Nothing after it stalls, so it needs no handshakes: it waits by counting the cycles since its
// last step. Await lasts until the gain will meet the update's first step at the multipliers, and
// Settle until the next step would read what the update wrote.
module hdql_sequencer (
  input  logic                clk_i,
  input  logic                rst_ni,
  input  hdql_pkg::settings_t settings_i,
  output logic                idle_o,        // every step has had all its effects
  output logic                overrun_o,     // a step passed the last row of a RAM
  output logic                updated_o,

  input  logic                look_valid_i,
  output logic                look_ready_o,
  input  hdql_pkg::look_t     look_i,

  output logic                step_valid_o,
  output hdql_pkg::step_t     step_o,
  output hdql_pkg::tag_t      step_tag_o,
  output logic [31:0]         reward_o,      // These two are steady until the next Idle.
  output logic                terminated_o
);
  localparam int WordBits = hdql_pkg::WordBits;
  localparam int RowBits = hdql_pkg::RowBits;
  localparam int ChunkBits = hdql_pkg::ChunkBits;
  localparam int GroupBits = hdql_pkg::GroupBits;

  // Cycles from a step to the gain that it completes, which is the last of its effects.
  localparam int Depth = hdql_pkg::ArrayLatency + hdql_pkg::ValueLatency + hdql_pkg::GainLatency;
  localparam int QuietBits = $clog2(Depth + 1);

  // A wait that ends when quiet_q is n leaves n + 1 cycles between two steps, and Idle adds one.
  localparam int AwaitUntil = Depth - hdql_pkg::EncodeLatency - 2;
  localparam int SettleUntil = hdql_pkg::WriteLatency - 2;

  typedef enum logic [2:0] {
    Idle,
    Score,
    Await,
    Update,
    Settle
  } state_e;

  state_e state_q;
  logic [QuietBits-1:0] quiet_q;
  logic [1:0] pass_q;
  logic [7:0] action_q;
  logic [ChunkBits-1:0] chunk_q;
  logic [GroupBits-1:0] group_q;
  logic [RowBits:0] weight_row_q, readout_row_q;
  logic [RowBits-1:0] first_row_q;
  logic encodes_q;

  logic takes, learns, steps, last_group, last_chunk, last_action, ends_pass, is_past_end, unused;

  assign look_ready_o = state_q == Idle;
  assign idle_o       = state_q == Idle && quiet_q == QuietBits'(Depth);
  assign takes        = look_valid_i && look_ready_o;
  assign learns       = look_i.op == hdql_pkg::OpLearn;
  assign steps        = state_q == Score || state_q == Update;
  assign last_group   = !encodes_q || group_q == settings_i.last_group;
  assign last_chunk   = chunk_q == settings_i.last_chunk;
  assign last_action  = action_q == settings_i.last_action;
  assign ends_pass    = steps && last_group && last_chunk;
  assign is_past_end  = readout_row_q[RowBits] || (encodes_q && weight_row_q[RowBits]);
  assign updated_o    = state_q == Update && last_chunk;
  assign unused       = ^{settings_i, look_i};

  always_ff @(posedge clk_i) begin
    case (state_q)
      Idle: if (takes && look_i.op != hdql_pkg::OpObserve) state_q <= Score;
      Score: begin
        if (ends_pass && pass_q == hdql_pkg::PassJudge) state_q <= Await;
        else if (ends_pass && last_action) state_q <= Idle;
      end
      Await: if (quiet_q == QuietBits'(AwaitUntil)) state_q <= Update;
      Update: if (last_chunk) state_q <= Settle;
      default: if (quiet_q == QuietBits'(SettleUntil)) state_q <= Idle;
    endcase

    if (steps) quiet_q <= '0;
    else if (quiet_q != QuietBits'(Depth)) quiet_q <= quiet_q + 1'b1;

    if (!rst_ni) begin
      state_q <= Idle;
      quiet_q <= QuietBits'(Depth);
    end
  end

  always_ff @(posedge clk_i) begin
    if (state_q == Idle) begin
      case (look_i.op)
        hdql_pkg::OpChoose:  pass_q <= hdql_pkg::PassChoose;
        hdql_pkg::OpForesee: pass_q <= hdql_pkg::PassForesee;
        default:             pass_q <= hdql_pkg::PassJudge;
      endcase
      {action_q, chunk_q, group_q, weight_row_q} <= '0;
      encodes_q     <= 1'b1;
      readout_row_q <= learns ? {1'b0, look_i.first_row} : '0;
      first_row_q   <= look_i.first_row;
      reward_o      <= look_i.reward;
      terminated_o  <= look_i.terminated;
    end else if (state_q == Await) begin
      pass_q        <= hdql_pkg::PassUpdate;
      readout_row_q <= {1'b0, first_row_q};
    end else if (steps) begin
      group_q <= last_group ? '0 : group_q + 1'b1;
      if (encodes_q) weight_row_q <= weight_row_q + 1'b1;
      if (last_group) begin
        chunk_q       <= last_chunk ? '0 : chunk_q + 1'b1;
        readout_row_q <= readout_row_q + 1'b1;
      end
      if (ends_pass) begin
        action_q  <= action_q + 1'b1;
        encodes_q <= 1'b0;
      end
    end
  end

  (* ram_style = "distributed" *) logic [2*WordBits-1:0] pages_q[1 << (GroupBits - 1)];
  logic [2*WordBits-1:0] page;

  assign page = pages_q[group_q[GroupBits-1:1]];

  always_ff @(posedge clk_i) begin
    if (takes) pages_q[look_i.page] <= look_i.inputs;
  end

  always_ff @(posedge clk_i) begin
    step_valid_o            <= rst_ni && steps;
    step_o.encodes          <= encodes_q;
    step_o.first_group      <= group_q == '0;
    step_o.last_group       <= last_group;
    step_o.chunk            <= chunk_q;
    step_o.weight_row       <= weight_row_q[RowBits-1:0];
    step_o.readout_row      <= readout_row_q[RowBits-1:0];
    step_o.inputs           <= page[group_q[0]*WordBits+:WordBits];
    step_tag_o.pass         <= pass_q;
    step_tag_o.first_action <= action_q == '0;
    step_tag_o.last_action  <= last_action;
    step_tag_o.first_chunk  <= chunk_q == '0;
    step_tag_o.last_chunk   <= last_chunk;
    overrun_o               <= rst_ni && steps && is_past_end;
  end
endmodule
