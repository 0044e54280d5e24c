"""The real board's code, in the real programs, against the mock kernel of zynq.py."""

import contextlib
import json

import pytest
from harness import AGENT, BIN, wait_until
from models import DIGITS, MODEL
from zynq import CORE_BITSTREAM, HDQL_BITSTREAM, Zynq, compile_tree

INFER = [MODEL, *sorted((DIGITS / "images").iterdir())[:3], "--logits"]
TRAIN = ["CartPole-v1", "--algo", "hdql", "--dimensions", 32, "--steps", 10]
PRELOAD = ["--env", "LD_PRELOAD"]


@pytest.fixture
def zynq(tmp_path):
    zynq = Zynq(tmp_path)
    yield zynq
    zynq.close()


@pytest.fixture
def board(zynq, idle_cluster):
    """A cluster that is not up yet, whose programs see the mock."""
    idle_cluster.env["LD_PRELOAD"] = str(BIN.parent / "mock/zynq.so")
    zynq.install_core()
    return idle_cluster


def node(cluster):
    return cluster.json("nodes")[0]


def scores(job):
    return [result["top"] for result in job["results"]]


def write_design(cluster, name, firmware_name=None):
    """Returns the options that load it."""
    (cluster.cwd / f"{name}.bit.bin").write_text(f"bitstream {name}")
    loads = f'&fpga_full {{ firmware-name = "{firmware_name}"; }};' if firmware_name else ""
    source = f"/dts-v1/; /plugin/; {loads} &amba {{ {name} {{}}; }};"
    compile_tree(source, cluster.cwd / f"{name}.dtbo")
    return ["--bitstream", f"{name}.bit.bin", "--overlay", f"{name}.dtbo"]


def load_foreign(zynq, cluster):
    write_design(cluster, "vendor", "vendor.bit.bin")
    for path in cluster.cwd.glob("vendor.*"):
        path.rename(zynq.firmware / path.name)
    zynq.load_by_hand("starter-kit", "vendor.dtbo")


def test_an_empty_board_is_loaded_once_and_runs_models(zynq, board):
    board.up("--fpga", zynq.option)
    device = wait_until(lambda: (d := node(board)["devices"][0])["power_w"] and d)
    assert (device["model"], device["power_w"]) == ("ZynqMP Mock RevA", 4.57)
    assert not device["simulated"]
    tested = board.json("self-test", "--fpga", zynq.option)
    assert (tested["passed"], tested["simulated"], tested["clock_hz"]) == (True, False, 299_999_997)

    # A real board needs no asking for, and the compiler's prediction makes it the first choice.
    job = board.json("infer", *INFER, *PRELOAD)
    assert (job["device"], job["simulated"]) == ("fpga", False)
    predicted_s = board.json("inspect", INFER[0], "--logits")["predicted_cycles"] / 300e6
    assert job["predicted_s"] == pytest.approx(len(job["results"]) * predicted_s, rel=0.3)
    assert all(result["energy_j"] > 0 for result in job["results"])
    assert scores(job) == scores(board.json("infer", *INFER, "--on", "cpu"))

    board.restart(AGENT)
    assert "peakshift" in node(board)["labels"]
    assert zynq.loads == [CORE_BITSTREAM]


def test_each_kind_of_job_gets_its_core(zynq, board):
    board.up("--fpga", zynq.option)
    assert node(board)["labels"] == ["peakshift"]
    job = int(board.triga("train", *TRAIN, *PRELOAD, "--on", "fpga", "--detach").stdout)
    told = board.triga("nodes")
    assert "cannot be given hdql until" in told.stdout + told.stderr
    zynq.install_core("hdql")

    trained = board.wait(job)
    assert (trained["state"], trained["simulated"]) == ("done", False)
    assert board.json("self-test", "--fpga", zynq.option)["passed"]
    zynq.wedged = True
    assert board.json("train", *TRAIN, *PRELOAD, "--on", "fpga")["cycles_per_update"] > 0
    assert board.json("infer", *INFER, *PRELOAD, "--on", "fpga")["state"] == "done"
    assert zynq.loads == [CORE_BITSTREAM, HDQL_BITSTREAM, HDQL_BITSTREAM, CORE_BITSTREAM]


def test_a_model_too_large_for_the_buffer_runs_on_the_boards_cpu(zynq, board):
    board.up("--fpga", zynq.option)
    needed = board.json("inspect", INFER[0], "--logits")["buffer_bytes"]
    (zynq.buffer_folder / "size").write_text(f"{needed - 4096}\n")

    run = board.triga("infer", *INFER, *PRELOAD, "--on", "fpga", "--json")
    job = json.loads(run.stdout)
    assert scores(job) == scores(board.json("infer", *INFER, "--on", "cpu"))
    assert "core did nothing" in run.stderr and "DMA buffer" in job["on_cpu"]
    assert "unhealthy" not in board.log(AGENT)


def test_a_wedged_core_is_loaded_again(zynq, board):
    board.up("--fpga", zynq.option)
    zynq.wedged = True
    job = board.json("infer", *INFER, *PRELOAD, "--on", "fpga")
    assert job["state"] == "done"
    assert "hung" in board.log(AGENT)
    assert zynq.loads == [CORE_BITSTREAM] * 2


def test_users_designs_are_loaded_only_when_they_are_not_there(zynq, board):
    board.up("--fpga", zynq.option, "--fpga-bitstreams")
    first = write_design(board, "first", "first.bit.bin")
    second = write_design(board, "second")
    for design in (first, first, second, second[:2], second[:2]):
        said = board.triga("run", *design, "--", "sh", "-c", "echo $TRIGA_DEVICE $PWD").stdout
        assert said.split() == ["fpga", str(board.cwd)]
    board.restart(AGENT)
    board.triga("run", *second[:2], "--", "true")
    board.triga("run", "--on", "fpga", "--", "true")
    assert zynq.loads[1:] == [b"bitstream first", b"bitstream second", b"bitstream second"]

    assert board.json("infer", *INFER, *PRELOAD, "--on", "fpga")["state"] == "done"
    assert zynq.loads[4:] == [CORE_BITSTREAM]
    assert [path.name for path in zynq.overlays.iterdir()] == ["triga-peakshift"]
    assert not [path for path in zynq.firmware.rglob("*") if path.is_symlink()]


def test_a_board_that_holds_the_design_is_preferred(zynq, board, tmp_path):
    board.up("--fpga", zynq.option, "--fpga-bitstreams")
    design = write_design(board, "mine")
    with contextlib.closing(Zynq(tmp_path / "b")) as second:
        flags = ["--name", "second", "--fpga", second.option, "--fpga-bitstreams"]
        folder = board.add_agent("second", *flags)
        board.triga("run", *design, "--on", "fpga,node=second", "--", "true")
        board.kill(AGENT, folder)  # A new agent has told of the design by the time it has joined.
        board.add_agent("second", *flags)
        assert board.json("run", *design, "--", "true")["node"] == "second"
        assert (zynq.loads, second.loads) == ([CORE_BITSTREAM], [b"bitstream mine"])


def test_of_two_like_jobs_the_one_that_needs_no_reload_goes_first(zynq, board):
    board.up("--fpga", zynq.option, "--fpga-bitstreams")
    held, other = write_design(board, "held"), write_design(board, "other")
    blocker = board.submit(*held, "--", "sh", "-c", "echo loaded; sleep 600")
    wait_until(lambda: "loaded" in board.triga("logs", blocker).stdout)
    jobs = [board.submit(*design, "--", "true") for design in (other, held)]
    board.triga("cancel", blocker)
    board.triga("wait", *jobs)
    assert zynq.loads[1:] == [b"bitstream held", b"bitstream other"]


def test_a_bad_design_fails_its_job_and_no_other(zynq, board):
    board.up("--fpga", zynq.option, "--fpga-bitstreams")

    def refusal(*options):
        return board.triga("run", *options, "--", "true", status=125).stderr

    good = write_design(board, "good", "good.bit.bin")
    (board.cwd / "noise.bit.bin").write_text("noise")
    (zynq.firmware / "taken.bit.bin").write_text("the owner's")
    assert "not a compiled overlay" in refusal(*good[:3], "good.bit.bin")
    assert "needs its --bitstream" in refusal(*good[2:])
    assert "needs an FPGA" in refusal(*good, "--on", "cpu")
    assert "absent.bit.bin" in refusal("--bitstream", "absent.bit.bin")
    assert "firmware-name is not" in refusal(*write_design(board, "misnamed", "other.bit.bin"))
    assert "has its own" in refusal(*write_design(board, "taken", "taken.bit.bin"))
    assert (zynq.firmware / "taken.bit.bin").read_text() == "the owner's"
    assert "refused the design" in refusal("--bitstream", "noise.bit.bin")
    assert board.json("jobs", "--all")[0]["reason"] == "design_not_loaded"
    board.triga("run", *good, "--", "true")


def test_a_node_must_permit_users_designs(zynq, board):
    board.up("--fpga", zynq.option)
    job = board.submit(*write_design(board, "mine"), "--", "true")
    assert "bitstreams" in board.triga("why", job).stdout

    # A label of that name is no permission.
    board.triga("down")
    board.up("--fpga", zynq.option, "--label", "bitstreams")
    assert board.wait(job)["state"] == "failed"
    assert zynq.loads == [CORE_BITSTREAM]


def test_a_foreign_design_stays_unless_the_owner_says_otherwise(zynq, board):
    write_design(board, "pins")
    (board.cwd / "pins.dtbo").rename(zynq.firmware / "pins.dtbo")
    zynq.load_by_hand("pins", "pins.dtbo")
    load_foreign(zynq, board)
    board.up("--fpga", zynq.option, "--fpga-bitstreams")
    assert node(board)["labels"] == []
    assert "starter-kit" in node(board)["probe_fault"]
    board.triga("run", "--on", "fpga", "--", "true")
    assert board.json("infer", *INFER, *PRELOAD)["device"] == "cpu"
    assert zynq.loads == [b"bitstream vendor"]

    board.triga("down")
    board.up("--fpga", zynq.option, "--fpga-overwrite")
    assert board.json("infer", *INFER, *PRELOAD, "--on", "fpga")["state"] == "done"
    assert sorted(path.name for path in zynq.overlays.iterdir()) == ["pins", "triga-peakshift"]


def test_a_bitstream_loaded_behind_the_agents_back_is_not_overwritten(zynq, board):
    board.up("--fpga", zynq.option)
    (zynq.firmware / "hand.bit.bin").write_text("bitstream by hand")
    zynq.program("hand.bit.bin")
    assert board.json("infer", *INFER, *PRELOAD)["results"][0]["device"] == "cpu"
    wait_until(lambda: "peakshift" not in node(board)["labels"])
    assert zynq.loads == [CORE_BITSTREAM, b"bitstream by hand"]


@pytest.mark.parametrize(
    ("design", "job"), [("peakshift", ["infer", *INFER]), ("hdql", ["train", *TRAIN])]
)
def test_a_core_loaded_by_its_owner_is_used_as_it_is(zynq, board, design, job):
    zynq.install_core("hdql")
    zynq.load_by_hand("full", f"triga/{design}.dtbo")
    board.up("--fpga", zynq.option)
    assert node(board)["labels"] == [design]
    assert board.json(*job, *PRELOAD, "--on", "fpga")["state"] == "done"
    assert len(zynq.loads) == 1


def test_one_agent_offers_a_fabric(zynq, board):
    board.up("--fpga", zynq.option)
    board.add_agent("second", "--name", "second", "--fpga", zynq.option)
    faults = {n["name"] == "second": n["devices"][0]["fault"] for n in board.json("nodes")}
    assert faults == {False: None, True: "another agent on this machine offers it"}


def test_what_is_missing_is_named(zynq, idle_cluster, tmp_path):
    cluster = idle_cluster
    assert "no UIO device" in cluster.triga("self-test", "--fpga", zynq.option, status=1).stderr
    refused = cluster.triga("up", "--fpga", f"zynq:root={tmp_path}", status=None)
    assert refused.returncode != 0 and "no Zynq" in refused.stderr
    cluster.up("--fpga", zynq.option)
    assert "/lib/firmware/triga" in node(cluster)["probe_fault"]
