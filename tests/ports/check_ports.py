"""Runs a small network through the core's ports, with cocotbext-axi on the other side of each.

Its models are not ours, so they do not share our reading of AXI. They check the length, size and
last beat of every burst, and the 4 KiB rule. PROGRAM names the tool that program.c builds.
"""

import json
import logging
import os
import random
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import cocotb
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles, RisingEdge, with_timeout
from cocotbext.axi import AddressSpace, AxiBus, AxiLiteBus, AxiLiteMaster, AxiSlave, MemoryRegion

MAGIC, CONTROL, STATUS, SCRATCH = 0x00, 0x10, 0x14, 0x18
BASE, SIZE, PROGRAM, LENGTH, PORT_COUNTERS = 0x20, 0x28, 0x2C, 0x30, 0x140
START, IRQ_ENABLE = 1, 4
DONE, ERROR, READ_ERROR = 2, 4, 1 << 8

PORTS = 4
BLOCK_ADDRESS = 0x87_FFFF_F000  # The second page carries into the upper half of the address.
UNMAPPED_ADDRESS = 0x10_0000_0000
BLOCK_FILE = Path("block.bin")


def program(action: str) -> str:
    command = [os.environ["PROGRAM"], action, str(BLOCK_FILE)]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def pauses() -> Iterator[bool]:
    while True:
        share = random.choice([0.0, 0.3, 0.8])
        yield from (random.random() < share for _ in range(50))


class Board:
    """The core's surroundings. Memory outside the program's block answers with an error."""

    def __init__(self, dut: Any) -> None:
        logging.getLogger("cocotb.ports").setLevel(logging.ERROR)
        self.dut = dut
        self.layout = json.loads(program("write"))
        block = BLOCK_FILE.read_bytes()
        self.block = MemoryRegion(len(block))
        self.block[:] = block
        memory = AddressSpace(2**40)
        memory.register_region(self.block, BLOCK_ADDRESS)

        wiring = {"clock": dut.clk, "reset": dut.rst_n, "reset_active_level": False}
        self.control = AxiLiteMaster(AxiLiteBus.from_prefix(dut, "s"), **wiring)
        self.ports = [
            AxiSlave(AxiBus.from_prefix(dut, f"m{port}"), target=memory, **wiring)
            for port in range(PORTS)
        ]

    def stall_every_channel(self) -> None:
        for model in [self.control, *self.ports]:
            reads, writes = model.read_if, model.write_if
            for channel in (reads.ar_channel, reads.r_channel):
                channel.set_pause_generator(pauses())
            for channel in (writes.aw_channel, writes.w_channel, writes.b_channel):
                channel.set_pause_generator(pauses())

    async def reset(self) -> None:
        self.dut.rst_n.value = 0
        cocotb.start_soon(Clock(self.dut.clk, 2, "ns").start())
        await ClockCycles(self.dut.clk, 8)
        self.dut.rst_n.value = 1

    async def run(self, address: int) -> int:
        """Returns the status at the interrupt, having cleared it."""
        await self.control.write_qword(BASE, address)
        await self.control.write_dword(SIZE, len(self.block))
        await self.control.write_dword(PROGRAM, self.layout["offset"])
        await self.control.write_dword(LENGTH, self.layout["length"])
        await self.control.write_dword(CONTROL, START | IRQ_ENABLE)
        await with_timeout(RisingEdge(self.dut.irq), 200, "us")

        status: int = await self.control.read_dword(STATUS)
        await self.control.write_dword(STATUS, DONE | ERROR)
        await ClockCycles(self.dut.clk, 4)
        assert not self.dut.irq.value
        return status

    async def check_model(self) -> None:
        assert await self.run(BLOCK_ADDRESS) == DONE
        BLOCK_FILE.write_bytes(self.block[:])
        program("check")

        counters = await self.control.read_dwords(PORT_COUNTERS, 4 * PORTS)
        read, written = counters[0::4], counters[1::4]
        assert all(read + written), "the model is too small to use every port"
        assert (sum(read), sum(written)) == (self.layout["read"], self.layout["written"])


@cocotb.test()
async def registers_take_whole_words(dut: Any) -> None:
    board = Board(dut)
    board.stall_every_channel()
    await board.reset()
    assert (await board.control.read(MAGIC, 8)).data == b"TRGACNN1"
    await board.control.write(SCRATCH, b"word")
    await board.control.write(SCRATCH + 1, b"ab")
    assert (await board.control.read(SCRATCH, 4)).data == b"word"


@cocotb.test()
async def a_model_gives_the_reference_bytes(dut: Any) -> None:
    board = Board(dut)
    await board.reset()
    await board.check_model()


@cocotb.test()
async def and_under_back_pressure_after_a_bus_error(dut: Any) -> None:
    board = Board(dut)
    board.stall_every_channel()
    await board.reset()
    assert await board.run(UNMAPPED_ADDRESS) == ERROR | READ_ERROR
    await board.check_model()
