// The HDQL core's sizes and commands. docs/hdql-core.md explains the fields and the arithmetic, and
// agents/rl/hd/command.h is the same in C. Fields are listed from the top bit down.
//
// A chunk is one dimension for each lane, and a group is four of a state's inputs. A row of a RAM
// holds a chunk: its weights for one group, or its part of one action's readout.
package hdql_pkg;
  localparam int Lanes = 16;
  localparam int GroupInputs = 4;
  localparam int InputBits = 16;
  localparam int WordBits = 64;  // a lane's part of a row, in memory; also a group
  localparam int ValueBits = 25;  // of a readout's element, and of an action's value
  localparam int GainBits = 24;
  localparam int ProductBits = ValueBits + 9;  // of a lane's share of a dot product

  localparam int ChunkBits = 10;
  localparam int GroupBits = 4;
  localparam int RowBits = 11;
  localparam int BeatBits = RowBits + 3;  // of a beat's index in a RAM; a beat holds two lanes
  localparam int ResultBits = 8;

  // Cycles from the sequencer's step to a lane's features, from the start of hdql_readout to its
  // product and to its write, and then through each later module.
  localparam int EncodeLatency = 8;
  localparam int ProductLatency = 4;
  localparam int WriteLatency = 5;
  localparam int ArrayLatency = EncodeLatency - 1 + ProductLatency + $clog2(Lanes);
  localparam int ValueLatency = 3;
  localparam int GainLatency = 7;
  localparam int PullLatency = 3;

  localparam logic [7:0] OpConfigure = 8'd1;
  localparam logic [7:0] OpLoad = 8'd2;
  localparam logic [7:0] OpStore = 8'd3;
  localparam logic [7:0] OpObserve = 8'd4;
  localparam logic [7:0] OpChoose = 8'd5;
  localparam logic [7:0] OpForesee = 8'd6;
  localparam logic [7:0] OpLearn = 8'd7;

  // The top bits of a beat's position on chip.
  localparam logic [1:0] RamCurrent = 2'd0;
  localparam logic [1:0] RamTarget = 2'd1;
  localparam logic [1:0] RamWeights = 2'd2;
  localparam logic [1:0] RamResults = 2'd3;

  localparam int CommandBits = 256;

  // OpConfigure.
  typedef struct packed {
    logic [142:0]         spare_rate;
    logic [16:0]          rate;
    logic [14:0]          spare_discount;
    logic [16:0]          discount;
    logic [21:0]          spare_chunk;
    logic [ChunkBits-1:0] last_chunk;
    logic [2:0]           spare_shift;
    logic [4:0]           shift;
    logic [7:0]           last_action;
    logic [3:0]           spare_group;
    logic [GroupBits-1:0] last_group;
    logic [7:0]           op;
  } settings_t;

  // OpLoad and OpStore.
  typedef struct packed {
    logic [159:0] spare_beat;
    logic [31:0]  last_beat;
    logic [31:0]  offset;
    logic [21:0]  spare_ram;
    logic [1:0]   ram;
    logic [7:0]   op;
  } copy_t;

  // OpObserve, OpChoose, OpForesee and OpLearn. Each brings a page of the state: two groups.
  typedef struct packed {
    logic [2*WordBits-1:0] inputs;
    logic [31:0]           spare_reward;
    logic [31:0]           reward;
    logic [20:0]           spare_row;
    logic [RowBits-1:0]    first_row;   // of the readout of the action that was taken
    logic [14:0]           spare_flags;
    logic                  terminated;
    logic [4:0]            spare_page;
    logic [GroupBits-2:0]  page;
    logic [7:0]            op;
  } look_t;

  // What a pass over the chunks is for.
  localparam logic [1:0] PassChoose = 2'd0;   // an action's value under M, to find the best
  localparam logic [1:0] PassForesee = 2'd1;  // the same under T
  localparam logic [1:0] PassJudge = 2'd2;    // the value under M of the action that was taken
  localparam logic [1:0] PassUpdate = 2'd3;   // the change to that action's readout

  // Follows a chunk through the pipeline.
  typedef struct packed {
    logic [1:0] pass;
    logic       first_action;
    logic       last_action;
    logic       first_chunk;
    logic       last_chunk;
  } tag_t;

  // One cycle's work. A state's first pass encodes it, with a step for each group of each chunk.
  // Later passes reuse the features, and take one step for each chunk.
  typedef struct packed {
    logic                 encodes;
    logic                 first_group;
    logic                 last_group;
    logic [ChunkBits-1:0] chunk;
    logic [RowBits-1:0]   weight_row;
    logic [RowBits-1:0]   readout_row;
    logic [WordBits-1:0]  inputs;
  } step_t;

  // Yosys 0.23 cannot take $bits of a type. Verilator's lint checks this wherever it is used.
  localparam int TagBits = 6;
endpackage
