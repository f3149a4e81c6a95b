"""Drives a looped core with cocotbext-axi, pausing at random on every channel.

    bbcredit generate --out rtl --block core --buffers 8
    python examples/cocotb/test_core.py rtl/bbcredit_core.v

The register map is read from beside the first file. Further files, such as a netlist's cell library, may follow.
"""

import json
import logging
import os
import random
import sys
import zlib
from collections.abc import Iterator
from pathlib import Path

import cocotb
from cocotb.clock import Clock
from cocotb.handle import HierarchyObject
from cocotb.runner import get_results, get_runner
from cocotb.triggers import ClockCycles, FallingEdge, RisingEdge
from cocotbext.axi import AxiLiteBus, AxiLiteMaster, AxiResp, AxiStreamBus, AxiStreamSink, AxiStreamSource

SOF_I3, EOF_T = bytes.fromhex("BCB55656"), bytes.fromhex("BC957575")
CREDITS = 6
LINK_CHANGE = 1


def pauses(seed: int) -> Iterator[bool]:
    chance = random.Random(seed)
    while True:
        yield chance.random() < 0.3


class Core:
    """The core as a driver sees it."""

    def __init__(self, dut: HierarchyObject) -> None:
        self.dut = dut
        tables = json.loads(Path(os.environ["REGISTER_MAP"]).read_text())["tables"]
        own = (table for table in tables if table["name"] in ("port", "counter", "core"))
        self.address = {row["name"]: 4 * row["offset"] for table in own for row in table["registers"]}
        logging.getLogger(f"cocotb.{dut._name}").setLevel(logging.WARNING)
        self.bus = AxiLiteMaster(AxiLiteBus.from_prefix(dut, "s_axil"), dut.axil_clock, dut.axil_reset)
        self.source = AxiStreamSource(AxiStreamBus.from_prefix(dut, "s_axis"), dut.axis_clock, dut.axis_reset)
        self.sink = AxiStreamSink(AxiStreamBus.from_prefix(dut, "m_axis"), dut.axis_clock, dut.axis_reset)
        writes, reads = self.bus.write_if, self.bus.read_if
        channels = [writes.aw_channel, writes.w_channel, writes.b_channel, reads.ar_channel, reads.r_channel]
        for seed, channel in enumerate([*channels, self.source, self.sink]):
            channel.set_pause_generator(pauses(seed))

    async def write(self, name: str, value: int) -> None:
        assert (await self.bus.write(self.address[name], value.to_bytes(4, "little"))).resp == AxiResp.OKAY

    async def read(self, name: str) -> int:
        answer = await self.bus.read(self.address[name], 4)
        assert answer.resp == AxiResp.OKAY
        return int.from_bytes(answer.data, "little")

    async def snapshot(self) -> None:
        await self.write("snapshot", 0)
        while await self.read("counters_busy"):
            pass

    async def carry(self, bodies: list[bytes]) -> None:
        """Sends each header and payload as a frame, and checks that it comes back with its CRC."""
        for body in bodies:
            await self.source.send(SOF_I3 + body + bytes(4) + EOF_T)
        for body in bodies:
            frame = await self.sink.recv()
            assert bytes(frame.tdata) == SOF_I3 + body + zlib.crc32(body).to_bytes(4, "little") + EOF_T
            assert not frame.tuser


async def lose_one_rrdy(dut: HierarchyObject) -> None:
    dut.lose_rrdy.value = 1
    while True:
        await RisingEdge(dut.clock)
        if dut.rrdy.value:
            dut.lose_rrdy.value = 0
            return


@cocotb.test(timeout_time=1, timeout_unit="ms")
async def logs_in_carries_frames_and_recovers_a_credit(dut: HierarchyObject) -> None:
    resets = (dut.reset, dut.axis_reset, dut.axil_reset)
    dut.lose_rrdy.value = 0
    for reset in resets:
        reset.value = 1
    for clock, picoseconds in ((dut.clock, 9412), (dut.axis_clock, 6400), (dut.axil_clock, 14000)):
        cocotb.start_soon(Clock(clock, picoseconds, "ps").start(start_high=False))
    await ClockCycles(dut.axil_clock, 4)
    core = Core(dut)
    await ClockCycles(dut.axil_clock, 12)
    await FallingEdge(dut.axil_clock)
    for reset in resets:
        reset.value = 0

    # Writes and reads may be on the bus together.
    settings = {"tick_period": 2125 * 4, "rx_credits": CREDITS, "bb_sc_n": 2, "interrupt_mask": LINK_CHANGE}
    writing = [cocotb.start_soon(core.write(name, value)) for name, value in settings.items()]
    assert await core.read("identity") == int.from_bytes(b"BBCN", "big")
    for write in writing:
        await write
    await core.write("ols_time", 1)
    await RisingEdge(dut.interrupt)
    await core.write("interrupt_clear", LINK_CHANGE)
    assert (await core.read("link_up"), await core.read("agreed_tx_credits")) == (1, CREDITS)

    chance = random.Random(1)
    sizes = [0, 528] + [chance.randrange(40) for _ in range(10)]
    await core.carry([bytes(4) + chance.randbytes(20 + 4 * words) for words in sizes])
    cocotb.start_soon(lose_one_rrdy(dut))
    await core.carry([bytes(24)] * 12)
    await ClockCycles(dut.clock, 100)
    await core.snapshot()
    names = ("frames_delivered", "bb_scr_credits_restored", "tx_credit_remaining", "overruns", "interrupt_status")
    assert [await core.read(name) for name in names] == [24, 1, CREDITS, 0, 0]


def main(files: list[Path]) -> int:
    runner = get_runner("icarus")
    runner.build(
        sources=[Path(__file__).with_name("looped_core.v"), *files],
        hdl_toplevel="looped_core",
        defines={"BBCREDIT_ASSERTIONS": 1},
        always=True,
    )
    registers = {"REGISTER_MAP": str(files[0].with_name("bbcredit_registers.json"))}
    tests, failures = get_results(runner.test(Path(__file__).stem, "looped_core", extra_env=registers))
    return int(failures > 0 or tests == 0)


if __name__ == "__main__":
    sys.exit(main([Path(name).resolve() for name in sys.argv[1:]]))
