// One lane of the readouts, M and T. It has a multiplier for the cosine and one for the sine. They
// multiply the features by a readout to score it, or by the gain to update it.
//
// Beside each port stands the cycle in which it is used. A row that is updated must not be read
// again until hdql_pkg::WriteLatency cycles have passed in between.
module hdql_readout #(
  localparam int WordBits    = hdql_pkg::WordBits,
  localparam int RowBits     = hdql_pkg::RowBits,
  localparam int GainBits    = hdql_pkg::GainBits,
  localparam int ProductBits = hdql_pkg::ProductBits
) (
  input  logic                          clk_i,
  input  logic        [      RowBits:0] read_row_i,   // 0: T lies above M
  output logic        [   WordBits-1:0] read_data_o,  // 1
  input  logic        [           15:0] features_i,   // 1
  input  logic                          updates_i,    // 1
  input  logic signed [   GainBits-1:0] gain_i,       // 1
  output logic signed [ProductBits-1:0] product_o,    // 4

  input  logic                          load_i,       // 4: write this instead of an update
  input  logic        [   WordBits-1:0] load_data_i,  // 4
  input  logic                          write_i,      // 5
  input  logic        [      RowBits:0] write_row_i   // 5
);
  localparam int ValueBits = hdql_pkg::ValueBits;
  localparam int FeatureShift = 7;  // A feature of 1 is nearly 2^7.

  logic [2*ValueBits-1:0] elements, written, unused_elements;

  dual_port_ram #(.Width(2 * ValueBits), .Depth(2 << RowBits)) u_readouts (
    .clk_i,
    .enable_i ({write_i, 1'b1}),
    .write_i  (2'b10),
    .address_i({write_row_i, read_row_i}),
    .data_i   ({2{written}}),
    .data_o   ({unused_elements, elements})
  );

  for (genvar i = 0; i < 2; i++) begin : g_feature
    logic signed [ValueBits-1:0] element, factor_q, early_q, late_q;
    logic signed [7:0] feature_q;
    logic signed [ProductBits-1:0] product_q, moved_q;
    logic [ValueBits-1:0] saturated, written_q;
    logic unused;

    assign element                         = elements[i*ValueBits+:ValueBits];
    assign read_data_o[i*32+:32]           = 32'(element);
    assign written[i*ValueBits+:ValueBits] = written_q;
    assign unused = ^{moved_q[FeatureShift-1:0], load_data_i[i*32+ValueBits+:32-ValueBits]};

    hdql_saturate #(.From(ProductBits - FeatureShift), .To(ValueBits)) u_saturate (
      .value_i(moved_q[ProductBits-1:FeatureShift]),
      .value_o(saturated)
    );

    // The bit below the element is a half, which rounds the change.
    always_ff @(posedge clk_i) begin
      factor_q  <= updates_i ? ValueBits'(gain_i) : element;
      feature_q <= features_i[i*8+:8];
      early_q   <= element;
      product_q <= factor_q * feature_q;
      late_q    <= early_q;
      moved_q   <= product_q + ProductBits'($signed({late_q, 1'b1, {(FeatureShift - 1) {1'b0}}}));
      written_q <= load_i ? load_data_i[i*32+:ValueBits] : saturated;
    end
  end

  always_ff @(posedge clk_i) product_o <= g_feature[0].product_q + g_feature[1].product_q;
endmodule
