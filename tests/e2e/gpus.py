"""A node with made-up GPUs: a real agent over the mocks in tests/mock."""

import json

from harness import BIN, wait_until

MOCK_CUDA = BIN.parent / "mock/cuda"
GIB = 1 << 30
SHOW_GPUS = ["sh", "-c", "echo $CUDA_DEVICE_ORDER $CUDA_VISIBLE_DEVICES"]


def card(letter, bus, **more):
    return {
        "name": f"NVIDIA {letter.upper()}100-PCIE",
        "uuid": f"GPU-{letter * 8}-1234",
        "bus": bus,
        "memory": 16 * GIB,
        **more,
    }


class Machine:
    """A node named box. Change `state`, then call save()."""

    def __init__(self, cluster):
        self.cluster = cluster
        self.path = cluster.root / "nvml.json"
        self.state = {}
        cluster.env.pop("CUDA_VISIBLE_DEVICES", None)
        cluster.env.update(LD_LIBRARY_PATH=str(BIN.parent / "mock"), MOCK_NVML=str(self.path))
        cluster.start_daemon()

    def save(self, **changes):
        self.state.update(changes)
        self.path.with_suffix(".new").write_text(json.dumps(self.state))
        self.path.with_suffix(".new").replace(self.path)

    def start(self, *flags, **state):
        self.save(**state)
        flags = ["--name", "box", "--cpus", 4, "--gpu-every", "50ms", *flags]
        self.folder = self.cluster.add_agent("box", *flags)

    def node(self):
        return self.cluster.json("nodes")[0]

    def gpus(self):
        return {device["name"]: device for device in self.node()["devices"]}

    def wait_for(self, name, **expected):
        def matches():
            gpu = self.gpus().get(name, {})
            return expected.items() <= gpu.items() and gpu

        return wait_until(matches, f"{name} to have {expected}")

    def granted(self, shape):
        order, gpus = self.cluster.triga("run", "--on", shape, "--", *SHOW_GPUS).stdout.split()
        assert order == "PCI_BUS_ID"
        return gpus


class CudaMachine(Machine):
    """Its GPUs also run kernels, and fail as the file `trouble` says."""

    def __init__(self, cluster):
        super().__init__(cluster)
        self.trouble = cluster.root / "trouble"
        cluster.env["LD_LIBRARY_PATH"] += f":{MOCK_CUDA}"
        cluster.env["MOCK_CUDA_TROUBLE"] = str(self.trouble)
