"""Shows that the RTL's checks can fail: plants one bug at a time, which must be caught.

Usage: mutate.py BUILD SOURCE...   (from the repository's root)
"""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple


class Bug(NamedTuple):
    module: str
    right: str
    wrong: str
    judge: str = ""  # the module whose bench or proof must catch it, if that is another


FOR_BENCHES = [
    Bug("stream_stage", "in_valid_i && in_ready_o) out_data_o", "in_valid_i) out_data_o"),
    Bug("stream_fifo", "push && !pop", "push"),
    Bug("delay_line", "g_stage[i-1]", "g_stage[0]"),
    Bug("valid_line", "if (!rst_ni) valid_q <= '0", "if (!rst_ni) valid_q <= '1"),
    Bug("dual_port_ram", "if (enable_i[p])", "if (enable_i[0])"),
    Bug("event_counters", "clear_i ? '0 : events_i", "events_i"),
    Bug("run_control", "if (!halt_o) causes_o", "if (busy_o) causes_o"),
    Bug("control_registers", "write_i && !busy_o", "write_i"),
    Bug("axil_slave", "&wstrb_i", "|wstrb_i"),
    Bug("axi_splitter", "[7:0] <= limit_q", "[7:0] <= limit_q + 9'd1"),
    Bug("axi_fetch", " && !queued_q[$clog2(BurstBeats)]", ""),
    Bug("axi_masters", "= &writes_idle", "= &writes_idle[2:0]"),
    Bug("axi_address_channel", "opens && !close_i", "opens", "axi_masters"),
    Bug("axi_read_port", "rresp_i != 2'b00", "rresp_i == 2'b10", "axi_masters"),
    Bug("axi_write_port", " && !promised_q[$clog2(QueueBeats)]", "", "axi_masters"),
    Bug("cnn_multiplier", "a_q * b_q", "a_q * $unsigned(b_q)"),
    Bug("cnn_dot", " + 18'(packed_q[17])", ""),
    Bug("cnn_dot", "low_q    <= packed_q[17:0]", "low_q <= {packed_q[16], packed_q[16:0]}"),
    Bug("cnn_array", "{12{high[19]}}", "{12{low[19]}}"),
    Bug("cnn_route", "l % Taps < 2", "l % Taps < 1"),
    Bug("cnn_scale", "product[31] ? below_unit_q >> 1 :", ""),
    Bug("cnn_scale", "(32'd1 << 26)", "(32'd1 << 26) - 1"),
    Bug("cnn_clamp", "value_i[31:8] == '0", "value_i[30:8] == '0"),
    Bug("cnn_requantize", "read_row_o + 1'b1", "read_row_o"),
    Bug("cnn_add", "32'(add_i.residual_zero)", "32'(own_zero_i)"),
    Bug("cnn_loop", "last_index_i == '0", "1'b0"),
    Bug("cnn_sequencer", "$signed(room_q) >", "$signed(room_q) >="),
    Bug("cnn_sequencer", "layer_i.adds ? '1", "layer_i.adds ? 15'h3fff"),
    Bug("cnn_compute", "step_valid && layer_q.depthwise", "step_valid && layer_q.skips"),
    Bug("cnn_queue", "< 16'sd0", "< -16'sd1"),
    Bug("cnn_dispatch", " && &settled", ""),
    Bug("cnn_load", " && !asked_q && open_q", " && open_q"),
    Bug("cnn_store", "all_asked && ports_idle_i", "all_asked"),
    Bug("cnn_input_ram", "+ RowBits'(wraps)", ""),
    Bug("cnn_output_ram", " && index <= write_last_i[ColumnBits-1:0]", ""),
    Bug("hdql_encoder", "first_group_i ? HalfEntry", "first_group_i ? '0"),
    Bug("hdql_readout", "{late_q, 1'b1,", "{late_q, 1'b0,"),
    Bug("hdql_value", "SumBits + hdql_pkg::ChunkBits", "SumBits + hdql_pkg::ChunkBits - 1"),
    Bug("hdql_gain", "ErrorBits = 33", "ErrorBits = 32"),
    Bug("hdql_saturate", "{(To - 1) {!is_negative}}", "{(To - 1) {1'b1}}", "hdql_gain"),
]

# For the unit tests of the whole HDQL core, against its model in C.
FOR_HDQL = [
    Bug("hdql_sequencer", "EncodeLatency - 2", "EncodeLatency - 3"),
    Bug("hdql_sequencer", "WriteLatency - 2", "WriteLatency - 3"),
    Bug("hdql_array", "tag.pass == hdql_pkg::PassForesee", "1'b0"),
    Bug("hdql_choice", "value_i > best_o", "value_i >= best_o"),
    Bug("hdql_gain", " + ErrorBits'(future_q[Fraction-1])", ""),
    Bug("hdql_dispatch", "!is_long && pipeline_idle_i", "!is_long"),
    Bug("hdql_dma", "all_asked && bus_idle_i", "all_asked"),
]

FOR_PROOFS = [
    Bug("stream_stage", "in_valid_i && in_ready_o) out_data_o", "in_valid_i) out_data_o"),
    Bug("stream_fifo", "if (push) words_q", "if (in_valid_i) words_q"),
    Bug("run_control", "busy_o && halt_o && bus_idle_i;", "busy_o && halt_o;"),
    Bug("axil_slave", "has_address_q && has_data_q && ", "has_address_q && "),
    Bug("axi_splitter", "= ~offset_q[7:0]", "= -offset_q[7:0]"),
    Bug("axi_splitter", ">= 24'(size_pages_i)", "> 24'(size_pages_i)"),
    Bug("axi_address_channel", "opens || (axvalid_o && !axready_i)", "opens"),
    Bug("axi_address_channel", "offset_i[7:0], 4'b0}", "offset_i[7:0], 4'b1}"),
    Bug("axi_read_port", "(arrives && rlast_i)", "(arrives)"),
    Bug("axi_write_port", " && !promised_q[$clog2(QueueBeats)]", ""),
    Bug("axi_fetch", " && !queued_q[$clog2(BurstBeats)]", ""),
    Bug("axi_masters", "reader_q <= turn_q", "reader_q <= turn_q + 1'b1"),
    Bug("cnn_load", "if (asked_q) lead_q", "if (burst_valid_o) lead_q"),
    Bug("cnn_queue", "(leaves),", "(out_ready_i),"),
    Bug("cnn_dispatch", "in_valid_i && in_ready_o", "in_valid_i"),
]


def plant(bug: Bug, sources: list[Path], folder: Path) -> str:
    """Returns make's setting for the sources, with a faulty copy in place of one."""
    (source,) = (path for path in sources if path.stem == bug.module)
    text = source.read_text()
    if bug.right not in text:
        sys.exit(f"{source} no longer has '{bug.right}'; choose another bug")
    copy = folder / source.name
    copy.write_text(text.replace(bug.right, bug.wrong, 1))
    return "RTL_SOURCES=" + " ".join(str(copy if path == source else path) for path in sources)


def bench_catches(module: str, make: list[str], folder: Path) -> bool:
    bench = folder / "bench" / "benches"
    subprocess.run(
        [*make, f"BENCH={module}", f"BENCHES={bench.parent}", bench],
        check=True,
        stdout=subprocess.DEVNULL,
    )
    return b"Assertion failed" in subprocess.run([bench, "1", "30000"], capture_output=True).stdout


def proof_catches(module: str, make: list[str], folder: Path) -> bool:
    proof = [*make, f"PROOFS={folder}", f"{folder}/{module}.proved"]
    return b"Assert failed" in subprocess.run(proof, capture_output=True).stderr


def hdql_tests_catch(_: str, make: list[str], folder: Path) -> bool:
    """The tests find their board beside themselves, so both are put in the folder."""
    build = Path(make[1].removeprefix("BUILD="))
    board = folder / "lib/triga/board-mutant.so"
    design = ["DESIGNS=mutant", "TOP_mutant=hdql_core", "SOURCES_mutant=$(RTL_SOURCES)"]
    subprocess.run(
        [*make, *design, f"BOARDS={board.parent}", board], check=True, stdout=subprocess.DEVNULL
    )
    board.rename(board.with_name("board-hdql.so"))
    (folder / "unit").mkdir()
    tests = shutil.copy(build / "unit/hdql", folder / "unit")
    return subprocess.run([tests, "--fail-fast"], capture_output=True).returncode != 0


def main(build: str, sources: list[Path]) -> int:
    missed = 0
    for bugs, kind, catches in (
        (FOR_BENCHES, "bench", bench_catches),
        (FOR_PROOFS, "proof", proof_catches),
        (FOR_HDQL, "test", hdql_tests_catch),
    ):
        for bug in bugs:
            with tempfile.TemporaryDirectory() as name:
                make = ["make", f"BUILD={build}", plant(bug, sources, Path(name))]
                caught = catches(bug.judge or bug.module, make, Path(name))
            print("caught" if caught else "MISSED", kind, f"{bug.module}: {bug.right}", flush=True)
            missed += not caught
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], [Path(path) for path in sys.argv[2:]]))
