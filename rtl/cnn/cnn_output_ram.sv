// A ping-pong RAM that the datapath fills and the bus empties. A write puts up to Words
// consecutive words at any address. Each of two reads returns a beat from the bank that the bus
// owns, cnn_pkg::OutputRamLatency cycles later.
module cnn_output_ram #(
  parameter  int Words     = 4,  // 4 or 8
  parameter  int BankWords = 1024,
  localparam int WordBits  = cnn_pkg::WordBits,
  localparam int DataBits  = axi_pkg::DataBits
) (
  input  logic                      clk_i,
  output logic                      conflict_o,       // a write to a bank that the bus owns

  input  logic                      write_valid_i,
  input  logic                      write_bank_i,
  input  logic [              15:0] write_address_i,  // it wraps within the bank
  input  logic [               2:0] write_last_i,     // the last word to keep, modulo Words
  input  logic [Words*WordBits-1:0] write_data_i,

  input  logic [               1:0] owned_i,          // steady until the data has come
  input  logic [               1:0] read_valid_i,
  input  logic [              31:0] read_positions_i,
  output logic [    2*DataBits-1:0] read_data_o
);
  localparam int ColumnBits = $clog2(Words);
  localparam int RowBits = $clog2(BankWords / Words);

  logic [2*RowBits-1:0] read_rows;
  logic unused;

  assign unused = ^{write_last_i, write_address_i, read_positions_i};

  always_ff @(posedge clk_i) conflict_o <= write_valid_i && owned_i[write_bank_i];

  for (genvar c = 0; c < Words; c++) begin : g_column
    logic [ColumnBits-1:0] index;  // of the word that falls in this column
    logic wraps, writes;
    logic [RowBits-1:0] write_row;
    logic [WordBits-1:0] word_q;
    logic [2*WordBits-1:0] words;

    assign {wraps, index} = (ColumnBits + 1)'(c) - {1'b0, write_address_i[ColumnBits-1:0]};
    assign writes         = write_valid_i && index <= write_last_i[ColumnBits-1:0];
    assign write_row      = write_address_i[ColumnBits+:RowBits] + RowBits'(wraps);

    always_ff @(posedge clk_i) word_q <= write_data_i[index*WordBits+:WordBits];

    for (genvar b = 0; b < 2; b++) begin : g_bank
      logic owned_q;
      logic [1:0] enable_q;
      logic [2*RowBits-1:0] rows_q;
      logic [2*WordBits-1:0] bank_words;

      always_ff @(posedge clk_i) begin
        owned_q  <= owned_i[b];
        enable_q <= owned_i[b] ? read_valid_i : {1'b0, writes && write_bank_i == 1'(b)};
        rows_q   <= {read_rows[RowBits+:RowBits], owned_i[b] ? read_rows[0+:RowBits] : write_row};
      end

      dual_port_ram #(.Width(WordBits), .Depth(BankWords / Words)) u_ram (
        .clk_i,
        .enable_i (enable_q),
        .write_i  ({1'b0, !owned_q}),
        .address_i(rows_q),
        .data_i   ({2{word_q}}),
        .data_o   (bank_words)
      );
    end

    assign words = owned_i[1] ? g_bank[1].bank_words : g_bank[0].bank_words;
  end

  for (genvar p = 0; p < 2; p++) begin : g_read
    logic [ColumnBits-2:0] pair;
    (* mem2reg *) logic [DataBits-1:0] pairs[Words/2];
    logic [DataBits-1:0] beat_q;

    assign read_rows[p*RowBits+:RowBits]     = read_positions_i[p*16+ColumnBits-1+:RowBits];
    assign read_data_o[p*DataBits+:DataBits] = beat_q;

    for (genvar i = 0; i < Words / 2; i++) begin : g_pair
      assign pairs[i] = {
        g_column[2*i+1].words[p*WordBits+:WordBits], g_column[2*i].words[p*WordBits+:WordBits]
      };
    end

    delay_line #(.Width(ColumnBits - 1), .Cycles(cnn_pkg::OutputRamLatency - 1)) u_pair (
      .clk_i,
      .data_i(read_positions_i[p*16+:ColumnBits-1]),
      .data_o(pair)
    );

    always_ff @(posedge clk_i) beat_q <= pairs[pair];
  end
endmodule
