// Narrows a signed number. One that does not fit becomes the nearest that does.
module hdql_saturate #(
  parameter int From = 32,
  parameter int To   = 16
) (
  input  logic [From-1:0] value_i,
  output logic [  To-1:0] value_o
);
  logic is_negative, fits;

  assign is_negative = value_i[From-1];
  assign fits        = value_i[From-1:To-1] == {(From - To + 1) {is_negative}};
  assign value_o     = fits ? value_i[To-1:0] : {is_negative, {(To - 1) {!is_negative}}};
endmodule
