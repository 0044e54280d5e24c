"""A mock of Linux on a Zynq: sysfs, configfs, the device tree, UIO and u-dma-buf.

tests/mock/zynq.c sends it the programs' calls. Overlays are really merged into a device tree, and
the devices come from the result. Behind the registers and the buffer is the simulated board.
"""

import ctypes
import errno
import mmap
import shutil
import socket
import struct
import subprocess
import threading
from pathlib import Path

from harness import BIN, REPOSITORY

BASE_TREE = """/dts-v1/;
/ {
    model = "ZynqMP Mock RevA";
    #address-cells = <2>;
    #size-cells = <2>;
    fpga_full: fpga-region {};
    amba: axi { #address-cells = <2>; #size-cells = <2>; ranges; };
    gic: gic { interrupt-controller; #address-cells = <0>; #interrupt-cells = <3>; };
    zynqmp_clk: clocks { #clock-cells = <1>; };
    zynqmp_reset: resets { #reset-cells = <1>; };
};
"""
CORE_BITSTREAM = b"bitstream of the core"
HDQL_BITSTREAM = b"bitstream of the HDQL core"
BITSTREAMS = {"peakshift": CORE_BITSTREAM, "hdql": HDQL_BITSTREAM}
MANAGER = "sys/class/fpga_manager/fpga0"
OVERLAYS = "sys/kernel/config/device-tree/overlays"
CONTROL, STATUS, CYCLES, UPDATES = 0x10, 0x14, 0x100, 0x10C
BUSY = 1


def compile_tree(source, path):
    subprocess.run(["dtc", "-q", "-@", "-o", path], input=source.encode(), check=True)
    return path


class SimulatedBoard:
    """The plug-in, as agents/devices/fpga/board.h lays it out."""

    def __init__(self, design):
        library = ctypes.CDLL(str(BIN.parent / f"lib/triga/board-{design}.so"))
        library.triga_board_open_v1.restype = ctypes.c_void_p
        self.error = ctypes.create_string_buffer(2048)
        self.board = library.triga_board_open_v1(bytes(64), self.error)
        head = struct.Struct("PPNQ")
        ops, self.memory, _, self.address = head.unpack(ctypes.string_at(self.board, head.size))
        self.ops = (ctypes.c_void_p * 5).from_address(ops)

    def call(self, name, *arguments):
        index = ["read", "write", "wait", "sync", "close"].index(name)
        types = [ctypes.c_char_p if a is self.error else ctypes.c_size_t for a in arguments]
        function = ctypes.CFUNCTYPE(ctypes.c_uint32, ctypes.c_void_p, *types)(self.ops[index])
        return function(self.board, *arguments)


class Zynq:
    """`loads` lists each bitstream that was programmed. While `wedged`, the core hangs."""

    def __init__(self, folder):
        self.root = Path(folder) / "mock-zynq"
        self.option = f"zynq:root={self.root}"
        self.firmware = self.root / "lib/firmware"
        self.overlays = self.root / OVERLAYS
        self.loads = []
        self.wedged = False
        self.fabric = None
        self.devices = {}
        self.put(MANAGER, name="Xilinx ZynqMP FPGA Manager", state="unknown", flags=0, firmware="")
        self.put("sys/class/hwmon/hwmon0", name="ams")
        self.put("sys/class/hwmon/hwmon1", name="ina260_u14", power1_input=4_570_000)
        self.put("sys/class/uio/uio0", name="axi-pmon")
        for path in (self.overlays, self.firmware, self.root / "dev"):
            path.mkdir(parents=True)
        self.base = compile_tree(BASE_TREE, self.root / "base.dtb")
        self.put("sys/firmware/devicetree/base")
        model = self.get(self.base, "/", "model")
        (self.root / "sys/firmware/devicetree/base/model").write_text(model + "\0")

        self.listener = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        self.listener.bind(str(self.root / "kernel"))
        self.listener.listen()
        self.server = threading.Thread(target=self.serve)
        self.server.start()

    def close(self):
        self.listener.shutdown(socket.SHUT_RDWR)
        self.server.join()
        self.listener.close()

    def install_core(self, design="peakshift"):
        folder = self.firmware / "triga"
        make = ["make", "-s", "-C", REPOSITORY, "overlay", f"FIRMWARE={folder}", "BUFFER_MIB=4"]
        folder.mkdir(exist_ok=True)
        (folder / f"{design}.bit.bin").write_bytes(BITSTREAMS[design])
        subprocess.run([*make, f"DESIGN={design}"], check=True, env={"PATH": "/usr/bin:/bin"})

    def load_by_hand(self, name, overlay):
        self.on_mkdir(f"{OVERLAYS}/{name}", "")
        assert self.on_write(f"{OVERLAYS}/{name}/path", overlay) == 0

    def put(self, folder, **attributes):
        (self.root / folder).mkdir(parents=True, exist_ok=True)
        for name, value in attributes.items():
            (self.root / folder / name).write_text(f"{value}\n")
        return self.root / folder

    # The fabric

    def program(self, name):
        path = self.firmware / name
        if not path.exists():
            return -errno.ENOENT
        bitstream = path.read_bytes()
        if not bitstream.startswith(b"bitstream"):
            self.put(MANAGER, state="write error")
            return -errno.EINVAL
        self.put(MANAGER, state="operating")
        self.loads.append(bitstream)
        self.wedged = False
        if self.fabric:
            self.fabric.call("close")
        designs = [name for name, known in BITSTREAMS.items() if bitstream == known]
        self.fabric = SimulatedBoard(*designs) if designs else None
        if (self.root / "dev/uio4").exists():
            self.show_registers(0, 4, 8, 12)
        return 0

    def show_registers(self, *offsets):
        for offset in offsets:
            value = self.fabric.call("read", offset) if self.fabric else 0
            struct.pack_into("I", self.registers, offset, value)

    def sync(self, direction):
        names = ("sync_offset", "sync_size", "sync_direction")
        offset, size, stated = (int((self.buffer_folder / name).read_text()) for name in names)
        if stated != direction or offset + size > len(self.buffer):
            return -errno.EINVAL
        ctypes.memmove(self.fabric.memory + offset, self.buffer[offset : offset + size], size)
        self.fabric.call("sync", direction, offset, size, self.fabric.error)
        self.buffer[offset : offset + size] = ctypes.string_at(self.fabric.memory + offset, size)
        return 0

    # The device tree

    def get(self, tree, node, name):
        command = ["fdtget", "-d", "", tree, node, name]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()

    def make_device(self, name, size):
        with open(self.root / "dev" / name, "w+b") as file:
            file.truncate(size)
            return mmap.mmap(file.fileno(), size)

    def probe(self, tree, name):
        """Returns the files that the node's driver makes."""
        node = f"/axi/{name}"
        compatible = self.get(tree, node, "compatible")
        if compatible == "xlnx,fclk":
            rate = self.get(tree, node, "assigned-clock-rates")
            return [self.put(f"sys/bus/platform/devices/axi:{name}", set_rate=int(rate) - 3)]
        if compatible == "generic-uio":
            self.registers = self.make_device("uio4", int(self.get(tree, node, "reg").split()[3]))
            self.masked = True
            self.show_registers(0, 4, 8, 12)
            return [self.put("sys/class/uio/uio4", name=name.split("@")[0]), self.root / "dev/uio4"]
        if compatible == "ikwzm,u-dma-buf":
            name, size = self.get(tree, node, "device-name"), int(self.get(tree, node, "size"))
            self.buffer = self.make_device(name, size)
            syncs = ["offset", "size", "direction", "for_cpu", "for_device"]
            self.buffer_folder = self.put(
                f"sys/class/u-dma-buf/{name}",
                size=size,
                phys_addr=f"{self.fabric.address:#018x}",
                **{f"sync_{key}": 0 for key in syncs},
            )
            return [self.buffer_folder, self.root / "dev" / name]
        return []

    def apply(self, folder, overlay):
        tree = self.root / "live.dtb"
        merge = ["fdtoverlay", "-i", self.base, "-o", tree, self.firmware / overlay]
        if subprocess.run(merge, capture_output=True).returncode != 0:
            return -errno.EINVAL
        if bitstream := self.get(tree, "/fpga-region", "firmware-name"):
            if any(programs for programs, _ in self.devices.values()):
                return -errno.EINVAL  # The region takes one overlay at a time.
            if status := self.program(bitstream):
                return status
        nodes = subprocess.check_output(["fdtget", "-l", tree, "/axi"], text=True).split()
        files = [file for name in nodes for file in self.probe(tree, name)]
        self.devices[folder] = (bitstream, files)
        self.put(folder, path=overlay, status="applied")
        return 0

    # The system calls

    def on_mkdir(self, path, _):
        if (self.root / path).exists():
            return -errno.EEXIST
        self.put(path, path="", status="unapplied")
        return 0

    def on_rmdir(self, path, _):
        if not (self.root / path).exists():
            return -errno.ENOENT
        for file in [*self.devices.pop(path, (None, []))[1], self.root / path]:
            shutil.rmtree(file) if file.is_dir() else file.unlink()
        return 0

    def on_write(self, path, value):
        folder, name = path.rsplit("/", 1)
        if folder == "dev":
            self.masked = value != "\1"
        elif name == "path":
            return self.apply(folder, value)
        elif name == "firmware":
            return self.program(value)
        elif name.startswith("sync_for_"):
            return self.sync(1 if name == "sync_for_device" else 2)
        else:
            self.put(folder, **{name: value})
        return 0

    def on_poll(self, *_):
        """The registers are plain memory, so this is when the core learns what was written."""
        if self.wedged:
            struct.pack_into("I", self.registers, STATUS, BUSY)
            return 0
        for offset in (0x20, 0x24, 0x28, 0x2C, 0x30, STATUS, CONTROL):
            self.fabric.call("write", offset, *struct.unpack_from("I", self.registers, offset))
        interrupted = self.fabric.call("wait", 1_000_000, self.fabric.error) == 1
        self.show_registers(STATUS, CYCLES, UPDATES)
        return int(interrupted and not self.masked)

    def on_read(self, *_):
        self.masked = True
        return 4

    def serve(self):
        while True:
            try:
                connection, _ = self.listener.accept()
            except OSError:
                return
            with connection:
                call, path, value = connection.recv(4096).decode().split(" ", 2)
                connection.send(struct.pack("i", getattr(self, f"on_{call}")(path, value)))
