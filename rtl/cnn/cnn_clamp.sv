// Adds the zero point to a signed value and clamps it to a byte, in cnn_pkg::ClampLatency cycles.
module cnn_clamp (
  input  logic             clk_i,
  input  cnn_pkg::limits_t limits_i,  // steady
  input  logic [31:0]      value_i,
  output logic [ 7:0]      byte_o
);
  // Beyond nine bits, a value is outside the limits whatever the zero point is.
  logic [8:0] narrow_q;
  logic [9:0] moved_q;  // from -256 to 510
  logic fits;

  assign fits = value_i[31:8] == '0 || value_i[31:8] == '1;

  always_ff @(posedge clk_i) begin
    narrow_q <= fits ? value_i[8:0] : {value_i[31], {8{!value_i[31]}}};
    moved_q  <= {narrow_q[8], narrow_q} + 10'(limits_i.zero);

    if (moved_q[9] || moved_q[8:0] < 9'(limits_i.low)) byte_o <= limits_i.low;
    else if (moved_q[8:0] > 9'(limits_i.high)) byte_o <= limits_i.high;
    else byte_o <= moved_q[7:0];
  end
endmodule
