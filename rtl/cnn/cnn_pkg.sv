// The peak-shift core's sizes and descriptors. docs/fpga.md explains the fields, and
// agents/infer/peakshift/descriptor.h is the same in C. Fields are listed from the top bit down.
//
// A word is one pixel's block of 8 channels, each an unsigned byte. A plane is one block of every
// pixel. A weight row is 8 output channels by 8 lanes.
package cnn_pkg;
  localparam int Lanes = 8;  // channels in a block, and products behind each step of a sum
  localparam int WordBits = Lanes * 8;
  localparam int RowBits = Lanes * WordBits;

  // Words in each of a RAM's two banks.
  localparam int FeatureWords = 16384;
  localparam int WeightWords = 8192;
  localparam int OutputWords = 8192;
  localparam int ResidualWords = 4096;

  localparam int InputRamLatency = 4;
  localparam int OutputRamLatency = 3;
  localparam int RouteLatency = 2;
  localparam int DotLatency = 6;
  localparam int ScaleLatency = 9;
  localparam int ClampLatency = 3;

  // The fewest cycles between two results, without and with a residual.
  localparam int RequantizeCycles = 2;
  localparam int AddCycles = 16;

  // The engines. Each has a queue, and the op one above its number.
  localparam int Features = 0;
  localparam int Weights = 1;
  localparam int Residuals = 2;
  localparam int Store = 3;
  localparam int Compute = 4;
  localparam int Engines = 5;

  localparam logic [7:0] OpFeatures = 8'd1;
  localparam logic [7:0] OpWeights = 8'd2;
  localparam logic [7:0] OpResiduals = 8'd3;
  localparam logic [7:0] OpStore = 8'd4;
  localparam logic [7:0] OpTile = 8'd5;
  localparam logic [7:0] OpLayer = 8'd6;
  localparam logic [7:0] OpAdd = 8'd7;

  localparam int DescriptorBits = 256;
  localparam int CountBits = 16;  // of finished commands, which wrap
  localparam int WaitBits = Engines * CountBits;

  // The real number mantissa * 2^(exponent - 31).
  typedef struct packed {
    logic [1:0]  spare_exponent;
    logic [5:0]  exponent;        // signed, from -31 to 31
    logic        spare_mantissa;
    logic [30:0] mantissa;
  } multiplier_t;

  // What follows a result: its zero point is added, and it is clamped.
  typedef struct packed {
    logic [7:0] high;
    logic [7:0] low;
    logic [7:0] zero;
  } limits_t;

  // OpFeatures, OpWeights, OpResiduals and OpStore.
  typedef struct packed {
    logic [19:0]         spare_ports;
    logic [3:0]          ports;
    logic [135:0]        transfer;  // axi_pkg::transfer_t
    logic [WaitBits-1:0] waits;
    logic [6:0]          spare_flags;
    logic                bank;      // the bus owns it until the transfer is over
    logic [7:0]          op;
  } dma_t;

  // OpTile: some rows of some output planes. Addresses and steps are in words.
  typedef struct packed {
    logic [15:0]         top;              // signed: the input row under the first tap
    logic [15:0]         height;           // input rows from 0 to here are not padding
    logic [15:0]         output_step;      // from plane to plane
    logic [15:0]         plane_step;       // likewise, in the input
    logic [15:0]         last_column;
    logic [15:0]         last_row;
    logic [15:0]         last_block;
    logic [15:0]         output_address;   // and of the residual
    logic [15:0]         weight_row;
    logic [15:0]         feature_address;  // of column 0 in the row `top`
    logic [WaitBits-1:0] waits;
    logic [3:0]          spare_flags;
    logic                output_bank;
    logic                residual_bank;
    logic                weight_bank;
    logic                feature_bank;
    logic [7:0]          op;
  } tile_t;

  // OpLayer: what the tiles after it share. Strides are in pixels, and steps in words.
  typedef struct packed {
    logic [15:0] spare_end;
    logic [15:0] weight_step;        // rows from one output block to the next
    logic [15:0] tap_column_stride;
    logic [15:0] group_stride;       // from one group of output pixels to the next
    logic [15:0] tap_row_step;
    logic [15:0] tap_row_stride;
    logic [15:0] row_step;
    logic [15:0] row_stride;
    logic [15:0] left;               // signed: the input column under the first tap
    logic [15:0] width;
    logic [15:0] last_plane;
    logic [7:0]  spare_taps;
    logic [7:0]  last_tap_column;
    logic [7:0]  last_tap_row;
    limits_t     limits;
    logic [7:0]  weight_zero;
    logic [7:0]  input_zero;
    logic [3:0]  spare_flags;
    logic        adds;               // a residual, as the last OpAdd says
    logic        single;             // a group is one pixel, for strides above 2
    logic        skips;              // a group's pixels are two columns apart
    logic        depthwise;
    logic [7:0]  op;
  } layer_t;

  // OpAdd.
  typedef struct packed {
    logic [95:0] spare;
    multiplier_t sum_multiplier;
    multiplier_t residual_multiplier;
    multiplier_t own_multiplier;
    limits_t     limits;
    logic [7:0]  residual_zero;
    logic [7:0]  op;
  } add_t;

  // Travels with the sums of one group of pixels, and says where they go.
  typedef struct packed {
    logic        ends_tile;
    logic [2:0]  last_pixel;     // modulo Pixels
    logic [15:0] output_address;
    logic [15:0] parameter_row;
  } result_t;

  localparam int ResultBits = 36;
endpackage
