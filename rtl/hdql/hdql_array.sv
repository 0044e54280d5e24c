// The lanes, and the tree that adds their products. A step enters in any cycle and nothing stalls.
// The last step of each chunk that is scored leaves hdql_pkg::ArrayLatency cycles later, as a sum.
//
// Loads and pulls use the same RAM ports as steps, so they must wait until the array is empty.
module hdql_array #(
  localparam int DataBits = axi_pkg::DataBits,
  localparam int Lanes    = hdql_pkg::Lanes,
  localparam int GainBits = hdql_pkg::GainBits,
  localparam int SumBits  = hdql_pkg::ProductBits + $clog2(Lanes)
) (
  input  logic                clk_i,
  input  logic                rst_ni,
  input  logic                step_valid_i,
  input  hdql_pkg::step_t     step_i,
  input  hdql_pkg::tag_t      step_tag_i,
  input  logic [GainBits-1:0] gain_i,           // hdql_pkg::EncodeLatency cycles after its steps

  output logic                sum_valid_o,
  output logic [ SumBits-1:0] sum_o,
  output hdql_pkg::tag_t      sum_tag_o,

  input  logic                load_valid_i,
  input  logic [        15:0] load_position_i,
  input  logic [DataBits-1:0] load_data_i,
  input  logic [        15:0] pull_position_i,
  output logic [DataBits-1:0] pull_data_o       // hdql_pkg::PullLatency cycles later
);
  localparam int WordBits = hdql_pkg::WordBits;
  localparam int RowBits = hdql_pkg::RowBits;
  localparam int ChunkBits = hdql_pkg::ChunkBits;
  localparam int TagBits = hdql_pkg::TagBits;
  localparam int ProductBits = hdql_pkg::ProductBits;
  localparam int Pairs = Lanes / 2;
  localparam int PairBits = $clog2(Pairs);
  localparam int WholeAt = hdql_pkg::EncodeLatency - 2;  // when a chunk has its features

  // The encoder's part of a step.

  logic [WordBits-1:0] inputs;
  logic first_group, is_whole, encodes, encodes_q;
  logic [ChunkBits-1:0] chunk;
  logic [RowBits-1:0] row;
  hdql_pkg::tag_t tag;

  delay_line #(.Width(WordBits), .Cycles(2)) u_inputs (
    .clk_i,
    .data_i(step_i.inputs),
    .data_o(inputs)
  );

  delay_line #(.Width(1), .Cycles(4)) u_first_group (
    .clk_i,
    .data_i(step_i.first_group),
    .data_o(first_group)
  );

  valid_line #(.Width(1 + ChunkBits + RowBits + TagBits), .Cycles(WholeAt)) u_whole (
    .clk_i,
    .rst_ni,
    .valid_i(step_valid_i && step_i.last_group),
    .tag_i  ({step_i.encodes, step_i.chunk, step_i.readout_row, step_tag_i}),
    .valid_o(is_whole),
    .tag_o  ({encodes, chunk, row, tag})
  );

  // The readouts' part, which begins a cycle after the chunk is whole.

  logic is_update, updates, write_due, write_q, loads_target, unused;
  logic [RowBits:0] read_row_q, write_row_q;
  logic [RowBits-1:0] due_row;
  logic [Pairs-1:0] loads, loads_weights, loads_readouts, loaded_q;
  logic [1:0] load_ram;
  logic [RowBits-1:0] load_row;
  logic [PairBits-1:0] load_pair, pull_pair;

  assign {load_ram, load_row, load_pair} = load_position_i;
  assign loads          = Pairs'(load_valid_i) << load_pair;
  assign loads_target   = load_ram == hdql_pkg::RamTarget;
  assign loads_weights  = load_ram == hdql_pkg::RamWeights ? loads : '0;
  assign loads_readouts = load_ram == hdql_pkg::RamCurrent || loads_target ? loads : '0;
  assign is_update      = tag.pass == hdql_pkg::PassUpdate;
  assign unused         = pull_position_i[15];

  delay_line #(.Width(1), .Cycles(2)) u_updates (.clk_i, .data_i(is_update), .data_o(updates));

  valid_line #(.Width(RowBits), .Cycles(hdql_pkg::WriteLatency)) u_write (
    .clk_i,
    .rst_ni,
    .valid_i(is_whole && is_update),
    .tag_i  (row),
    .valid_o(write_due),
    .tag_o  (due_row)
  );

  valid_line #(.Width(TagBits), .Cycles(hdql_pkg::ArrayLatency - WholeAt)) u_sum (
    .clk_i,
    .rst_ni,
    .valid_i(is_whole && !is_update),
    .tag_i  (tag),
    .valid_o(sum_valid_o),
    .tag_o  (sum_tag_o)
  );

  always_ff @(posedge clk_i) begin
    encodes_q   <= encodes;
    read_row_q  <= is_whole ? {tag.pass == hdql_pkg::PassForesee, row}
                            : pull_position_i[PairBits+:RowBits+1];
    write_q     <= write_due;
    loaded_q    <= loads_readouts;
    write_row_q <= write_due ? {1'b0, due_row} : {loads_target, load_row};
  end

  logic [RowBits-1:0] weight_row;
  logic [Lanes*WordBits-1:0] read_data;

  assign weight_row = step_i.weight_row;

  for (genvar l = 0; l < Lanes; l++) begin : g_lane
    logic [15:0] features;
    logic signed [ProductBits-1:0] product;

    hdql_encoder u_encoder (
      .clk_i,
      .weight_row_i (weight_row),
      .inputs_i     (inputs),
      .first_group_i(first_group),
      .keeps_i      (is_whole && encodes),
      .chunk_i      (chunk),
      .encodes_i    (encodes_q),
      .features_o   (features),
      .load_i       (loads_weights[l/2]),
      .load_row_i   (load_row),
      .load_data_i  (load_data_i[l%2*WordBits+:WordBits])
    );

    hdql_readout u_readout (
      .clk_i,
      .read_row_i (read_row_q),
      .read_data_o(read_data[l*WordBits+:WordBits]),
      .features_i (features),
      .updates_i  (updates),
      .gain_i,
      .product_o  (product),
      .load_i     (!write_due),
      .load_data_i(load_data_i[l%2*WordBits+:WordBits]),
      .write_i    (write_q || loaded_q[l/2]),
      .write_row_i(write_row_q)
    );
  end

  // A heap: node n adds nodes 2n and 2n + 1, and the last half of the nodes add two lanes each.
  for (genvar n = 1; n < Lanes; n++) begin : g_node
    localparam int Bits = SumBits + 1 - $clog2(n + 1);

    logic signed [Bits-1:0] sum_q;

    if (n < Pairs) begin : g_branch
      always_ff @(posedge clk_i) sum_q <= g_node[2*n].sum_q + g_node[2*n+1].sum_q;
    end else begin : g_leaf
      always_ff @(posedge clk_i) sum_q <= g_lane[2*n-Lanes].product + g_lane[2*n-Lanes+1].product;
    end
  end

  assign sum_o = g_node[1].sum_q;

  delay_line #(.Width(PairBits), .Cycles(hdql_pkg::PullLatency - 1)) u_pull_pair (
    .clk_i,
    .data_i(pull_position_i[PairBits-1:0]),
    .data_o(pull_pair)
  );

  always_ff @(posedge clk_i) pull_data_o <= read_data[pull_pair*DataBits+:DataBits];
endmodule
