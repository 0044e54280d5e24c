// One engine's commands. The first is let out once every engine has finished as many commands as
// it waits for. The counts wrap, so they are compared by their difference.
module cnn_queue #(
  parameter  int Depth          = 32,
  localparam int Engines        = cnn_pkg::Engines,
  localparam int DescriptorBits = cnn_pkg::DescriptorBits,
  localparam int WaitBits       = cnn_pkg::WaitBits
) (
  input  logic                      clk_i,
  input  logic                      rst_ni,
  input  logic [      WaitBits-1:0] done_counts_i,
  output logic [       Engines-1:0] awaited_o,      // the engines that hold up the first command

  input  logic                      in_valid_i,
  output logic                      in_ready_o,
  input  logic [DescriptorBits-1:0] in_descriptor_i,
  input  logic [      WaitBits-1:0] in_waits_i,

  output logic                      out_valid_o,
  input  logic                      out_ready_i,
  output logic [DescriptorBits-1:0] out_descriptor_o
);
  localparam int CountBits = cnn_pkg::CountBits;

  logic head_valid, leaves;
  logic compared_q;  // behind_q is about the present head
  logic [WaitBits-1:0] waits;
  logic [Engines-1:0] behind_q;

  assign leaves    = out_valid_o && out_ready_i;
  assign awaited_o = compared_q ? behind_q : '0;

  stream_fifo #(.Width(WaitBits + DescriptorBits), .Depth(Depth)) u_commands (
    .clk_i,
    .rst_ni,
    .in_valid_i,
    .in_ready_o,
    .in_data_i  ({in_waits_i, in_descriptor_i}),
    .out_valid_o(head_valid),
    .out_ready_i(leaves),
    .out_data_o ({waits, out_descriptor_o})
  );

  always_ff @(posedge clk_i) begin
    for (int e = 0; e < Engines; e++) begin
      behind_q[e] <=
          $signed(done_counts_i[e*CountBits+:CountBits] - waits[e*CountBits+:CountBits]) < 16'sd0;
    end
    compared_q <= head_valid;
    if (compared_q && behind_q == '0) out_valid_o <= 1'b1;
    if (!rst_ni || leaves) {compared_q, out_valid_o} <= '0;
  end

`ifdef FORMAL
  logic out_steady, out_resumes;

  stream_monitor #(DescriptorBits) u_out (
    clk_i, rst_ni, out_valid_o, out_ready_i, out_descriptor_o, out_steady, out_resumes
  );

  always_comb begin
    if (rst_ni) begin
      assert (out_steady);
      if (out_valid_o || compared_q) assert (head_valid);
      cover (out_resumes);
    end
  end
`endif
endmodule
