"""The real agent against a mock of NVIDIA's library, tests/mock/nvml.c."""

import json
import os
import sys

import pytest
from gpus import GIB, Machine, card
from harness import AGENT, run_program, wait_until

GPU_IS_LOST = 15


@pytest.fixture
def machine(idle_cluster):
    return Machine(idle_cluster)


def test_cards_are_described_and_numbered_by_pci_address(machine):
    busy = dict(cores=6912, capability=80, percent=42, used=GIB // 2, milliwatts=250400, celsius=61)
    machine.start(cards=[card("a", 0x81, **busy), card("h", 0x05, cores=16896, capability=90)])
    gpu = machine.wait_for("gpu1", utilisation=0.42, power_w=250.4, temperature_c=61)
    assert (gpu["model"], gpu["uuid"]) == ("NVIDIA A100-PCIE", "GPU-aaaaaaaa-1234")
    assert (gpu["memory_bytes"], gpu["used_memory_bytes"]) == (16 * GIB, GIB // 2)
    assert [gpu["multiprocessors"] for gpu in machine.gpus().values()] == [132, 108]
    row = machine.cluster.triga("nodes").stdout.splitlines()[-1].split()
    assert " ".join(row) == "box gpu1 42% 512 MiB - 250 W 61 C 108 GPU-aaaaaaaa-1234"
    assert [machine.granted(shape) for shape in ("model=h100", "model=a100")] == ["0", "1"]


def test_a_card_that_says_nothing_is_still_offered(machine):
    machine.start(cards=[{}])
    gpu = machine.gpus()["gpu0"]
    unknown = ["uuid", "memory_bytes", "multiprocessors", "utilisation", "power_w", "temperature_c"]
    assert gpu["healthy"] and all(gpu[key] is None for key in unknown)
    assert machine.granted("gpu") == "0"


def test_mig_slices_are_offered_and_their_card_is_not(machine):
    small = {"name": "A100 MIG 1g.5gb", "uuid": "MIG-1", "memory": 5 * GIB, "multiprocessors": 14}
    split = card("a", 1, slices=[None, small])
    machine.start(cards=[split, card("v", 2)])
    assert list(machine.gpus()) == ["gpu0.1", "gpu1"]
    assert machine.gpus()["gpu0.1"]["multiprocessors"] == 14
    assert [machine.granted(shape) for shape in ("model=1g.5gb", "model=v100")] == ["MIG-1", "1"]

    del split["slices"]
    machine.save()
    wait_until(lambda: list(machine.gpus()) == ["gpu0", "gpu1"], "the whole card")


@pytest.mark.parametrize(
    ("visible", "allowed", "offered"),
    [
        ("2,0", "all", ["gpu0", "gpu2"]),
        ("1,-1,2", "all", ["gpu1"]),
        ("GPU-cccc,1", " 0, gpu-CC\r\n", ["gpu2"]),
        ("", "all", []),
        ("0", "none", []),
    ],
)
def test_only_allowed_cards_are_offered(machine, visible, allowed, offered):
    machine.cluster.env["CUDA_VISIBLE_DEVICES"] = visible
    machine.start("--gpus", allowed, cards=[card("c", 3), card("a", 1), card("b", 2)])
    assert list(machine.gpus()) == offered
    if offered:
        assert machine.granted("gpu") == offered[0].removeprefix("gpu")
    elif allowed != "none":
        assert "CUDA_VISIBLE_DEVICES" in machine.node()["probe_fault"]


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [(["--gpus", "0;1"], "'0;1' names no GPU"), (["--gpus", "0", "--device", "gpu"], "--device")],
)
def test_a_bad_allow_list_is_refused(tmp_path, flags, complaint):
    ended = run_program(AGENT, "--server", tmp_path / "none", "--dir", tmp_path, *flags, status=2)
    assert complaint in ended.stderr


def test_a_name_follows_its_card_when_another_is_lost(machine):
    first, second = card("a", 1), card("b", 2)
    machine.start(cards=[first, second])
    first["error"] = GPU_IS_LOST
    machine.save()
    assert "GPU is lost" in machine.wait_for("gpu0", healthy=False)["fault"]
    assert machine.granted("gpu") == second["uuid"]

    machine.save(cards=[second])
    machine.wait_for("gpu0", fault="NVML no longer lists it")
    assert machine.granted("gpu") == "0"
    machine.cluster.kill(AGENT, machine.folder)
    machine.start()
    assert {name: gpu["uuid"] for name, gpu in machine.gpus().items()} == {"gpu1": second["uuid"]}

    machine.cluster.kill(AGENT, machine.folder)
    (machine.folder / "node/epoch").write_text("an-earlier-boot")
    machine.start()
    assert machine.gpus()["gpu0"]["uuid"] == second["uuid"]


@pytest.mark.parametrize(
    ("symptom", "reason"),
    [({"remap_pending": 1}, "memory errors"), ({"celsius": 95, "slowdown": 92}, "hot")],
)
def test_a_sick_card_gets_no_work_until_it_recovers(machine, symptom, reason):
    cluster = machine.cluster
    machine.start(cards=[card("a", 1, **symptom), card("b", 2)])
    assert reason in machine.gpus()["gpu0"]["fault"] and machine.granted("gpu") == "1"
    job = cluster.submit("--on", "model=a100", "--", "true")
    assert reason in cluster.json("why", job)["text"]
    machine.save(cards=[card("a", 1), card("b", 2)])
    assert cluster.wait(job)["state"] == "done"


def test_admission_counts_bookings_and_foreign_use(machine):
    cluster = machine.cluster
    colleague = {"pid": os.getpid(), "used": 6 * GIB}
    gpu = card("a", 1, used=6 * GIB, processes=[colleague])
    machine.start(cards=[gpu])
    pid_file = cluster.cwd / "pid"
    cluster.submit("--on", "gpumem=4G", "--", "sh", "-c", "echo $$ >p; mv p pid; exec sleep 600")
    wait_until(pid_file.exists)

    # What our own job holds is booked already, and must not count twice.
    gpu.update(
        used=10 * GIB, processes=[colleague, {"pid": int(pid_file.read_text()), "used": 4 * GIB}]
    )
    machine.save()
    machine.wait_for("gpu0", used_memory_bytes=10 * GIB, foreign_memory_bytes=6 * GIB)
    assert machine.granted("gpumem=5G") == "0"
    job = cluster.submit("--on", "gpumem=8G", "--", "true")
    assert "outside the queue use about 6 GiB" in cluster.json("why", job)["text"]
    assert cluster.show(job)["state"] == "queued"

    gpu.update(used=4 * GIB + GIB // 4, processes=gpu["processes"][1:])
    machine.save()
    assert cluster.wait(job)["state"] == "done"
    assert machine.gpus()["gpu0"]["foreign_memory_bytes"] == 0


def test_a_failed_probe_is_explained_and_repeated(machine):
    machine.start(cards=[card("a", 1)], init_error=18)
    assert "NVML cannot start: Driver/library version" in machine.cluster.triga("nodes").stdout
    machine.save(init_error=0)
    machine.wait_for("gpu0", healthy=True)
    assert machine.node()["probe_fault"] is None


def test_a_hung_library_stops_only_the_gpus(machine):
    machine.start("--gpu-timeout", "200ms", cards=[card("a", 1)], hangs=True)
    assert "has not answered" in machine.node()["probe_fault"]
    machine.save(hangs=False)
    machine.wait_for("gpu0", healthy=True)
    machine.save(hangs=True)
    assert "has not answered" in machine.wait_for("gpu0", healthy=False)["fault"]
    machine.cluster.triga("run", "--", "true")
    machine.save(hangs=False)
    machine.wait_for("gpu0", healthy=True)


def test_other_accelerators_are_declared_and_asked_for_by_name(machine):
    machine.start("--device", "npu:model=hailo8,count=2", cards=[card("a", 1)])
    assert list(machine.gpus()) == ["npu0", "npu1", "gpu0"]
    script = "echo $TRIGA_DEVICE $TRIGA_DEVICES [$CUDA_VISIBLE_DEVICES]"
    ran = machine.cluster.triga("run", "--on", "npu=2,model=hailo8", "--", "sh", "-c", script)
    assert ran.stdout == "npu npu0,npu1 []\n"


def two_sockets(cpus, buses):
    """hwloc's XML for a machine whose sockets have one of `cpus` each, and a list of `buses`."""

    def sets(mask):
        return (
            f'cpuset="{mask:#x}" complete_cpuset="{mask:#x}" nodeset="0x1" complete_nodeset="0x1"'
        )

    def socket(number):
        cards = "".join(
            f'<object type="PCIDev" pci_busid="0000:{bus:02x}:00.0"'
            ' pci_type="0302 [10de:20b5] [10de:1533] a1"/>'
            for bus in buses[number]
        )
        own = sets(1 << cpus[number])
        processor = f'<object type="PU" os_index="{cpus[number]}" {own}/>'
        return f'<object type="Package" os_index="{number}" {own}>{processor}{cards}</object>'

    both = (1 << cpus[0]) | (1 << cpus[1])
    return (
        '<?xml version="1.0" encoding="UTF-8"?>\n<topology version="2.0">'
        f'<object type="Machine" os_index="0" {sets(both)} allowed_cpuset="{both:#x}"'
        ' allowed_nodeset="0x1">'
        f'<object type="NUMANode" os_index="0" {sets(both)} local_memory="{GIB}"/>'
        f"{socket(0)}{socket(1)}</object></topology>"
    )


def test_a_job_keeps_to_the_cpus_near_its_gpu_if_they_are_enough(machine):
    cluster = machine.cluster
    usable = sorted(os.sched_getaffinity(0))
    cpus = [cpu for cpu in usable if cpu < 32][:2]
    if len(cpus) < 2:
        pytest.skip("it takes two CPUs")
    layout = cluster.root / "layout.xml"
    layout.write_text(two_sockets(cpus, [[1], [2]]))
    cluster.env["HWLOC_XMLFILE"] = str(layout)
    machine.start("--cpus", 2, cards=[card("a", 1), card("b", 2)])

    def affinity(shape):
        show = "import os; print(sorted(os.sched_getaffinity(0)))"
        return json.loads(
            cluster.triga("run", "--on", shape, "--", sys.executable, "-c", show).stdout
        )

    assert affinity("model=b100") == [cpus[1]]
    assert affinity("model=a100") == [cpus[0]]
    assert affinity("gpu,cpu=2") == affinity("cpu") == usable
