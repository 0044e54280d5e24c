// What is expected must arrive in order, and nothing else may.
module tb_scoreboard #(
  parameter int Width = 8
) (
  input logic             clk_i,
  input logic             rst_ni,
  input logic             expects_i,
  input logic [Width-1:0] expected_i,
  input logic             arrives_i,
  input logic [Width-1:0] actual_i
);
  localparam int MostInFlight = 64;

  bit [Width-1:0] due[$];

  tb_progress u_checked (.*, .made_i(arrives_i));

  always @(posedge clk_i) begin
    if (rst_ni && expects_i) due.push_back(expected_i);
    if (rst_ni && arrives_i) begin
      assert (due.size() inside {[1 : MostInFlight]});
      `EXPECT(actual_i, due[0]);
      due.delete(0);
    end
  end
endmodule
