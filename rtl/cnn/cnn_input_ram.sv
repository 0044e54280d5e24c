// A ping-pong RAM that the bus fills and the datapath reads. Each of its two banks gives both its
// ports to one side or the other, as owned_i says. A read returns Words consecutive words from any
// address, cnn_pkg::InputRamLatency cycles later, because word n lies in column n % Words.
module cnn_input_ram #(
  parameter  int Words     = 8,  // a power of two, from 4
  parameter  int BankWords = 1024,
  parameter  int Ports     = 2,  // 1 or 2, for either side
  localparam int WordBits  = cnn_pkg::WordBits,
  localparam int BeatBits  = axi_pkg::BeatBits
) (
  input  logic                            clk_i,
  output logic                            conflict_o,        // a read of a bank that the bus owns

  input  logic [                     1:0] owned_i,
  input  logic [               Ports-1:0] write_valid_i,
  input  logic [      Ports*BeatBits-1:0] write_beats_i,

  input  logic                            read_bank_i,       // steady until the data has come
  input  logic [               Ports-1:0] read_valid_i,
  input  logic [            Ports*16-1:0] read_addresses_i,  // they wrap within the bank
  output logic [Ports*Words*WordBits-1:0] read_data_o
);
  localparam int ColumnBits = $clog2(Words);
  localparam int RowBits = $clog2(BankWords / Words);

  always_ff @(posedge clk_i) conflict_o <= read_valid_i != '0 && owned_i[read_bank_i];

  // Both sides, as if they had two ports.
  axi_pkg::beat_t first_beat, second_beat;
  logic [1:0] write_valid, reads;
  logic [31:0] positions, read_addresses;
  logic [4*WordBits-1:0] data_q;
  logic unused_bits;

  assign {second_beat, first_beat} = (2 * BeatBits)'(write_beats_i);
  assign write_valid               = 2'(write_valid_i);
  assign positions                 = {second_beat.position, first_beat.position};
  assign reads                     = 2'(read_valid_i);
  assign read_addresses            = 32'(read_addresses_i);

  assign unused_bits = ^{first_beat.last, second_beat.last, positions, read_addresses};

  always_ff @(posedge clk_i) data_q <= {second_beat.data, first_beat.data};

  for (genvar c = 0; c < Words; c++) begin : g_column
    logic [1:0] writes;
    logic [2*RowBits-1:0] write_rows, read_rows;
    logic [2*WordBits-1:0] write_words, words_q;
    logic unused;

    for (genvar p = 0; p < 2; p++) begin : g_port
      logic wraps;  // the read begins right of this column, which then holds the next row's word

      assign wraps     = {1'b0, read_addresses[p*16+:ColumnBits]} > (ColumnBits + 1)'(c);
      assign writes[p] = write_valid[p] &&
          positions[p*16+:ColumnBits-1] == (ColumnBits - 1)'(c / 2);
      assign write_rows[p*RowBits+:RowBits] = positions[p*16+ColumnBits-1+:RowBits];
      assign read_rows[p*RowBits+:RowBits] =
          read_addresses[p*16+ColumnBits+:RowBits] + RowBits'(wraps);
      assign write_words[p*WordBits+:WordBits] = data_q[(2*p+c%2)*WordBits+:WordBits];
    end

    for (genvar b = 0; b < 2; b++) begin : g_bank
      logic owned_q;
      logic [1:0] enable_q;
      logic [2*RowBits-1:0] rows_q;
      logic [2*WordBits-1:0] words;

      always_ff @(posedge clk_i) begin
        owned_q  <= owned_i[b];
        enable_q <= owned_i[b] ? writes : read_bank_i == 1'(b) ? reads : '0;
        rows_q   <= owned_i[b] ? write_rows : read_rows;
      end

      dual_port_ram #(.Width(WordBits), .Depth(BankWords / Words)) u_ram (
        .clk_i,
        .enable_i (enable_q),
        .write_i  ({2{owned_q}}),
        .address_i(rows_q),
        .data_i   (write_words),
        .data_o   (words)
      );
    end

    always_ff @(posedge clk_i) words_q <= read_bank_i ? g_bank[1].words : g_bank[0].words;
    assign unused = ^words_q;
  end

  for (genvar p = 0; p < Ports; p++) begin : g_read
    logic [ColumnBits-1:0] first_column;
    (* mem2reg *) logic [WordBits-1:0] columns[Words];

    delay_line #(.Width(ColumnBits), .Cycles(cnn_pkg::InputRamLatency - 1)) u_first_column (
      .clk_i,
      .data_i(read_addresses_i[p*16+:ColumnBits]),
      .data_o(first_column)
    );

    for (genvar w = 0; w < Words; w++) begin : g_word
      logic [ColumnBits-1:0] column;
      logic [WordBits-1:0] word_q;

      assign columns[w] = g_column[w].words_q[p*WordBits+:WordBits];
      assign column     = first_column + ColumnBits'(w);
      assign read_data_o[(p*Words+w)*WordBits+:WordBits] = word_q;

      always_ff @(posedge clk_i) word_q <= columns[column];
    end
  end
endmodule
