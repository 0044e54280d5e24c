#!/bin/bash
# Usage: prove.sh FOLDER MODULE "YOSYS COMMANDS" SOURCE...
#
# Proves the assertions that close a module, for all time: they hold in the first cycles after a
# reset, and in any cycle that follows so many in which they held. Then it finds a trace to each of
# the module's covers. Logs and traces go to FOLDER.
set -euo pipefail

folder=$1
module=$2
commands=$3
shift 3
here=$(dirname "$0")
model=$folder/$module.smt2

induction_cycles=4
cover_cycles=16

solve() {
    local name=$folder/$module-$1
    shift
    yosys-smtbmc -s z3 --unroll --noprogress --dump-vcd "$name.vcd" "$@" "$model" >"$name.log" &&
        return
    grep -i 'fail\|unreached\|error' "$name.log" >&2
    echo "$module is not proved; see $name.log and $name.vcd" >&2
    return 1
}

yosys -q -w 'did not match any module' \
    -p "read_verilog -sv -formal -defer $* $here/stream_monitor.sv" \
    -p "$commands" -p "hierarchy -check -top $module" \
    -p "script $here/model.ys" -p "write_smt2 $model"

solve bounded --smtc "$here/reset.smtc" -t $((induction_cycles + 1))
solve induction -i -t "$induction_cycles"
solve cover --smtc "$here/reset.smtc" -c -t "$cover_cycles"
