// One lane of the encoder: a dimension's cosine and sine, from its weights and the state's inputs.
// It keeps the features of each chunk, for the later passes over the same state.
//
// Angles are in turns, so the sum is meant to wrap. Beside each port stands the cycle, counted from
// the step, in which it is used; hdql_array delays them once for all the lanes.
module hdql_encoder #(
  localparam int WordBits  = hdql_pkg::WordBits,
  localparam int RowBits   = hdql_pkg::RowBits,
  localparam int ChunkBits = hdql_pkg::ChunkBits
) (
  input  logic                 clk_i,
  input  logic [  RowBits-1:0] weight_row_i,   // 0
  input  logic [ WordBits-1:0] inputs_i,       // 2
  input  logic                 first_group_i,  // 4
  input  logic                 keeps_i,        // 6: the angle is whole, and its features are kept
  input  logic [ChunkBits-1:0] chunk_i,        // 6
  input  logic                 encodes_i,      // 7
  output logic [         15:0] features_o,     // 8: the sine above the cosine

  input  logic                 load_i,
  input  logic [  RowBits-1:0] load_row_i,
  input  logic [ WordBits-1:0] load_data_i
);
  localparam int InputBits = hdql_pkg::InputBits;
  localparam int AngleBits = 24;
  localparam int Entries = 256;
  localparam logic [AngleBits-1:0] HalfEntry = 1 << (AngleBits - 9);  // so that the index rounds

  logic [WordBits-1:0] weights, unused_weights;

  dual_port_ram #(.Width(WordBits), .Depth(1 << RowBits)) u_weights (
    .clk_i,
    .enable_i ({load_i, 1'b1}),
    .write_i  (2'b10),
    .address_i({load_row_i, weight_row_i}),
    .data_i   ({2{load_data_i}}),
    .data_o   ({unused_weights, weights})
  );

  for (genvar i = 0; i < hdql_pkg::GroupInputs; i++) begin : g_input
    logic signed [InputBits-1:0] weight_q;
    logic signed [AngleBits-1:0] product_q;

    always_ff @(posedge clk_i) begin
      weight_q  <= weights[i*InputBits+:InputBits];
      product_q <= weight_q * $signed(inputs_i[i*InputBits+:InputBits]);
    end
  end

  logic [7:0] sines[Entries];

  initial begin
    for (int i = 0; i < Entries; i++)
      sines[i] = 8'($rtoi($floor(127.0 * $sin(6.283185307179586 * i / Entries) + 0.5)));
  end

  logic [AngleBits-1:0] low_q, high_q, angle_q;
  logic [7:0] entry, quarter_on;
  logic [15:0] kept[1 << ChunkBits];
  logic [15:0] fresh_q, delayed_q, kept_q;

  assign entry      = angle_q[AngleBits-1-:8];
  assign quarter_on = entry + 8'(Entries / 4);

  always_ff @(posedge clk_i) begin
    low_q      <= g_input[0].product_q + g_input[1].product_q;
    high_q     <= g_input[2].product_q + g_input[3].product_q;
    angle_q    <= (first_group_i ? HalfEntry : angle_q) + low_q + high_q;
    fresh_q    <= {sines[entry], sines[quarter_on]};
    delayed_q  <= fresh_q;
    features_o <= encodes_i ? delayed_q : kept_q;
  end

  always_ff @(posedge clk_i) begin
    if (keeps_i) kept[chunk_i] <= fresh_q;
    else kept_q <= kept[chunk_i];
  end
endmodule
