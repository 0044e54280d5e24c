// A true dual-port block RAM; port p is bit or slice p of each vector. A read takes one cycle.
// A read of the address that the other port is writing gives noise. Both must not write one.
module dual_port_ram #(
  parameter int Width = 64,
  parameter int Depth = 1024
) (
  input  logic                       clk_i,
  input  logic [                1:0] enable_i,
  input  logic [                1:0] write_i,
  input  logic [2*$clog2(Depth)-1:0] address_i,
  input  logic [        2*Width-1:0] data_i,
  output logic [        2*Width-1:0] data_o
);
  localparam int AddressBits = $clog2(Depth);

  (* no_rw_check *) logic [Width-1:0] words_q[Depth];

  for (genvar p = 0; p < 2; p++) begin : g_port
    logic [AddressBits-1:0] address;
    logic [      Width-1:0] data_q;

    assign address                = address_i[p*AddressBits+:AddressBits];
    assign data_o[p*Width+:Width] = data_q;

    // Not always_ff, which forbids a second process to write the same variable.
    always @(posedge clk_i) begin
      if (enable_i[p]) begin
        if (write_i[p]) words_q[address] <= data_i[p*Width+:Width];
        else data_q <= words_q[address];
      end
    end
  end
endmodule
