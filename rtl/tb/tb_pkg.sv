// What the benches share. Each drives one module for as long as the clock runs, from one process
// that first checks what moved at this edge and then drives the next cycle. Its signals have the
// names of the module's ports.

`define EXPECT(actual, expected) \
  assert ((actual) == (expected)) \
  else $fatal(1, "cycle %0d: %s is %h, not %h", tb_pkg::cycle, `"actual`", actual, expected)

package tb_pkg;
  int cycle;

  // infer_scale(), which every back end must match.
  import "DPI-C" pure function int tb_infer_scale(int value, int mantissa, int exponent);

  function automatic int below(int bound);
    return int'($urandom % bound);
  endfunction

  function automatic bit chance(int percent);
    return below(100) < percent;
  endfunction

  // Differs for every key, so it serves as the contents of a memory.
  function automatic bit [127:0] pattern(longint key);
    bit [63:0] mixed = (key + 1) * 64'h9e3779b97f4a7c15;
    return {mixed, (mixed ^ mixed >> 29) * 64'hbf58476d1ce4e5b9};
  endfunction

  function automatic bit [127:0] noise();
    return {$urandom, $urandom, $urandom, $urandom};
  endfunction

  // Whether one end of a stream is willing in this cycle. Each end changes its pace now and then,
  // from never stalling to mostly stalling, so that queues both fill and run dry.
  function automatic bit willing(int end_number);
    bit [127:0] mood = pattern({end_number, cycle >> 7});
    return chance(mood[33] ? (mood[32] ? 100 : 85) : (mood[32] ? 50 : 10));
  endfunction

  // Settings that must be steady change between spells of work, after pipelines have drained.
  function automatic bit between_spells();
    return cycle % 256 == 0;
  endfunction

  function automatic bit in_spell();
    return cycle % 256 inside {[4 : 180]};
  endfunction

  function automatic bit [7:0] awkward_byte();
    return chance(40) ? 8'(below(4) - 2) : 8'($urandom);
  endfunction

  // Of any magnitude, and often at or beside a power of two, where roundings tie and sums wrap.
  function automatic int awkward_int();
    int size = chance(40) ? (1 << below(32)) + below(3) - 1 : $urandom >> below(32);
    return chance(50) ? size : -size;
  endfunction

  function automatic cnn_pkg::multiplier_t random_multiplier(int least, int most);
    cnn_pkg::multiplier_t by = '0;
    by.mantissa = 31'(chance(50) ? awkward_int() : $urandom | 1 << 30);
    by.exponent = 6'(least + below(most - least + 1));
    return by;
  endfunction

  function automatic cnn_pkg::limits_t random_limits();
    return {8'(255 - below(2) * below(128)), 8'(below(2) * below(128)), awkward_byte()};
  endfunction

  function automatic cnn_pkg::add_t random_add();
    cnn_pkg::add_t add = '0;
    add.op                  = cnn_pkg::OpAdd;
    add.residual_zero       = awkward_byte();
    add.own_multiplier      = random_multiplier(-3, 0);
    add.residual_multiplier = random_multiplier(-3, 0);
    add.sum_multiplier      = random_multiplier(-20, -17);
    add.limits              = random_limits();
    return add;
  endfunction

  function automatic int scale(int value, cnn_pkg::multiplier_t by);
    return tb_infer_scale(value, int'(by.mantissa), int'($signed(by.exponent)));
  endfunction

  function automatic bit [7:0] clamp(int value, cnn_pkg::limits_t limits);
    longint moved = longint'(value) + longint'(limits.zero);
    if (moved < longint'(limits.low)) return limits.low;
    return moved > longint'(limits.high) ? limits.high : 8'(moved);
  endfunction

  function automatic bit [7:0] added(bit [7:0] own, own_zero, residual, cnn_pkg::add_t add);
    int sum = scale((int'(own) - int'(own_zero)) << 20, add.own_multiplier) +
        scale((int'(residual) - int'(add.residual_zero)) << 20, add.residual_multiplier);
    return clamp(scale(sum, add.sum_multiplier), add.limits);
  endfunction

  function automatic int product(bit [7:0] feature, feature_zero, weight, weight_zero);
    return (int'(feature) - int'(feature_zero)) * (int'(weight) - int'(weight_zero));
  endfunction

  function automatic int dot(bit [63:0] features, weights, bit [7:0] feature_zero, weight_zero);
    int sum = 0;
    for (int l = 0; l < cnn_pkg::Lanes; l++)
      sum += product(features[l*8+:8], feature_zero, weights[l*8+:8], weight_zero);
    return sum;
  endfunction

  // It lies within the first 16 pages, and often begins just before the end of one.
  function automatic axi_pkg::transfer_t random_transfer();
    axi_pkg::transfer_t transfer;
    transfer.offset          = 256 * below(8) + (chance(50) ? 255 - below(8) : below(256));
    transfer.stride          = below(300);
    transfer.last_run        = 16'(below(3));
    transfer.last_beat       = chance(90) ? below(20) : below(600);
    transfer.position        = 16'(below(1024));
    transfer.last_burst_beat = chance(50) ? 8'hff : 8'(below(32));
    return transfer;
  endfunction
endpackage
