// The HDQL core's arithmetic, in plain integers.
package tb_hdql_pkg;
  function automatic longint saturate(longint value, int bits);
    longint limit = 64'sd1 << bits - 1;
    if (value < -limit) return -limit;
    return value >= limit ? limit - 1 : value;
  endfunction

  function automatic longint rounded(longint value, int dropped_bits);
    return value + (64'sd1 << dropped_bits - 1) >>> dropped_bits;
  endfunction

  // Of any magnitude, and often at either limit.
  function automatic int awkward(int bits);
    return int'(saturate(longint'(tb_pkg::awkward_int()), bits));
  endfunction
endpackage
