"""The readers of traces and node lists."""

import csv
import gzip
import io
import shutil

import pytest
from pytest import approx
from simulator import TRACES, refusal, replay, run_replay

NODES = ["--nodes", "1:gpu=2,cpu=16"]
TABLES = ["philly.csv", "helios.csv", "eagle.csv", "azure.csv", "pods.csv", "sacct.txt"]
NEVER_STARTED = "it never started"


def nodes_for(name):
    return ["--nodes", TRACES / "nodes.csv"] if name == "pods.csv" else NODES


@pytest.mark.parametrize(
    ("name", "kind", "completions_s", "dropped"),
    [
        ("philly.csv", "Philly", [100.5, 2090.5, 2110.5], {}),
        ("helios.csv", "Helios", [600, 570, 90], {}),
        ("eagle.csv", "Eagle", [1000, 1500], {}),
        ("jobs.swf", "SWF", [1000, 1500], {"its run time is unknown": 1}),
        ("azure.csv", "Azure", [2, 1, 2.75], {}),
        ("pods.csv", "Alibaba", [1000, 400, 1080, 1030], {NEVER_STARTED: 1}),
        ("sacct.txt", "sacct -P", [93600, 93600, 90000], {NEVER_STARTED: 2, "it had not ended": 1}),
        (
            "gavel.trace",
            "Gavel",
            [100, 300],
            {"the job type is not in the speed table, on that many GPUs": 1},
        ),
    ],
)
def test_formats_are_known_by_content(tmp_path, name, kind, completions_s, dropped):
    result = replay(TRACES / name, *nodes_for(name))
    assert (result["format"], result["jobs"]) == (kind, len(completions_s))
    assert result["mean_completion_s"] == approx(sum(completions_s) / len(completions_s))
    assert (result["dropped_by_reason"], result["dropped"]) == (dropped, sum(dropped.values()))

    packed = tmp_path / "nameless"
    windows = b"\xef\xbb\xbf" + (TRACES / name).read_bytes().replace(b"\n", b"\r\n\r\n")
    packed.write_bytes(gzip.compress(windows))
    speeds = TRACES / "simulation_throughputs.json"
    assert replay(packed, *nodes_for(name), "--speeds", speeds) == result


@pytest.mark.parametrize("name", TABLES)
def test_a_spreadsheets_copy_gives_the_same(tmp_path, name):
    separator = "|" if name == "sacct.txt" else ","
    header, *rows = [line.split(separator) for line in (TRACES / name).read_text().splitlines()]
    out = io.StringIO()
    writer = csv.writer(out, delimiter=";", quoting=csv.QUOTE_ALL)
    writer.writerow(["Our jobs, exported"])
    writer.writerow([f" {cell.upper().replace('_', ' ')} " for cell in reversed(header)])
    for row in rows:
        writer.writerow([cell if "=" in cell else cell.replace(".", ",") for cell in reversed(row)])
    writer.writerow([""] * len(header))
    writer.writerow(["Total", *["9"] * (len(header) - 1)])
    (tmp_path / name).write_text(out.getvalue())
    assert replay(tmp_path / name, *nodes_for(name)) == replay(TRACES / name, *nodes_for(name))


def test_headers_in_words_and_times_without_seconds(tmp_path):
    path = tmp_path / "typed.csv"
    path.write_text("Job ID,Submit,Elapsed Raw\n1,2024-03-31 14:05,7\n2,2024-03-31T15:06+01:00,7\n")
    assert replay(path, *NODES)["makespan_s"] == 67


def test_several_files_are_one_history(tmp_path):
    header, first, *rest = (TRACES / "philly.csv").read_text().splitlines(keepends=True)
    (tmp_path / "a").write_text(header + first)
    (tmp_path / "b").write_text(header + "".join(reversed(rest)))
    assert replay(tmp_path / "a", tmp_path / "b", *NODES) == replay(TRACES / "philly.csv", *NODES)
    assert "its format is SWF" in refusal(tmp_path / "a", TRACES / "jobs.swf", *NODES)


def test_a_job_that_two_exports_list_counts_once():
    once = replay(TRACES / "sacct.txt", *NODES)
    twice = replay(TRACES / "sacct.txt", TRACES / "sacct.txt", *NODES)
    assert twice["mean_completion_s"] == once["mean_completion_s"]
    assert twice["dropped_by_reason"]["an earlier row has the same job"] == once["jobs"]


def test_swf_takes_tabs_among_its_spaces(tmp_path):
    (tmp_path / "jobs").write_text((TRACES / "jobs.swf").read_text().replace(" 16 ", "\t16 "))
    assert replay(tmp_path / "jobs", *NODES) == replay(TRACES / "jobs.swf", *NODES)


def test_bad_rows_are_counted_and_the_first_is_named(tmp_path):
    path = tmp_path / "trace.csv"
    bad = ["0,\x1b[2J,1,,", "0,nan,1,,", "0,-5,1,,", "0,5,1.5,,", "0,5", "0,1,234,1,9,aa11"]
    path.write_text((TRACES / "philly.csv").read_text() + "\n".join(bad))
    assert replay(path, *NODES)["dropped"] == len(bad)
    report = run_replay(path, *NODES).stderr
    assert "Dropped 2 rows: duration is not a plain number" in report
    assert "line 5: \\x1b[2J" in report
    assert "num_gpus is empty" in report


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        (b"", "no rows"),
        (b"timestamp,duration,num_gpus\n", "no jobs"),
        (b"timestamp,duration,num_gpus\n43009.5,1,1\n", "line 2: the times look like"),
        (b"timestamp;duration;num_gpus\n0;2.000;1\n", "thousands separators"),
        (b"timestamp,duration,num_gpus\n1700000000000,1,1\n", "not milliseconds"),
        (
            b"JobID Submit ElapsedRaw AllocTRES\n--- --- --- ---\n1 5 9 billing=8+\n",
            "with sacct -P",
        ),
        (b"a,b\n1,2\n", "line 1 is not how a known format starts"),
        (b"timestamp,num_gpus\n0,1\n", "line 1: the column duration is missing"),
        (b"JobID|Submit|State\n1|2024-01-01T00:00:00|FAILED\n", "Elapsed is missing"),
        (b"timestamp,duration,num_gpus\n01/02/2017 10:30,5,1\n", "line 2: 01/02/2017 10:30"),
        (b'timestamp,duration,num_gpus\n0,1,1\n0,"1,1\n', "line 3: a quote is never closed"),
        ("timestamp,duration,num_gpus\n0,1,1\n".encode("utf-16"), "UTF-16"),
        (gzip.compress(b"timestamp,duration,num_gpus\n0,1,1\n")[:-6], "unexpected end of file"),
        (b"SQLite format 3\0" + b"x" * 200, "not a database"),
        ((TRACES / "gavel.trace").read_bytes(), "--speeds"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unusable_file_is_refused_with_the_cause(tmp_path, contents, cause):
    (tmp_path / "trace").write_bytes(contents)
    assert cause in refusal(tmp_path / "trace", *NODES)


def test_a_bad_node_list_is_refused(tmp_path):
    path = shutil.copy(TRACES / "nodes.csv", tmp_path)
    with open(path, "a") as file:
        file.write("n3,many,1024,0,\n")
    assert "line 5: cpu_milli is not" in refusal(TRACES / "pods.csv", "--nodes", path)


def test_gavel_jobs_take_their_measured_times_and_keep_off_models_that_cannot_run_them():
    trace = TRACES / "gavel.trace"
    result = replay(trace, "--nodes", "1:gpu=2,model=k80", "1:gpu=1,model=v100")
    assert result["mean_completion_s"] == (500 + 300) / 2
    result = replay(trace, "--nodes", "1:gpu=2,model=k80")
    assert (result["jobs"], result["dropped_by_reason"]["no node can run it"]) == (1, 1)
    assert replay(trace, "--nodes", "1:gpu=2,model=new,speed=2")["mean_completion_s"] == 100


@pytest.mark.parametrize(("separator", "steps"), [("\t", "1.000"), ("\t", "1.250"), (";", "1,000")])
def test_gavel_steps_that_may_be_thousands_are_not_guessed(tmp_path, separator, steps):
    row = ["Net (batch size 8)", "python3 net.py", "--steps", "1", steps, "0", "1"]
    (tmp_path / "steps.trace").write_text(separator.join(row) + "\n")
    speeds = ["--speeds", TRACES / "simulation_throughputs.json"]
    assert "thousands separators" in refusal(tmp_path / "steps.trace", *NODES, *speeds)


def test_requests_without_a_device_take_any():
    result = replay(TRACES / "azure.csv", "--nodes", "1:fpga=1,speed=2", "1:cpu=2")
    assert result["mean_completion_s"] == approx((1 + 1 + 2) / 3)


def test_sacct_scales_from_the_model_that_a_job_had():
    def makespan_s(model):
        return replay(TRACES / "sacct.txt", "--nodes", f"1:gpu=8,model={model}")["makespan_s"]

    assert makespan_s("a100") == 93600
    assert makespan_s("v100") == approx(93600 * 2.2)


def test_an_old_slurms_columns(tmp_path):
    path = tmp_path / "old.txt"
    path.write_text(
        "JobIDRaw|Submit|ElapsedRaw|TimelimitRaw|NCPUS|NNodes|ReqMem|ReqGRES|\n"
        "1|1700000000|100|10|4|1|2Gc|gpu:2|\n"
        "2|1700000000|50|10|4|2|3Gn|gpu:k80:2|\n"
    )
    assert replay(path, "--nodes", "1:gpu=4,mem=14G")["makespan_s"] == 100
    assert replay(path, "--nodes", "1:gpu=4,mem=13G")["makespan_s"] == 150
    assert replay(path, "--nodes", "1:gpu=3,mem=14G")["makespan_s"] == 150


@pytest.mark.parametrize(
    ("trace", "nodes", "rows"),
    [
        ("nrel-eagle/sample_eagle_data.csv", "400:cpu=36,gpu=2", 1000),
        ("nrel-eagle/sample_eagle_data.swf", "400:cpu=36", 1000),
        ("azure-llm/AzureLLMInferenceTrace_code.csv.gz", "1:gpu=8", 7000),
    ],
)
def test_every_row_of_a_real_trace_is_used(shared, trace, nodes, rows):
    result = replay(shared / "traces" / trace, "--nodes", nodes, "--estimates", "true")
    assert (result["jobs"], result["dropped"]) == (rows, 0)


def test_alibabas_pods_on_its_nodes(shared):
    folder = shared / "traces/alibaba-openb"
    pods, nodes = (
        folder / "openb_pod_list_gpuspec33.csv.gz",
        folder / "openb_node_list_all_node.csv",
    )
    result = replay(pods, "--nodes", nodes, "--estimates", "true")
    assert result["dropped_by_reason"] == {NEVER_STARTED: 456, "no node can run it": 1}
    assert result["jobs"] + result["dropped"] == 5075
